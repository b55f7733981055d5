//! Narrower bounds on a setting than those of its type. On failure, a rule says what was expected.

use crate::Value;

pub(crate) const CALENDAR_POLICIES: &[&str] = &["CORRECTED", "LEGACY", "EXCEPTION"];

/// In any case, as in Spark.
pub(crate) fn one_of(words: &'static [&'static str]) -> impl Fn(&str) -> Result<(), String> {
    move |text| match words.iter().any(|word| word.eq_ignore_ascii_case(text.trim())) {
        true => Ok(()),
        false => Err(format!("one of {}", words.join(", "))),
    }
}

pub(crate) fn share(text: &str) -> Result<(), String> {
    let is_share = f64::parse(text).is_ok_and(|share| share > 0.0 && share <= 1.0);
    if is_share { Ok(()) } else { Err("a number above 0 and up to 1, such as 0.6".to_owned()) }
}

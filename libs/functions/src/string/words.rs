//! Functions that know about letters and words.

use std::sync::LazyLock;

use arrow::array::{ArrayRef, AsArray, ListBuilder, StringViewBuilder};
use regex::Regex;

use crate::SparkType::{self, Boolean, Int};
use crate::kernel::{Batch, Nulls};
use crate::table::param::{INT, Param, Returns::LikeFirst, STRING};
use crate::table::{Call, Function, custom, scalar};
use crate::{Result, SparkError, Typed};

/// A word, or the end of a sentence. Some marks join letters, and others digits.
static TOKEN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let word = r#"[\p{L}\p{M}]+(?:[\p{Pd}\p{Pc}"'.][\p{L}\p{M}]+)*"#;
    let number = r#"\p{N}+(?:["',.]\p{N}+)*"#;
    let end = r#"[!?][!?.\p{Pe}\p{Pf}"']*|\.[.\p{Pe}\p{Pf}"']*\s+|\x{2029}"#;
    Regex::new(&format!(
        r"(?:[#$\p{{Sc}}.]{number})(?:{word}|{number})*|(?:{word}|{number})*{number}[%&¢‰]|(?:{word}|{number})+|{end}"
    ))
});

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("initcap", [STRING], LikeFirst, |b| b.map_text(capitalize)),
        scalar("soundex", [Param::Exactly(SparkType::String)], LikeFirst, |b| b.map_text(soundex)),
        custom("levenshtein", 2..=3, |call| {
            call.args.resize(3, i32::MAX.into());
            let args = call.take([STRING, STRING, INT])?;
            call.apply(args, Int)
        })
        .kernel(|b| {
            let mut costs = Vec::new();
            b.map(|(x, y, most): (&str, &str, i32)| {
                let distance = match x.is_ascii() && y.is_ascii() {
                    true => levenshtein(x.bytes(), y.as_bytes(), &mut costs),
                    false => levenshtein(x.chars(), &y.chars().collect::<Vec<_>>(), &mut costs),
                };
                if distance > most { -1 } else { distance }
            })
        }),
        scalar("luhn_check", [STRING], Boolean, |b| b.map(passes_luhn)).nulls(Nulls::Adds),
        custom("mask", 5..=5, resolve_mask)
            .defaults(["X".into(), "x".into(), "n".into(), Typed::null(SparkType::String)])
            .keywords(&["str", "upperChar", "lowerChar", "digitChar", "otherChar"])
            .kernel(mask)
            .nulls(Nulls::Adds),
        custom("sentences", 3..=3, |call| {
            let [text, ..] = call.take([STRING, STRING, STRING])?;
            call.apply([text], SparkType::array(SparkType::array(SparkType::String, false), false))
        })
        .defaults(["".into(), "".into()])
        .kernel(sentences)
        .nulls(Nulls::Adds),
    ]
}

/// Only a space starts a word.
fn capitalize(text: &str, out: &mut String) {
    for word in text.split_inclusive(' ') {
        let start = out.len();
        if word.is_ascii() {
            out.push_str(word);
            out[start..].make_ascii_lowercase();
            out[start..=start].make_ascii_uppercase();
        } else if let Some(first) = word.chars().next() {
            push_title_case(first, out);
            out.extend(word.to_lowercase().chars().skip(first.to_lowercase().len()));
        }
    }
}

fn push_title_case(c: char, out: &mut String) {
    match c {
        'Ǆ'..='ǆ' => out.push('ǅ'),
        'Ǉ'..='ǉ' => out.push('ǈ'),
        'Ǌ'..='ǌ' => out.push('ǋ'),
        'Ǳ'..='ǳ' => out.push('ǲ'),
        // Greek keeps an iota below its letter.
        'ᾀ'..='ᾯ' => out.extend(char::from_u32(u32::from(c) | 8)),
        'ᾳ' | 'ᾼ' => out.push('ᾼ'),
        'ῃ' | 'ῌ' => out.push('ῌ'),
        'ῳ' | 'ῼ' => out.push('ῼ'),
        'ŉ' => out.extend(c.to_uppercase()),
        'ა'..='ჿ' => out.push(c),
        _ => out.extend(c.to_uppercase().take(1).chain(c.to_uppercase().skip(1).flat_map(char::to_lowercase))),
    }
}

/// Text that does not start with a letter stays as it is.
fn soundex(text: &str, out: &mut String) {
    // 0 is a vowel, and 7 is H or W, which does not part equal sounds.
    let sound = |byte: u8| match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => b"01230127022455012623017202"[usize::from(letter - b'A')],
        _ => b'0',
    };
    let Some(first) = text.bytes().next().filter(u8::is_ascii_alphabetic) else { return out.push_str(text) };
    out.push(first.to_ascii_uppercase().into());
    let mut last = sound(first);
    let sounds = text.bytes().skip(1).map(sound).filter(|&sound| sound != b'7');
    let changes = sounds.filter(|&sound| std::mem::replace(&mut last, sound) != sound && sound != b'0');
    out.extend(changes.chain([b'0'; 3]).take(3).map(char::from));
}

/// `costs` is room for one row of the table, kept between calls.
fn levenshtein<T: PartialEq>(from: impl Iterator<Item = T>, to: &[T], costs: &mut Vec<i32>) -> i32 {
    costs.clear();
    costs.extend(1..=to.len() as i32);
    let mut distance = to.len() as i32;
    for (row, x) in (0..).zip(from) {
        let mut diagonal = row;
        distance = row + 1;
        for (cost, y) in costs.iter_mut().zip(to) {
            distance = (diagonal + i32::from(x != *y)).min(*cost + 1).min(distance + 1);
            diagonal = std::mem::replace(cost, distance);
        }
    }
    distance
}

fn passes_luhn(text: &str) -> bool {
    let weigh = |(place, c): (usize, char)| {
        c.to_digit(10).map(|digit| digit << (place % 2)).map(|n| u64::from(n % 10 + n / 10))
    };
    !text.is_empty() && text.chars().rev().enumerate().map(weigh).sum::<Option<u64>>().is_some_and(|sum| sum % 10 == 0)
}

/// The kernel gets an empty string for a kind of character that is kept.
fn resolve_mask(call: &mut Call) -> Result<Typed> {
    let text = Param::Exactly(SparkType::String);
    let mut args = call.take_each(|_| &text)?;
    for replacement in &mut args[1..] {
        call.require_constant(replacement, "character")?;
        let text = replacement.constant_string()?;
        if text.as_ref().is_some_and(|text| text.encode_utf16().count() != 1) {
            return Err(call.mismatch("INPUT_SIZE_NOT_ONE", "The length of each replacement should be 1"));
        }
        *replacement = text.unwrap_or_default().as_str().into();
    }
    call.apply(args, SparkType::String)
}

fn mask(b: &Batch) -> Result<ArrayRef> {
    static DIGIT: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\p{Nd}").ok());
    let is_digit = |c: char| DIGIT.as_ref().is_some_and(|digit| digit.is_match(c.encode_utf8(&mut [0; 4])));
    b.map_text(|(text, upper, lower, digit, other): (&str, &str, &str, &str, &str), out| {
        let [upper, lower, digit, other] = [upper, lower, digit, other].map(|given| given.chars().next());
        for c in text.chars() {
            let replacement = match c {
                // Java sees two halves, and neither is a letter.
                '\u{10000}'.. => other.inspect(|&half| out.push(half)),
                _ if c.is_uppercase() => upper,
                _ if c.is_lowercase() => lower,
                _ if c.is_numeric() && (c.is_ascii() || is_digit(c)) => digit,
                _ => other,
            };
            out.push(replacement.unwrap_or(c));
        }
    })
}

/// A full stop ends a sentence unless a small letter or a digit follows.
fn sentences(b: &Batch) -> Result<ArrayRef> {
    let tokens = TOKEN.as_ref().map_err(SparkError::internal)?;
    let mut all = ListBuilder::new(ListBuilder::new(StringViewBuilder::new()));
    for text in b.args[0].array.as_string_view() {
        let whole = text.unwrap_or_default();
        if whole.contains(|c| matches!(c, '\u{900}'..='\u{fff}' | '\u{2e80}'..='\u{ffef}')) {
            return Err(SparkError::unsupported("sentences in the scripts of South and East Asia"));
        }
        let mut finished = 0;
        for token in tokens.find_iter(whole) {
            let rest = &whole[token.end()..];
            let goes_on =
                token.as_str().starts_with('.') && rest.starts_with(|c: char| c.is_lowercase() || c.is_numeric());
            if token.as_str().starts_with(char::is_alphanumeric) {
                all.values().values().append_value(token.as_str());
            } else if !token.as_str().contains(char::is_alphanumeric) && !goes_on {
                all.values().append(true);
                finished = whole.len() - rest.trim_start().len();
            }
        }
        if finished < whole.len() {
            all.values().append(true);
        }
        all.append(text.is_some());
    }
    Ok(std::sync::Arc::new(all.finish()))
}

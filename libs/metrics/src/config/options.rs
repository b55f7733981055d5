//! One sink's options. The sink takes those that it knows, and any that are left over are mistakes.

use std::collections::BTreeMap;
use std::time::Duration;

use ferro_conf::Value;

use crate::MetricsError;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Options {
    pub name: String,
    /// The key that gave the class.
    pub class_key: String,
    /// For each option, the key as it was typed and its value.
    given: BTreeMap<String, (String, String)>,
    known: Vec<&'static str>,
}

impl Options {
    pub fn new(name: &str, class_key: &str, given: BTreeMap<String, (String, String)>) -> Self {
        Self { name: name.to_owned(), class_key: class_key.to_owned(), given, known: Vec::new() }
    }

    /// An option, if it has a value. On failure, `parse` says what was expected.
    pub fn parsed<T>(
        &mut self,
        option: &'static str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, MetricsError> {
        self.known.push(option);
        let Some((key, text)) = self.given.remove(option).filter(|(_, text)| !text.is_empty()) else { return Ok(None) };
        parse(&text).map(Some).map_err(|expected| MetricsError::setting(&key, format!("'{text}' should be {expected}")))
    }

    pub fn get<T: Value>(&mut self, option: &'static str) -> Result<Option<T>, MetricsError> {
        self.parsed(option, T::parse)
    }

    /// The options that match a pattern such as `producer.*`: each one's key, the rest of its name, and its value.
    pub fn matching(&mut self, pattern: &'static str) -> Vec<(String, String, String)> {
        self.known.push(pattern);
        let prefix = pattern.trim_end_matches('*');
        let taken = self.given.extract_if(.., |option, _| option.starts_with(prefix));
        taken.map(|(option, (key, value))| (key, option[prefix.len()..].to_owned(), value)).collect()
    }

    /// The time between reports.
    pub fn period(&mut self, default: u32, shortest: Duration) -> Result<Duration, MetricsError> {
        let count = self.get("period")?.unwrap_or(default);
        let period = self.parsed("unit", time_unit)?.unwrap_or(Duration::from_secs(1)) * count;
        if period < shortest {
            return Err(self.invalid("period", format!("{period:?} is under this sink's minimum of {shortest:?}")));
        }
        Ok(period)
    }

    /// Fails on an option that was not asked for. Call it before `required`, as it may be that option misspelt.
    pub fn finish(&self) -> Result<(), MetricsError> {
        let Some((key, _)) = self.given.values().next() else { return Ok(()) };
        Err(MetricsError::setting(key, format!("the sink has no such option; it takes {}", self.known.join(", "))))
    }

    pub fn required<T>(&self, option: &str, value: Option<T>) -> Result<T, MetricsError> {
        value.ok_or_else(|| self.invalid(option, "the sink needs it, but it is not set"))
    }

    pub fn invalid(&self, option: &str, problem: impl Into<String>) -> MetricsError {
        MetricsError::setting(&format!("{}{option}", self.class_key.trim_end_matches("class")), problem)
    }
}

fn time_unit(text: &str) -> Result<Duration, String> {
    Ok(match text.to_ascii_lowercase().as_str() {
        "nanoseconds" => Duration::from_nanos(1),
        "microseconds" => Duration::from_micros(1),
        "milliseconds" => Duration::from_millis(1),
        "seconds" => Duration::from_secs(1),
        "minutes" => Duration::from_mins(1),
        "hours" => Duration::from_hours(1),
        "days" => Duration::from_hours(24),
        _ => return Err("a unit of time such as milliseconds, seconds or minutes".to_owned()),
    })
}

//! The options of a format. Their names may be in any case, and unknown ones are ignored, as in Spark.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ErrorKind, Result, SparkError, Zone};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options(Arc<BTreeMap<String, String>>);

/// What becomes of a malformed record.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Permissive,
    DropMalformed,
    FailFast,
}

impl<'a> FromIterator<(&'a str, &'a str)> for Options {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        Self(Arc::new(pairs.into_iter().map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect()))
    }
}

impl Options {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_lowercase()).map(String::as_str)
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        self.get(name)
            .map_or(Ok(default), |text| text.to_lowercase().parse().map_err(|_| invalid(name, "true or false")))
    }

    /// An empty value turns the character off.
    pub fn character(&self, name: &str, default: char) -> Result<Option<char>> {
        let Some(text) = self.get(name) else { return Ok(Some(default)) };
        if text.chars().count() > 1 { Err(invalid(name, "one character")) } else { Ok(text.chars().next()) }
    }

    pub fn zone(&self, session: Zone) -> Result<Zone> {
        self.get("timeZone").map_or(Ok(session), str::parse)
    }

    /// Spark takes a mode that it does not know for the default.
    pub fn mode(&self) -> Mode {
        match self.get("mode").unwrap_or_default().to_uppercase().as_str() {
            "DROPMALFORMED" => Mode::DropMalformed,
            "FAILFAST" => Mode::FailFast,
            _ => Mode::Permissive,
        }
    }

    /// The name of the column that holds the text of a malformed record.
    pub fn corrupt_column(&self) -> &str {
        self.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record")
    }

    /// Refuses each of the options that is set to anything but the value beside it.
    pub fn only(&self, implemented: &[(&str, &str)]) -> Result<()> {
        implemented.iter().try_for_each(|(name, only)| match self.get(name) {
            Some(value) if !value.eq_ignore_ascii_case(only) => {
                Err(SparkError::unsupported(format!("the option {name}={value}")))
            }
            _ => Ok(()),
        })
    }
}

pub(super) fn invalid(name: &str, wanted: &str) -> SparkError {
    SparkError::new(ErrorKind::IllegalArgument, "INVALID_OPTION_VALUE", format!("The option {name} must be {wanted}."))
}

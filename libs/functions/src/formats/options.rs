//! The options of a format. Their names may be in any case, and unknown ones are ignored, as in Spark.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ErrorKind, Result, SparkError, Zone};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options(BTreeMap<String, String>);

impl<'a> FromIterator<(&'a str, &'a str)> for Options {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect())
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

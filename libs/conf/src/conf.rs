//! A set of settings.

use std::collections::BTreeMap;

use crate::{ConfError, Setting, Value, settings, spelling};

/// Settings as users typed them. Values are checked on the way in, so reading one cannot fail.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conf(BTreeMap<String, String>);

impl Conf {
    pub fn from_pairs<K: Into<String>, V: Into<String>>(
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Self, ConfError> {
        let mut conf = Self::default();
        pairs.into_iter().try_for_each(|(key, value)| conf.set(key, value))?;
        Ok(conf)
    }

    /// Programs keep their own settings here too, so an unknown key is an error only if it claims to be Ferro's.
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) -> Result<(), ConfError> {
        let (key, value) = (key.into(), value.into());
        match settings::find(&key).map(|entry| (entry.check)(&value)) {
            Some(Err(expected)) => return Err(ConfError::Invalid { key, value, expected }),
            None if spelling::is_ferros(&key) => {
                return Err(ConfError::Unknown { nearest: spelling::nearest(&key), key });
            }
            _ => {}
        }
        self.0.insert(key, value);
        Ok(())
    }

    pub fn unset(&mut self, key: &str) {
        self.0.remove(key);
    }

    pub fn get<T: Value>(&self, setting: &Setting<T>) -> T {
        let text = self.explicit(setting.key()).or_else(|| self.explicit(&setting.entry.former_key()?));
        T::parse(text.unwrap_or(setting.entry.default))
            .unwrap_or_else(|_| unreachable!("`set` checks values, and a test checks defaults"))
    }

    /// The value that was set for `key`.
    pub fn explicit(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The value that was set for `key`, or else its default.
    pub fn effective(&self, key: &str) -> Option<&str> {
        self.explicit(key).or_else(|| settings::find(key).map(|entry| entry.default).filter(|text| !text.is_empty()))
    }

    /// The settings that were set, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

//! Keeps secrets out of everything that leaves the driver.

use std::borrow::Cow;
use std::sync::LazyLock;

use ferro_conf::settings::status::{REDACTION, SQL_STRING_REDACTION, STRING_REDACTION};
use ferro_conf::{Conf, REDACTED, Setting, is_secret};
use regex::Regex;
use serde_json::Value;

use crate::StatusError;

/// Each keeps its first and second group, and hides what lies between them.
static SECRETS_IN_TEXT: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    let name = r"(?i-u:(?:secret|passw(?:or)?d|\bpwd|token|(?:access|api|account|encryption)[._-]?key|\bsig(?:nature)?\b)[\w.-]*)";
    let quoted = r#"(?:'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?)"#;
    [
        built_in(r"(://[^/:@\s]*:)[^/\s]+(@)"),
        built_in(&format!(r#"({name}['"`]?\s*[=:]\s*){quoted}"#)),
        built_in(&format!(r#"((?i-u:password|secret)['"`]?\s+){quoted}"#)),
        built_in(&format!(r#"((?i-u:fs\.s3a\.)[\w.-]*{name}['"`]?\s+){quoted}"#)),
        built_in(&format!(r"((?i-u:\bset\s+[\w.`-]*){name}`?\s*=\s*).+")),
        built_in(&format!(r"({name}=)[^\s&;,)*][^\s&;,)]*")),
    ]
});

fn built_in(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("a test compiles every built-in pattern: {error}"))
}

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    setting: Option<Regex>,
    texts: Vec<Regex>,
}

impl Redactor {
    pub fn new(conf: &Conf) -> Result<Self, StatusError> {
        let compile = |setting: &Setting<Option<String>>| {
            let Some(pattern) = conf.get(setting) else { return Ok(None) };
            Regex::new(&pattern).map(Some).map_err(|error| {
                let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                StatusError::setting(setting.key(), &pattern, format!("a regular expression ({cause})"))
            })
        };
        let texts = [compile(&STRING_REDACTION)?, compile(&SQL_STRING_REDACTION)?].into_iter().flatten().collect();
        Ok(Self { setting: compile(&REDACTION)?, texts })
    }

    /// The settings that were set, with secret values hidden whole. They still have to go through [`Self::scrub`].
    pub fn settings<'a>(&'a self, conf: &'a Conf) -> impl Iterator<Item = (&'a str, &'a str)> {
        conf.iter().map(|(key, value)| {
            let is_chosen = self.setting.as_ref().is_some_and(|chosen| chosen.is_match(key) || chosen.is_match(value));
            (key, if is_chosen || is_secret(key, value) { REDACTED } else { value })
        })
    }

    pub fn text(&self, text: &mut String) {
        let built_in = SECRETS_IN_TEXT.iter().map(|pattern| (pattern, "${1}*********(redacted)${2}"));
        for (pattern, replacement) in self.texts.iter().map(|pattern| (pattern, REDACTED)).chain(built_in) {
            if let Cow::Owned(hidden) = pattern.replace_all(text, replacement) {
                *text = hidden;
            }
        }
    }

    /// Hides secrets in every string, so that no field can be forgotten.
    pub fn scrub(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.scrub(field)),
            _ => {}
        }
    }
}

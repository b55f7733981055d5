//! Which settings are never shown.

use std::sync::LazyLock;

use regex::Regex;

/// What stands in a secret's place.
pub const REDACTED: &str = "*********(redacted)";

/// Spark's default, then the secrets that it misses.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?i-u)secret|password|token|access[._-]?key",
        r"|passwd|passphrase|credential|authorization|jaas\.config|(api|account|private|encryption)[._-]?key",
        r"|^spark\.metrics\.conf\.(?u:.*)\.producer\.|^spark\.ferro\.metrics\.properties$",
    );
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("a test compiles the pattern: {error}"))
});

/// Whether a setting or an option looks like a credential.
pub fn is_secret(key: &str, value: &str) -> bool {
    SECRET.is_match(key) || SECRET.is_match(value)
}

//! What the Kafka sink and the bridge agree on.

mod deliveries;

use std::io;

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use serde::{Deserialize, Serialize};

pub(crate) use deliveries::Deliveries;

pub(crate) const DEFAULT_TOPIC: &str = "kafka-sink-topic";
/// The header that says `gauge`, `counter`, `histogram` or `timer`.
pub(crate) const TYPE_HEADER: &str = "type";
/// The header, on each metric's first record, that holds the metric as `/metrics` shows it.
pub(crate) const SERIES_HEADER: &str = "series";

/// A record's value.
#[derive(Serialize, Deserialize)]
pub(crate) struct Payload {
    pub name: String,
    /// Seconds since the epoch.
    pub timestamp: u64,
    pub value: serde_json::Number,
}

pub(crate) fn topic_name(text: &str) -> Result<String, String> {
    let is_legal = text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if is_legal && (1..=249).contains(&text.len()) {
        return Ok(text.to_owned());
    }
    Err("a topic's name: up to 249 letters, digits, dots, dashes and underscores".to_owned())
}

/// Sets each default unless the user has set that option, under any of its names.
pub(crate) fn set_defaults(config: &mut ClientConfig, defaults: &[(&[&str], &str)]) {
    for (names, value) in defaults {
        if let (Some(name), false) = (names.first(), names.iter().any(|name| config.get(name).is_some())) {
            config.set(*name, *value);
        }
    }
    // The OpenSSL in a wheel knows only where the system that built it keeps certificates.
    let has_trust = ["ssl.ca.location", "ssl.ca.pem"].iter().any(|name| config.get(name).is_some())
        || ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| std::env::var_os(name).is_some());
    if !has_trust {
        config.set("ssl.ca.location", "probe");
    }
}

/// Says what is wrong with a client's options. The error's own text would quote the value, which may be a password.
pub(crate) fn discreet(error: KafkaError) -> io::Error {
    io::Error::other(match error {
        KafkaError::ClientConfig(_, problem, _, value) => problem.replace(&format!("\"{value}\" "), ""),
        other => other.to_string(),
    })
}

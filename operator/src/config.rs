//! How this installation of the operator is set up.

use std::collections::BTreeMap;

use ferro_protocol::Token;
use hmac::{Hmac, KeyInit, Mac};
use k8s_openapi::api::networking::v1::IngressTLS;
use serde::Deserialize;
use sha2::Sha256;

pub struct Config {
    /// The image of applications that name none.
    pub default_image: String,
    /// The node label that names a node's rack.
    pub rack_label: String,
    /// The node label that names a node's zone.
    pub zone_label: String,
    /// Whether a driver's UI gets a service when its manifest does not ask for one.
    pub ui_service: bool,
    pub ingress: IngressDefaults,
    pub key: Key,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct IngressDefaults {
    /// Where drivers' UIs are served. Empty means that they get no ingress.
    pub url_format: String,
    pub ingress_class_name: String,
    pub annotations: BTreeMap<String, String>,
    pub tls: Vec<IngressTLS>,
}

/// The operator's own secret. Tokens are derived from it, so the operator need not store them or read any Secret.
pub struct Key(Hmac<Sha256>);

#[derive(Debug, thiserror::Error)]
#[error("the operator's key must have at least {} bytes", Key::MIN_BYTES)]
pub struct ShortKey;

impl Key {
    const MIN_BYTES: usize = 32;

    pub fn new(bytes: &[u8]) -> Result<Self, ShortKey> {
        Hmac::new_from_slice(bytes).ok().filter(|_| bytes.len() >= Self::MIN_BYTES).map(Self).ok_or(ShortKey)
    }

    pub(crate) fn token(&self, submission_id: &str) -> Token {
        Token::from_bytes(&self.0.clone().chain_update(submission_id).finalize().into_bytes().into())
    }
}

//! What a `SparkConnect` server and its clients share, when the manifest brings none.

use ferro_protocol::Token;
use serde_json::{Value, json};

/// A Secret's fields. The certificate is self-signed, so it is also what a client must trust.
pub fn generate(hosts: &[String]) -> Result<Value, rcgen::Error> {
    let rcgen::CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed(hosts)?;
    let token = Token::generate();
    Ok(json!({"stringData": {
        "token": token.expose(), "tls.crt": cert.pem(), "tls.key": signing_key.serialize_pem(), "ca.crt": cert.pem(),
    }}))
}

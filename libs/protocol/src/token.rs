//! Bearer tokens: sent by a client's interceptor, checked by a server's.

use std::fmt;
use std::str::FromStr;

use subtle::ConstantTimeEq;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::{Request, Status};

/// The environment variable that hands a driver or an executor its application's token.
pub const TOKEN_VARIABLE: &str = "FERRO_TOKEN";
/// The one with the token of the Connect port, as in Spark.
pub const CONNECT_TOKEN_VARIABLE: &str = "SPARK_CONNECT_AUTHENTICATE_TOKEN";

const HEADER: &str = "authorization";

/// A secret shared by those who may call each other. `Debug` does not show it.
#[derive(Clone)]
pub struct Token {
    secret: String,
    header: AsciiMetadataValue,
}

#[derive(Debug, thiserror::Error)]
#[error("a token must be one or more printable ASCII characters, without spaces")]
pub struct InvalidToken;

impl Token {
    pub fn generate() -> Self {
        Self::from_bytes(&rand::random())
    }

    pub fn from_bytes(bytes: &[u8; 32]) -> Self {
        hex::encode(bytes).parse().unwrap_or_else(|_| unreachable!("hex digits are printable"))
    }

    pub fn expose(&self) -> &str {
        &self.secret
    }

    /// The interceptor for a client.
    pub fn send(&self) -> SendToken {
        SendToken(self.clone())
    }

    /// The interceptor for a server.
    pub fn require(&self) -> RequireToken {
        RequireToken(self.clone())
    }
}

impl FromStr for Token {
    type Err = InvalidToken;

    fn from_str(secret: &str) -> Result<Self, InvalidToken> {
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(InvalidToken);
        }
        let mut header: AsciiMetadataValue = format!("Bearer {secret}").parse().map_err(|_| InvalidToken)?;
        header.set_sensitive(true);
        Ok(Self { secret: secret.to_owned(), header })
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(..)")
    }
}

#[derive(Clone, Debug)]
pub struct SendToken(Token);

impl Interceptor for SendToken {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert(HEADER, self.0.header.clone());
        Ok(request)
    }
}

#[derive(Clone, Debug)]
pub struct RequireToken(Token);

impl Interceptor for RequireToken {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        match request.metadata().get(HEADER) {
            Some(given) if given.as_bytes().ct_eq(self.0.header.as_bytes()).into() => Ok(request),
            Some(_) => Err(Status::unauthenticated("Invalid authentication token")),
            None => Err(Status::unauthenticated("No authentication token provided")),
        }
    }
}

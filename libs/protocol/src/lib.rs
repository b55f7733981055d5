//! Ferro's own gRPC services, and the token that guards every call to them.

mod token;
pub mod transport;

pub use generated::*;
pub use token::{CONNECT_TOKEN_VARIABLE, InvalidToken, RequireToken, SendToken, TOKEN_VARIABLE, Token};

#[allow(clippy::large_enum_variant, reason = "prost generates these enums")]
mod generated {
    tonic::include_proto!("ferro");
}

//! Map outputs: kept in memory while they fit, then in one indexed file each, and read here or served to peers.

mod fetch;
mod fetcher;
mod output;
mod service;
mod store;

pub(crate) use fetch::{FetchError, Inputs};
pub use fetcher::Fetcher;
pub use output::Piece;
pub use service::serve;
pub use store::{Store, Writer};

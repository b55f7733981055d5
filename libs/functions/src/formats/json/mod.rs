//! JSON. Text is first split into a [`Tape`] of tokens, from which columns are made one at a time.

mod convert;
mod infer;
mod members;
mod path;
mod read;
mod salvage;
mod scan;
mod syntax;
mod tape;
mod write;

pub use infer::Inference;
pub(super) use infer::decimal_type;
pub use path::Path;
pub use read::Reader;
pub use syntax::Syntax;
pub(crate) use tape::quote;
pub use tape::{Tape, Token};
pub use write::{Writer, write};

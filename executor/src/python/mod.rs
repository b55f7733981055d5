//! Python workers: forked from a warm parent, reused, and spoken to over Unix sockets.
//!
//! ```text
//! executor ──stdin: "kill PID"; its end stops them all──> parent ──fork──> worker
//!     └────────────── one socket for each worker: call, payloads, data ───────┘
//! ```

mod call;
mod package;
mod pool;
mod questions;
mod shared;

pub(crate) use call::TaskWorkers;
pub use package::{interpreter, unpack_package};
pub(crate) use pool::Pool;
pub(crate) use shared::SharedFiles;

//! Registers, heartbeats, runs tasks and serves shuffle blocks.
//!
//! ```text
//! driver ──ToExecutor──> Executor ──one thread a task──> ferro_engine::run ──> shuffle::Store <── peers
//!        <─FromExecutor──┘ heartbeats and reports
//! ```
//!
//! The message loop runs on the caller's runtime. Tasks and shuffle serving run on other threads, so they cannot delay
//! a heartbeat.

mod executor;
mod instruments;
mod memory;
mod python;
mod remote;
mod running;
pub mod shuffle;
mod start;
mod task;
mod threads;

pub use memory::Budget;
pub use python::{interpreter, unpack_package};
pub use remote::run_remote;
pub use start::{Identity, Link, run};
pub use threads::DEEP_STACK_BYTES;

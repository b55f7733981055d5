//! Spark SQL and Spark Connect plans, resolved to typed DataFusion plans.
//!
//! ```text
//! SQL text ────────── text ────┐
//!                              ├─> tree (unresolved) ─ resolve ─> Query: a LogicalPlan and Spark's columns
//! DataFrame calls ─ connect ───┘
//! ```
//!
//! A [`Session`] drives both ways in. What is not implemented fails by name, with `SparkError::unsupported`.
//! To add an operation, give it a `Step` or `Source` in `tree`, build that in `text` and `connect`, and resolve it.

mod cache;
mod catalog;
mod command;
mod connect;
mod error;
mod files;
pub mod limits;
mod name;
mod output;
mod procedure;
mod resolve;
mod semantics;
mod session;
mod settings;
mod show;
mod text;
mod tree;
pub mod types;
mod view;
mod write;

pub use catalog::Store as Databases;
pub use connect::{Extensions, variant_name};
pub use error::invalid_plan;
pub use output::{Observation, Output, Query};
pub use session::{Runner, Session, SqlOutcome, as_strings};
pub use show::{Layout, ShowFormat};
pub use spark_connect_proto as proto;
pub use text::split_statements;
pub use view::GlobalViews;
pub use write::{PathWrite, Writer};

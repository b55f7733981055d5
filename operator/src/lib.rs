//! Turns `SparkApplication`s into driver and executor pods.
//!
//! ```text
//! runtime: watches, driver streams ──Observed──> reconcile ──Plan──> runtime: API writes
//!                                                  │     │
//!                           submission: is the spec     objects: the pods,
//!                           one that Ferro can run?     service and Secret
//! ```
//!
//! Only [`runtime`] does I/O or reads the clock.

mod application;
mod config;
mod objects;
pub mod reconcile;
pub mod runtime;
mod submission;

pub use application::{Application, Parsed};
pub use config::{Config, Key, ShortKey};

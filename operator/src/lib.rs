//! Turns `SparkApplication`s and `SparkConnect`s into pods, and `ScheduledSparkApplication`s into applications.
//!
//! ```text
//! runtime: watches, driver streams ──Observed──> reconcile ──Plan──> runtime: API writes
//!                                                  │     │
//!                           submission: is the spec     objects: the pods,
//!                           one that Ferro can run?     services and Secrets
//! ```
//!
//! Only [`runtime`] does I/O or reads the clock.

mod application;
mod config;
mod names;
mod objects;
pub mod reconcile;
pub mod runtime;
pub mod schedule;
mod submission;
mod write;

pub use application::{Application, Flavor};
pub use config::{Config, IngressDefaults, Key, ShortKey};
pub use write::{Deletion, Kind, Object, Write};

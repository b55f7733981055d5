//! The metrics registry, its configuration and its sinks.
//!
//! ```text
//! handles ─> Registry ─> samples ─┬─> Report, by Spark's names ─> sinks and servlets ─> Kafka ─> bridge ─┐
//!                                 └─> Series, with labels ──────> /metrics <────────────────────────────┘
//! ```
//!
//! A metric is declared once, in the process's [`Registry`]. A [`MetricsSystem`] reports them all, as configured.

pub mod bridge;
mod config;
mod error;
mod http;
mod kafka;
mod process;
mod registry;
mod report;
mod resources;
mod series;
mod sinks;
mod system;

pub use config::load_properties;
pub use error::MetricsError;
pub use http::process_router;
pub use process::Process;
pub use registry::{
    Counter, Declaration, Family, Gauge, Histogram, Rates, Reading, Registry, Sample, Source, Summary, Timer, Unit,
};
pub use resources::resident_memory;
pub use system::MetricsSystem;

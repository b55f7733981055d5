//! The listener bus, and what it feeds: the status API, the web UI and the event log.
//!
//! ```text
//! Status::post ─┬─> appStatus queue ─> store ─> web UI, /api/v1, appStatus metrics, progress bar, status tracker
//!               └─> eventLog queue ──> files for Spark's History Server
//! ```

mod app_status;
mod bus;
mod error;
mod event;
mod event_log;
mod progress;
mod redaction;
mod status;
mod store;
mod task;
mod time;
mod tracker;
mod web;

pub use error::StatusError;
pub use event::{DRIVER_EXECUTOR, Event, ExecutorGauges, ExecutorInfo, JobInfo, Operator, StageInfo};
pub use event_log::Remote;
pub use ferro_conf::SPARK_VERSION;
pub use redaction::Redactor;
pub use status::Status;
pub use task::{TaskEnd, TaskFailure, TaskInfo, TaskMetrics};
pub use time::Timestamp;

/// What stands where Spark names its Java runtime.
fn runtime_name() -> String {
    format!("none (Ferro {})", env!("CARGO_PKG_VERSION"))
}

//! What driver and executors must agree on: operators, the plan codec and file formats.
//!
//! ```text
//! driver    source::Table ─> planner ─> plan::StagePlan + one plan::Split per task
//!                                              │ encoded once per stage
//! executor  run::open(operator, split) ─> batches ─> shuffle::Partitioner, or the driver
//! ```
//!
//! A task builds its own chain of single-partition DataFusion operators, so no operator has state that another
//! process would need. Only broadcast join tables and key sets are shared, and only within one executor.

pub mod batch;
pub mod expand;
pub mod frames;
pub mod ipc;
mod key_set;
pub mod logical;
pub mod nodes;
mod parquet;
pub mod partition_folder;
pub mod plan;
mod read;
pub mod run;
pub mod shuffle;
pub mod source;
pub mod storage;
pub mod wire;
mod words;
pub mod write;

use ferro_functions::{ErrorKind, SparkError};

/// Raised by a task for its own share of a result, and by the driver for the sum.
pub fn result_too_large(limit: u64) -> SparkError {
    let message = format!("The result is bigger than spark.driver.maxResultSize ({limit} bytes).");
    SparkError::new(ErrorKind::Runtime, "RESULT_TOO_LARGE", message)
}

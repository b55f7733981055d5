//! Writing rows to files, so that a job's output appears whole or not at all.
//!
//! ```text
//! driver  commit::begin ──Job──> tasks: rows ─> Folders ─> Files ─> Encoder ─> a staged file, or an upload's parts
//!         publish, then remove what is replaced <──────── StagedFile, from the one attempt that counts
//! ```
//!
//! Tasks make nothing visible, so they need no leave to commit, and what a losing attempt wrote is simply thrown away.

mod commit;
mod files;
mod folders;
mod format;
mod output;
mod upload;

use std::fmt::Display;
use std::path::PathBuf;

use ferro_functions::{CastMode, ErrorKind, SparkError, SparkType, StructField, Zone};
use serde::{Deserialize, Serialize};

pub use commit::{Uploads, commit, settle};
pub(crate) use files::Files;
pub(crate) use folders::Folders;

pub use format::{Format, FormatKind};

use crate::storage::{Location, Storage};

/// What to write, and where. The rows hold `columns`, and then the dynamic partition columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub location: Location,
    /// What the writer's options add to the session's settings.
    pub storage: Storage,
    pub mode: SaveMode,
    /// Whether an overwrite replaces only the partitions that get rows.
    pub dynamic_overwrite: bool,
    pub format: Format,
    pub columns: Vec<StructField>,
    /// In the order of their folders.
    pub partitions: Vec<(String, Partition)>,
    /// How partition values become text.
    pub spelling: (CastMode, Zone),
    pub most_rows_per_file: usize,
    /// Whether to leave a `_SUCCESS` file.
    pub marks_success: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SaveMode {
    Append,
    Overwrite,
    ErrorIfExists,
    Ignore,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Partition {
    Static(Option<String>),
    Dynamic(SparkType),
}

/// One run of a write, as its tasks know it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub write: Write,
    /// Part of every file's name.
    id: String,
    /// Only on a file system.
    staging: Option<PathBuf>,
    /// Whether files must reach the disk before the commit, because it will remove others.
    is_durable: bool,
}

/// A finished file that nobody can see yet.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StagedFile {
    /// Where it belongs, relative to the write's location.
    path: String,
    /// Its name in the staging folder, or the id of its upload.
    handle: String,
    size: u64,
    /// The tags of an upload's parts.
    parts: Vec<String>,
}

impl Write {
    fn replaces_only_what_it_writes(&self) -> bool {
        self.mode == SaveMode::Overwrite && self.dynamic_overwrite && self.has_dynamic_partitions()
    }

    pub(crate) fn has_dynamic_partitions(&self) -> bool {
        self.partitions.iter().any(|(_, partition)| matches!(partition, Partition::Dynamic(_)))
    }
}

fn task_failed(location: &Location, cause: impl Display) -> SparkError {
    let message = format!("Task failed while writing rows to {location}: {cause}");
    SparkError::new(ErrorKind::Spark, "TASK_WRITE_FAILED", message)
}

//! Running a Python function over a task's rows.

use serde::{Deserialize, Serialize};

use super::Expressions;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Python {
    /// JSON for the worker. Its "module" names the code that reads the rest.
    pub spec: String,
    /// Pickled functions.
    pub payloads: Vec<super::Blob>,
    /// Whether the same input always gives the same output.
    pub deterministic: bool,
    /// Whether the stage's tasks must all run at once, so that they can wait for each other.
    pub barrier: bool,
    pub input: Format,
    pub output: Format,
    /// With these, the worker gets only them, and returns columns to append to the input's, row for row.
    /// Without, it gets the input's columns and returns any rows.
    pub arguments: Option<Expressions>,
}

/// What one message to or from a worker holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// One row of one binary column, which only Python can read.
    Frames,
    /// A batch, as Arrow IPC in the types that Connect clients use.
    Arrow,
}

/// What an RDD's function gets of each range of a file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum FileFrames {
    /// Blocks of whole lines.
    Lines,
    /// The file's name, the range's bytes in pieces, and an empty frame.
    Stored,
    /// The same for a whole file, which is decompressed if its name calls for that.
    Expanded,
}

//! The part of a stage's input that one task reads.

use std::ops::Range;

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Blob;
use crate::storage::{Entry, Location};

/// Follows the shape of the plan: an operator with one input, and a broadcast join, hand it down unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Split {
    Files(Vec<FileRange>),
    Range {
        start: i64,
        step: i64,
        count: u64,
    },
    /// Arrow IPC streams.
    Rows(Vec<Blob>),
    Blocks(Blocks),
    /// For an operator with two inputs, such as the build side and the probe side of a shuffled join.
    Pair(Box<[Split; 2]>),
    /// For each piece: which input to run, its partition number there, and its split.
    Pieces(Vec<(usize, u32, Split)>),
}

/// Reduce partitions of a shuffle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocks {
    pub partitions: Range<u32>,
    /// Set for [`super::Partitioning::Keep`], where only the map tasks of the same numbers need to be asked.
    pub kept: bool,
    /// `(i, n)`: only the map tasks whose number is `i` modulo `n`.
    pub stripe: (u32, u32),
}

impl Blocks {
    pub const ALL: Self = Self { partitions: 0..u32::MAX, kept: false, stripe: (0, 1) };
}

/// The rows of a file that are stored around these bytes. Ranges that tile a file read each row once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileRange {
    pub path: Location,
    /// With `modified` and `e_tag`, the file as it was listed.
    pub size: u64,
    pub modified: SystemTime,
    pub e_tag: Option<String>,
    pub bytes: Range<u64>,
    /// In a partitioned table, the row of its partition values.
    pub folder: usize,
}

impl FileRange {
    pub fn whole(Entry { location, size, modified, e_tag, .. }: Entry) -> Self {
        Self { path: location, size, modified, e_tag, bytes: 0..size, folder: 0 }
    }
}

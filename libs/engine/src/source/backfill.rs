//! The value of a table's column in the files that were written without it.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::RecordBatch;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backfill {
    /// Its position among the data columns.
    pub column: usize,
    /// One cell.
    #[serde(with = "crate::plan::sent_batch")]
    pub value: RecordBatch,
    /// The names of the files that lack it, in a format whose files do not tell their columns.
    pub files: Arc<BTreeSet<String>>,
}

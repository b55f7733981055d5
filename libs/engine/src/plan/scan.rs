//! Reading files.

use std::sync::Arc;

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::{Expressions, Fact, Shape};
use crate::read::RowTests;
use crate::source::Reading;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    /// The columns that are read, under their names in the files.
    pub columns: Shape,
    /// For each of them.
    pub origins: Vec<Origin>,
    pub reading: Arc<Reading>,
    /// Over `columns`, applied in order.
    pub predicates: Expressions,
    pub key_filters: Vec<KeyFilter>,
    /// Which of `columns` are returned.
    pub output: Vec<usize>,
    /// Made by the first task on each executor.
    #[serde(skip)]
    pub(crate) tests: Arc<OnceCell<Arc<RowTests>>>,
}

/// Where a column's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// By position in [`Reading::data`].
    Data(usize),
    /// By position in [`Reading::partitions`].
    Partition(usize),
    Fact(Fact),
}

impl Scan {
    /// A scan of every row.
    pub fn new(columns: Shape, origins: Vec<Origin>, reading: Arc<Reading>) -> Self {
        let predicates = Expressions::none(&crate::batch::positional(crate::batch::types(&columns)));
        let output = (0..columns.fields().len()).collect();
        Self { columns, origins, reading, predicates, key_filters: Vec::new(), output, tests: Arc::default() }
    }
}

/// Lets a scan drop rows whose `column` is not among the keys in a finished shuffle. It may keep some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyFilter {
    pub column: usize,
    pub shuffle: u64,
    /// The keys' column in the shuffle.
    pub key: usize,
}

impl KeyFilter {
    pub fn supports(data_type: &DataType) -> bool {
        matches!(data_type, DataType::Int32 | DataType::Int64 | DataType::Date32)
    }
}

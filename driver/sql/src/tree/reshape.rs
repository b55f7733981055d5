//! Steps that reshape, sample or summarize rows.

use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use ferro_functions::{Result, SparkError, StructField};

use super::{Call, ColumnRef, Direction, Expr, Plan, Step};

#[derive(Clone)]
pub enum Reshape {
    LateralView {
        call: Call,
        outer: bool,
        table: Option<String>,
        names: Option<Vec<String>>,
    },
    Pivot(Pivot),
    Unpivot(Unpivot),
    /// Makes the rows that [`super::Source::Transposed`] needs: an index as text, then values of one type.
    Transposable(Option<Expr>),
    Sample(Sample),
    Tail(i32),
    /// Between piped operators: what follows sees the columns and nothing else.
    Seal,
    /// Changes only what the schema says.
    Nullable,
    ById {
        partitions: i32,
        id: Expr,
    },
    Ranges {
        partitions: Option<i32>,
        keys: Vec<(Expr, Direction)>,
    },
    /// `na.replace`, with each old value and its new one.
    Replace {
        columns: Vec<ColumnRef>,
        pairs: Vec<(Expr, Expr)>,
    },
    ToSchema(Vec<StructField>),
    /// `SET` after a pipe, for a column that must exist.
    Assign(String, Expr),
    Summary(Vec<String>),
    FrequentItems {
        columns: Vec<ColumnRef>,
        support: f64,
    },
    Observe {
        name: String,
        frame: Option<i64>,
        metrics: Vec<Expr>,
    },
}

impl From<Reshape> for Step {
    fn from(step: Reshape) -> Self {
        Self::Reshape(Box::new(step))
    }
}

#[derive(Clone)]
pub struct Pivot {
    /// In SQL they go unsaid, and are the columns that the clause does not mention.
    pub keys: Option<Vec<Expr>>,
    pub column: Expr,
    pub values: PivotValues,
    pub aggregates: Vec<Expr>,
}

#[derive(Clone)]
pub enum PivotValues {
    Listed(Vec<Expr>),
    Discovered(Arc<Discovery>),
}

#[derive(Clone)]
pub struct Unpivot {
    /// Either of `kept` and `groups` may be left to mean the other columns.
    pub kept: Option<Vec<Expr>>,
    /// The columns that make each row, and the row's label if it has one of its own.
    pub groups: Option<Vec<(Vec<Expr>, Option<String>)>>,
    pub label_name: String,
    pub value_names: Vec<String>,
    pub keeps_nulls: bool,
}

#[derive(Clone)]
pub struct Sample {
    pub seed: Option<i64>,
    pub how: Sampling,
    /// Whether each partition is sorted first, so that the samples of `randomSplit` do not overlap.
    pub sorted: bool,
}

#[derive(Clone)]
pub enum Sampling {
    /// The rows whose random number is from the first to below the second.
    Between(f64, f64),
    /// The rows whose random number is below their value of this.
    Below(Expr),
    WithReplacement(f64),
}

/// A query whose rows become the columns of another. Like the listing of files, it runs before that one resolves.
pub struct Discovery {
    pub plan: Plan,
    pub purpose: Purpose,
    pub found: OnceLock<(Vec<StructField>, RecordBatch)>,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Pivot,
    Transpose,
    Parse,
}

impl Discovery {
    pub fn rows(&self) -> Result<&(Vec<StructField>, RecordBatch)> {
        self.found.get().ok_or_else(|| SparkError::internal("rows were needed before they were found"))
    }
}

/// A definition of `WITH RECURSIVE`, which may read itself.
#[derive(Clone)]
pub struct Recursive {
    pub name: String,
    pub columns: Option<Vec<String>>,
    pub body: Plan,
    pub max_levels: Option<u64>,
}

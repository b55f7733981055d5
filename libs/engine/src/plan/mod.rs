//! The physical plan of one stage, as the driver sends it and executors run it.

mod aggregation;
mod codec;
mod dataset;
mod expressions;
mod fact;
mod join;
mod outline;
mod python;
mod scan;
mod split;
mod window;

use std::ops::Deref;

use arrow::compute::SortOptions;
use arrow::datatypes::SchemaRef;
use arrow::row::{RowConverter, SortField};
use datafusion::physical_expr::{LexOrdering, PhysicalExprRef, PhysicalSortExpr};
use serde::{Deserialize, Serialize};

pub use aggregation::{AggregateCall, Aggregation, Phase};
pub(crate) use codec::sent_batch;
pub use codec::{Blob, decode, encode};
pub use dataset::{Dataset, Lease, Leases};
pub use expressions::Expressions;
pub(crate) use expressions::{evaluate, renumber};
pub use fact::Fact;
pub use join::{Join, Meeting, Residual};
pub use outline::OutlineNode;
pub use python::{FileFrames, Format, Python};
pub use scan::{KeyFilter, Origin, Scan};
pub use split::{Blocks, FileRange, Split};
pub use window::Window;

/// What every task of a stage runs. Each task also gets its own [`Split`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StagePlan {
    pub root: Operator,
    /// How the output is cut into shuffle blocks. Without one, it goes to the driver.
    pub partitioning: Option<Partitioning>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operator {
    pub kind: Kind,
    pub inputs: Vec<Operator>,
    pub schema: Shape,
    /// The line that `explain` prints.
    #[serde(skip)]
    pub label: String,
    /// Its place in the stage's outline, if it has one.
    pub number: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kind {
    /// Takes a [`Split::Files`].
    Scan(Box<Scan>),
    /// The files of an RDD. Takes a [`Split::Files`].
    FileFrames(FileFrames),
    /// Takes a [`Split::Range`].
    Range,
    /// Takes a [`Split::Rows`].
    Rows,
    /// Takes a [`Split::Blocks`].
    ShuffleRead {
        shuffle: u64,
    },
    /// Keeps the rows that satisfy the one predicate, and of those only `columns`.
    Filter {
        predicate: Expressions,
        columns: Vec<usize>,
    },
    Project(Expressions),
    Aggregate(Aggregation),
    /// Gives each row once for each list of expressions.
    Expand(Vec<Expressions>),
    Window(Box<Window>),
    /// The inputs are the build side and the probe side.
    Join(Box<Join>),
    Sort {
        order: SortOrder,
        fetch: Option<usize>,
    },
    Limit {
        skip: usize,
        fetch: Option<usize>,
    },
    Generate {
        collection: usize,
        how: crate::nodes::Spreading,
    },
    /// A sample with replacement, which has each row `mean` times on average.
    Resample {
        mean: f64,
        seed: i64,
    },
    /// The first row of each of `stride` rows, starting anew in each task.
    EveryNth {
        stride: usize,
    },
    /// Runs inputs one after the other, as a [`Split::Pieces`] says. Serves both unions and `coalesce`.
    Concat,
    Python(Box<Python>),
    /// Pairs an RDD's frames into rows for [`Partitioning::Given`].
    Address,
    /// Alternates the frames of two RDDs. Takes a [`Split::Pair`].
    Zip,
    /// The same, for every pair of frames.
    Cartesian,
    /// Gives a row for each file, for the driver to commit. Without a job, it drops the rows.
    Write(Option<Box<crate::write::Job>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Partitioning {
    /// Task `n` writes partition `n`, so the order of rows is kept. Serves broadcasts and gathers.
    Keep,
    Hash {
        keys: Expressions,
        partitions: u32,
    },
    /// Even shares. A retry gives the same blocks only if its input comes in the same order.
    RoundRobin {
        partitions: u32,
    },
    /// The first column holds each row's partition, modulo this many.
    Given {
        partitions: u32,
    },
    /// `bounds` are sorted keys, as Arrow IPC. A row goes to the partition of the first bound that is not below it.
    Range {
        order: SortOrder,
        bounds: Vec<u8>,
    },
}

/// A schema that can be sent.
#[derive(Clone, Debug)]
pub struct Shape(pub SchemaRef);

impl Deref for Shape {
    type Target = SchemaRef;

    fn deref(&self) -> &SchemaRef {
        &self.0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SortOrder {
    pub keys: Expressions,
    pub directions: Vec<Direction>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Operator {
    /// This operator and all those below it.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|operator| pending.extend(&operator.inputs)))
    }

    /// The shuffle blocks that most of a task's input comes from, if it comes from any.
    pub fn main_source(&self, split: &Split) -> Option<(u64, Blocks)> {
        match (&self.kind, split) {
            (&Kind::ShuffleRead { shuffle }, Split::Blocks(blocks)) => Some((shuffle, blocks.clone())),
            (Kind::Concat, Split::Pieces(pieces)) => {
                pieces.iter().find_map(|(input, _, split)| self.inputs.get(*input)?.main_source(split))
            }
            (Kind::Join(join), _) if join.meeting == Meeting::Broadcast => self.inputs.last()?.main_source(split),
            (Kind::Join(_) | Kind::Zip | Kind::Cartesian, Split::Pair(pair)) => {
                self.inputs.iter().zip(pair.iter()).find_map(|(input, split)| input.main_source(split))
            }
            _ => self.inputs.first()?.main_source(split),
        }
    }

    pub fn new(kind: Kind, inputs: Vec<Self>, schema: &SchemaRef) -> Self {
        Self { kind, inputs, schema: Shape(schema.clone()), label: String::new(), number: None }
    }
}

impl SortOrder {
    pub(crate) fn options(&self) -> impl Iterator<Item = SortOptions> {
        self.directions.iter().map(|direction| SortOptions::new(direction.descending, direction.nulls_first))
    }

    /// Encodes keys as bytes that sort the same way.
    pub(crate) fn converter(&self) -> datafusion::error::Result<RowConverter> {
        let fields = self.keys.types()?.into_iter().zip(self.options());
        Ok(RowConverter::new(fields.map(|(key, way)| SortField::new_with_options(key, way)).collect())?)
    }

    pub(crate) fn ordering(&self, keys: &[PhysicalExprRef]) -> Option<LexOrdering> {
        LexOrdering::new(
            keys.iter().zip(self.options()).map(|(key, options)| PhysicalSortExpr::new(key.clone(), options)),
        )
    }
}

//! One RDD, checked when it is defined.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use ferro_engine::frames;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::plan::{Blob, Dataset, FileFrames, Format, Kind, Lease, Operator, Python, Split};
use ferro_functions::{Result, StructField};
use ferro_planner::checked_task_count;
use ferro_sql::Output;
use ferro_sql::proto::Relation;
use itertools::Itertools;
use parking_lot::Mutex;
use serde::Deserialize;

use super::{files, invalid};
use crate::Session;
use crate::caller::{Caller, Properties};
use crate::connect::codec;
use crate::query::ShuffleLease;

/// As the gateway sends it, with parents by id.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Definition {
    Frames { counts: Vec<usize> },
    Files { form: FileFrames, partitions: Vec<Vec<Range<u64>>> },
    Python { parent: u64, spec: serde_json::Value, schema: Option<String>, barrier: bool },
    Shuffle { parent: u64, partitions: usize },
    Concat { parents: Vec<u64>, partitions: Vec<Vec<(usize, u32)>> },
    Pair { left: u64, right: u64, partitions: Vec<[u32; 2]>, cartesian: bool },
    Dataframe { properties: Properties },
}

pub(super) struct Node {
    /// The transformation, and where the program calls it.
    pub name: String,
    pub partitions: usize,
    /// Without columns, the rows are frames.
    pub columns: Option<Vec<StructField>>,
    pub recipe: Recipe,
    pub storage: Mutex<Storage>,
}

pub(super) enum Recipe {
    Ready(Dataset),
    Python(Arc<Node>, Python),
    /// The shuffle is defined by the first job that needs it, and then reused.
    Shuffle(Arc<Node>, Mutex<Option<Arc<ShuffleLease>>>),
    /// For each partition, its pieces: which parent, and which partition of that.
    Concat(Vec<Arc<Node>>, Vec<Vec<(usize, u32)>>),
    Pair {
        sides: [Arc<Node>; 2],
        partitions: Vec<[u32; 2]>,
        cartesian: bool,
    },
}

#[derive(Default)]
pub(super) struct Storage {
    pub wanted: bool,
    /// The shuffle that holds the partitions, and the claim on its blocks.
    pub blocks: Option<(Arc<ShuffleLease>, Lease)>,
}

impl Node {
    pub async fn new(
        name: String,
        definition: Definition,
        frames: Vec<Bytes>,
        session: &Session,
        find: &(dyn Fn(u64) -> Result<Arc<Node>> + Sync),
    ) -> Result<Self> {
        let (partitions, columns, recipe) = match definition {
            Definition::Frames { counts } => (counts.len(), None, Recipe::Ready(parallelize(&counts, &frames)?)),
            Definition::Files { form, partitions } => {
                (partitions.len(), None, Recipe::Ready(files::read(form, partitions, &frames)?))
            }
            Definition::Python { parent, spec, schema, barrier } => {
                let (parent, columns) =
                    (find(parent)?, schema.as_deref().map(ferro_sql::types::parse_schema).transpose()?);
                let format = |columns: &Option<_>| if columns.is_some() { Format::Arrow } else { Format::Frames };
                let (input, output, payloads) =
                    (format(&parent.columns), format(&columns), frames.into_iter().map(Blob).collect());
                let python = Python {
                    spec: spec.to_string(),
                    payloads,
                    input,
                    output,
                    arguments: None,
                    deterministic: true,
                    barrier,
                };
                (parent.partitions, columns, Recipe::Python(parent, python))
            }
            Definition::Shuffle { parent, partitions } => {
                (checked_task_count(partitions)? as usize, None, Recipe::Shuffle(find(parent)?, Mutex::default()))
            }
            Definition::Concat { parents, partitions } => {
                let parents: Vec<_> = parents.into_iter().map(find).try_collect()?;
                partitions
                    .iter()
                    .flatten()
                    .try_for_each(|&(parent, partition)| check(parents.get(parent), partition))?;
                let columns = parents.first().and_then(|parent| parent.columns.clone());
                (partitions.len(), columns, Recipe::Concat(parents, partitions))
            }
            Definition::Pair { left, right, partitions, cartesian } => {
                let sides = [find(left)?, find(right)?];
                partitions
                    .iter()
                    .flat_map(|pair| sides.iter().zip(pair))
                    .try_for_each(|(side, &at)| check(Some(side), at))?;
                (partitions.len(), None, Recipe::Pair { sides, partitions, cartesian })
            }
            Definition::Dataframe { properties } => {
                let relation = codec::decode::<Relation>(frames.first().cloned().unwrap_or_default())?;
                let Output::Rows(query) = session.sql.resolve(&relation).await? else {
                    return Err(invalid("the DataFrame holds text"));
                };
                let dataset = session.dataset(query.plan, &Caller::with(properties)).await?;
                (dataset.splits.len(), Some(query.columns), Recipe::Ready(dataset))
            }
        };
        checked_task_count(partitions.max(1))?;
        Ok(Self { name, partitions, columns, recipe, storage: Mutex::default() })
    }

    pub fn persist(&self, wanted: bool) {
        let mut storage = self.storage.lock();
        *storage = Storage { wanted, blocks: storage.blocks.take().filter(|_| wanted) };
    }
}

fn check(parent: Option<&Arc<Node>>, partition: u32) -> Result<()> {
    match parent {
        Some(parent) if (partition as usize) < parent.partitions => Ok(()),
        _ => Err(invalid(format!("a parent has no partition {partition}"))),
    }
}

fn parallelize(counts: &[usize], mut frames: &[Bytes]) -> Result<Dataset> {
    let split = |&count: &usize| -> Result<Split> {
        let own = frames.split_off(..count).ok_or_else(|| invalid("there are fewer frames than counted"))?;
        Ok(Split::Rows(vec![Blob(ipc::encode(&frames::to_batch(own)?, Compression::None)?)]))
    };
    let splits = counts.iter().map(split).try_collect()?;
    Ok(Dataset { root: Operator::new(Kind::Rows, Vec::new(), &frames::SCHEMA), splits, parents: Default::default() })
}

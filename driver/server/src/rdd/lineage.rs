//! Turns an RDD into the operators of one stage. Only a shuffle or stored blocks cut the chain.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use ferro_engine::batch::positional;
use ferro_engine::frames;
use ferro_engine::plan::{Blocks, Dataset, Expressions, Kind, Lease, Leases, Operator, Partitioning, Split};
use ferro_functions::Result;
use ferro_planner::{Cluster, Stage};
use itertools::Itertools;

use super::node::{Node, Recipe};
use crate::query::{Run, ShuffleLease};

pub(super) struct Lineage<'a> {
    pub run: &'a Run,
}

impl Lineage<'_> {
    #[recursive::recursive]
    pub fn dataset(&self, node: &Node) -> Result<Dataset> {
        let mut storage = node.storage.lock();
        if !storage.wanted {
            drop(storage);
            return self.computed(node);
        }
        let blocks = match &storage.blocks {
            Some((blocks, _)) => blocks.clone(),
            None => {
                let blocks = self.shuffle(node, self.computed(node)?, Partitioning::Keep)?;
                storage.blocks = Some((blocks.clone(), self.run.claim_blocks(&(blocks.clone() as Lease))));
                blocks
            }
        };
        Ok(read(blocks, &schema(node), node.partitions, true))
    }

    fn computed(&self, node: &Node) -> Result<Dataset> {
        Ok(match &node.recipe {
            Recipe::Ready(dataset) => dataset.clone(),
            Recipe::Python(parent, python) => {
                self.dataset(parent)?.then(Kind::Python(Box::new(python.clone())), &schema(node))
            }
            Recipe::Shuffle(parent, defined) => {
                let mut defined = defined.lock();
                let shuffle = match defined.clone() {
                    Some(shuffle) => shuffle,
                    None => {
                        let addressed = self.dataset(parent)?.then(Kind::Address, &frames::ADDRESSED);
                        let partitioning = Partitioning::Given { partitions: node.partitions as u32 };
                        defined.insert(self.shuffle(node, addressed, partitioning)?).clone()
                    }
                };
                let payloads = Kind::Project(Expressions::columns(&frames::ADDRESSED, [1]));
                read(shuffle, &frames::ADDRESSED, node.partitions, false).then(payloads, &frames::SCHEMA)
            }
            Recipe::Concat(parents, partitions) => self.concat(parents, partitions.iter().cloned(), &schema(node))?,
            Recipe::Pair { sides, partitions, cartesian } => {
                let side = |index: usize| {
                    let pieces = partitions.iter().map(|pair| vec![(0, pair[index])]);
                    self.concat(&sides[index..=index], pieces, &frames::SCHEMA)
                };
                let (left, right) = (side(0)?, side(1)?);
                let kind = if *cartesian { Kind::Cartesian } else { Kind::Zip };
                Dataset {
                    root: Operator::new(kind, vec![left.root, right.root], &frames::SCHEMA),
                    splits: left
                        .splits
                        .into_iter()
                        .zip(right.splits)
                        .map(|pair| Split::Pair(Box::new(pair.into())))
                        .collect(),
                    parents: left.parents.into_iter().chain(right.parents).collect(),
                }
            }
        })
    }

    fn concat(
        &self,
        parents: &[Arc<Node>],
        partitions: impl Iterator<Item = Vec<(usize, u32)>>,
        schema: &SchemaRef,
    ) -> Result<Dataset> {
        let inputs: Vec<_> = parents.iter().map(|parent| self.dataset(parent)).try_collect()?;
        // The indexes were checked when the node was defined.
        let piece =
            |(input, partition): (usize, u32)| (input, partition, inputs[input].splits[partition as usize].clone());
        let splits = partitions.map(|pieces| Split::Pieces(pieces.into_iter().map(piece).collect())).collect();
        let (roots, parents): (_, Vec<Leases>) = inputs.into_iter().map(|input| (input.root, input.parents)).unzip();
        Ok(Dataset {
            root: Operator::new(Kind::Concat, roots, schema),
            splits,
            parents: parents.into_iter().flatten().collect(),
        })
    }

    fn shuffle(&self, node: &Node, input: Dataset, partitioning: Partitioning) -> Result<Arc<ShuffleLease>> {
        Ok(self.run.define_shuffle(Stage::new(input, Some(partitioning))?, &node.name))
    }
}

fn schema(node: &Node) -> SchemaRef {
    match &node.columns {
        Some(columns) => positional(columns.iter().map(|column| column.data_type.to_arrow())),
        None => frames::SCHEMA.clone(),
    }
}

fn read(lease: Arc<ShuffleLease>, schema: &SchemaRef, partitions: usize, kept: bool) -> Dataset {
    let shuffle = lease.shuffle.id.0;
    let split = |partition| Split::Blocks(Blocks { partitions: partition..partition + 1, kept, ..Blocks::ALL });
    Dataset {
        root: Operator::new(Kind::ShuffleRead { shuffle }, Vec::new(), schema),
        splits: (0..partitions as u32).map(split).collect(),
        parents: [(shuffle, lease as Lease)].into(),
    }
}

//! The application's RDDs: their lineage as the program's gateway describes it, and the jobs that it asks for.
//!
//! A call is a packet: frames with 32-bit big-endian lengths, the first of them JSON. So are its answers.

mod lineage;
mod node;
mod packet;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use datafusion::catalog::TableProvider;
use ferro_engine::{frames, source};
use ferro_functions::{Result, SparkError, StructField};
use ferro_planner::Stage;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Session;
use crate::backend::{Backend, Tally};
use crate::query::Run;
use lineage::Lineage;
use node::{Definition, Node};

/// Marks a Connect command as a call, and a Connect relation as an RDD.
pub(crate) const TYPE_URL: &str = "ferro/rdd";
/// As many stages as Spark's status tracker remembers.
const REMEMBERED_STAGES: usize = 1000;

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "lowercase")]
enum Call {
    Info,
    Configure { settings: BTreeMap<String, String> },
    Share { name: String, more: bool },
    Unshare { name: String },
    Define { id: u64, node: Definition },
    Persist { id: u64, on: bool },
    Release { ids: Vec<u64> },
    Run { id: u64, partitions: Vec<u32>, stage: u64, properties: HashMap<String, String> },
    Accumulators,
    Stages { ids: Vec<u64> },
}

type Packets = BoxStream<'static, Result<Bytes>>;

pub(crate) struct Rdds {
    backend: Backend,
    nodes: Mutex<HashMap<u64, Arc<Node>>>,
    /// Shared files that have not arrived whole.
    uploads: Mutex<HashMap<String, BytesMut>>,
    /// The task count and the tally of the latest stages, by the gateway's ids.
    stages: Mutex<BTreeMap<u64, (usize, Arc<Tally>)>>,
}

impl Rdds {
    pub fn new(backend: Backend) -> Self {
        let (nodes, uploads, stages) = Default::default();
        Self { backend, nodes, uploads, stages }
    }

    /// Dropping the answers cancels the call's job.
    pub async fn call(&self, session: &Session, packet: Bytes) -> Result<Packets> {
        let (call, frames) = packet::decode(packet)?;
        let answer = match call {
            Call::Run { id, partitions, stage, properties } => {
                return self.run(&session.run(&properties), id, partitions, stage);
            }
            Call::Accumulators => return Ok(self.accumulators()),
            Call::Info => {
                self.backend.warm_python();
                let conf = session.sql.conf();
                json!({"slots": self.backend.slots(), "settings": conf.iter().collect::<BTreeMap<_, _>>()})
            }
            Call::Configure { settings } => {
                self.backend.configure(settings)?;
                json!({})
            }
            Call::Share { name, more } => {
                let mut contents = self.uploads.lock().remove(&name).unwrap_or_default();
                frames.iter().for_each(|chunk| contents.extend_from_slice(chunk));
                match more {
                    true => drop(self.uploads.lock().insert(name, contents)),
                    false => self.backend.share(name, contents.freeze())?,
                }
                json!({})
            }
            Call::Unshare { name } => {
                self.backend.unshare(&name);
                json!({})
            }
            Call::Define { id, node } => {
                let node = Node::new(id, node, frames, session, &|parent| self.node(parent)).await?;
                let answer = json!({"partitions": node.partitions});
                self.nodes.lock().insert(id, Arc::new(node));
                answer
            }
            Call::Persist { id, on } => {
                self.node(id)?.persist(on);
                json!({})
            }
            Call::Release { ids } => {
                ids.iter().for_each(|id| drop(self.nodes.lock().remove(id)));
                json!({})
            }
            Call::Stages { ids } => self.describe_stages(&ids),
        };
        Ok(stream::iter([packet::encode(&answer, &[])]).boxed())
    }

    /// The Arrow RDD with this decimal id, as a table.
    pub fn table(&self, run: &Run, id: &[u8]) -> Result<(Arc<dyn TableProvider>, Vec<StructField>)> {
        let node = self.node(String::from_utf8_lossy(id).parse().map_err(invalid)?)?;
        let columns = node.columns.clone().ok_or_else(|| invalid("the RDD has no schema"))?;
        Ok((source::computed(self.lineage(run).dataset(&node)?), columns))
    }

    fn run(&self, run: &Run, id: u64, partitions: Vec<u32>, stage: u64) -> Result<Packets> {
        let node = self.node(id)?;
        if partitions.iter().any(|&partition| partition as usize >= node.partitions) || !partitions.iter().all_unique()
        {
            return Err(invalid(format!("a job must name distinct partitions below {}", node.partitions)));
        }
        let tasks = partitions.len();
        let (batches, tally) = run.partitions(Stage::new(self.lineage(run).dataset(&node)?, None)?, partitions);
        self.remember_stage(stage, tasks, tally);
        let packets = batches.map(|next| {
            let (partition, batch) = next?;
            Ok::<_, SparkError>(stream::iter(packet::encode_in_parts(
                json!({"partition": partition}),
                frames::of_batch(&batch)?,
            )))
        });
        Ok(packets.try_flatten().chain(self.accumulators()).boxed())
    }

    /// The updates are taken when the stream is polled.
    fn accumulators(&self) -> Packets {
        let backend = self.backend.clone();
        stream::once(async move { packet::encode(&json!({"accumulators": true}), &backend.take_accumulators()) })
            .boxed()
    }

    fn lineage<'a>(&'a self, run: &'a Run) -> Lineage<'a> {
        Lineage { run, rdds: self }
    }

    fn node(&self, id: u64) -> Result<Arc<Node>> {
        self.nodes.lock().get(&id).cloned().ok_or_else(|| invalid(format!("there is no RDD {id}")))
    }

    fn remember_stage(&self, id: u64, tasks: usize, tally: Arc<Tally>) {
        let mut stages = self.stages.lock();
        stages.insert(id, (tasks, tally));
        if stages.len() > REMEMBERED_STAGES {
            stages.pop_first();
        }
    }

    fn describe_stages(&self, ids: &[u64]) -> Value {
        let stages = self.stages.lock();
        let describe = |id: &u64| {
            let (tasks, tally) = stages.get(id)?;
            let tally = tally.lock();
            let (active, completed, failed) = (tally.active, tally.completed.len(), tally.failed);
            Some((id.to_string(), json!({"tasks": tasks, "active": active, "completed": completed, "failed": failed})))
        };
        json!({"stages": ids.iter().filter_map(describe).collect::<BTreeMap<_, _>>()})
    }
}

fn invalid(reason: impl std::fmt::Display) -> SparkError {
    SparkError::analysis("INVALID_RDD_CALL", format!("The call cannot be carried out: {reason}."))
}

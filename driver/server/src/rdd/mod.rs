//! The application's RDDs: their lineage as the program's gateway describes it, and the jobs that it asks for.
//!
//! A call is a packet: frames with 32-bit big-endian lengths, the first of them JSON. So are its answers.

mod downloads;
mod files;
mod lineage;
mod node;
mod packet;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use datafusion::catalog::TableProvider;
use ferro_engine::storage::Storage;
use ferro_engine::{frames, source};
use ferro_functions::{Result, SparkError, StructField};
use ferro_planner::Stage;
use ferro_sql::limits::FILE_BYTES;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;

use crate::Session;
use crate::backend::{Backend, Selection};
use crate::caller::{Caller, Properties};
use crate::query::Run;
use lineage::Lineage;
use node::{Definition, Node};

/// Marks a Connect command as a call, and a Connect relation as an RDD.
pub(crate) const TYPE_URL: &str = "ferro/rdd";

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "lowercase")]
enum Call {
    Info,
    Configure { settings: BTreeMap<String, String> },
    Share { name: String, more: bool },
    Unshare { name: String },
    Contents { path: String },
    Fetch { path: String },
    Define { id: u64, name: String, node: Definition },
    Persist { id: u64, on: bool },
    Release { ids: Vec<u64> },
    Run { id: u64, partitions: Vec<u32>, properties: Properties },
    List { pattern: String },
    Save { id: u64, path: String, codec: Option<String>, properties: Properties },
    Accumulators,
    Cancel { jobs: Selection },
    Status,
}

type Packets = BoxStream<'static, Result<Bytes>>;

pub(crate) struct Rdds {
    backend: Backend,
    nodes: Mutex<HashMap<u64, Arc<Node>>>,
    /// Shared files that have not arrived whole.
    uploads: Mutex<HashMap<String, BytesMut>>,
}

impl Rdds {
    pub fn new(backend: Backend) -> Self {
        let (nodes, uploads) = Default::default();
        Self { backend, nodes, uploads }
    }

    /// Dropping the answers cancels the call's job.
    pub async fn call(&self, session: &Session, packet: Bytes) -> Result<Packets> {
        let (call, frames) = packet::decode(packet)?;
        let answer = match call {
            Call::Run { id, partitions, properties } => {
                return self.run(&self.job(session, properties)?, id, partitions);
            }
            Call::List { pattern } => return Ok(stream::iter([files::list(&self.storage(), &pattern).await]).boxed()),
            Call::Save { id, path, codec, properties } => {
                let (write, run) = (files::write(&path, codec.as_deref())?, self.job(session, properties)?);
                let rows = std::future::ready(Lineage { run: &run }.dataset(&*self.node(id)?));
                ferro_planner::write(rows, Some(write), &run, &self.backend.conf()).await?;
                return Ok(self.accumulators());
            }
            Call::Contents { path } => downloads::contents(&self.storage(), &path).await?,
            Call::Fetch { path } => return downloads::fetch(&self.storage(), &path).await,
            Call::Accumulators => return Ok(self.accumulators()),
            Call::Info => {
                self.backend.warm_python();
                let conf = session.sql.conf();
                json!({"slots": self.backend.slots(), "ui": self.backend.monitoring.ui_url(), "settings": conf.iter().collect::<BTreeMap<_, _>>()})
            }
            Call::Configure { settings } => {
                self.backend.configure(settings)?;
                json!({})
            }
            Call::Share { name, more } => {
                let mut contents = self.uploads.lock().remove(&name).unwrap_or_default();
                FILE_BYTES.check(contents.len() + frames.iter().map(Bytes::len).sum::<usize>())?;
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
            Call::Define { id, name, node } => {
                let node = Node::new(name, node, frames, session, &|parent| self.node(parent)).await?;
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
            Call::Cancel { jobs } => {
                self.backend.cancel(jobs);
                json!({})
            }
            Call::Status => self.backend.monitoring.status.tracker().await,
        };
        Ok(stream::iter([packet::encode(&answer, &[])]).boxed())
    }

    /// RDDs belong to no session of the program, so they reach files with what any of those has set.
    fn storage(&self) -> Storage {
        Storage::new(&self.backend.conf())
    }

    fn job(&self, session: &Session, properties: Properties) -> Result<Run> {
        session.run(&Caller { storage: self.storage(), ..Caller::with(properties) }, None)
    }

    /// The Arrow RDD with this decimal id, as a table.
    pub fn table(&self, run: &Run, id: &[u8]) -> Result<(Arc<dyn TableProvider>, Vec<StructField>)> {
        let node = self.node(String::from_utf8_lossy(id).parse().map_err(invalid)?)?;
        let columns = node.columns.clone().ok_or_else(|| invalid("the RDD has no schema"))?;
        Ok((source::computed(Lineage { run }.dataset(&node)?), columns))
    }

    fn run(&self, run: &Run, id: u64, partitions: Vec<u32>) -> Result<Packets> {
        let node = self.node(id)?;
        if partitions.iter().any(|&partition| partition as usize >= node.partitions) || !partitions.iter().all_unique()
        {
            return Err(invalid(format!("a job must name distinct partitions below {}", node.partitions)));
        }
        let batches = run.partitions(Stage::new(Lineage { run }.dataset(&node)?, None)?, partitions);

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

    fn node(&self, id: u64) -> Result<Arc<Node>> {
        self.nodes.lock().get(&id).cloned().ok_or_else(|| invalid(format!("there is no RDD {id}")))
    }
}

fn invalid(reason: impl std::fmt::Display) -> SparkError {
    SparkError::analysis("INVALID_RDD_CALL", format!("The call cannot be carried out: {reason}."))
}

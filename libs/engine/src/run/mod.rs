//! Turns a plan and a split into a stream of batches.

mod generate;
mod join;
mod meter;
mod python;
mod resample;
mod sort;
mod spill;
mod streams;
mod window;
mod write;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::{internal_datafusion_err, internal_err};
use datafusion::error::Result;
use datafusion::execution::TaskContext;

use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::prelude::SessionConfig;
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use crate::batch::{BATCH_ROWS, assemble, relabel};
use crate::frames::{self, Frames};
use crate::plan::{Blocks, Kind, Operator, Python, Split, evaluate};
use crate::storage::Storage;
use crate::{ipc, read};

pub use meter::Meter;
pub use streams::coalesce;
pub(crate) use streams::{filter, map};

/// Holds fetched bytes, in the memory budget.
pub const SCAN_CONSUMER: &str = "Scan";

pub type Batches = BoxStream<'static, Result<RecordBatch>>;

/// Where a stage's input shuffles are read from.
pub trait Shuffles: Send + Sync {
    /// The rows come in the order of the map tasks. Nothing is fetched until the stream is polled.
    fn read(&self, shuffle: u64, blocks: &Blocks, meter: Arc<Meter>) -> Batches;
}

/// Where a task's Python functions run.
pub trait Workers: Send + Sync {
    /// The worker's messages, for these. No worker is taken until the stream is polled.
    fn run(&self, python: &Python, partition: u32, input: Frames) -> Frames;
}

/// What a task asks of the driver.
pub trait Driver: Send + Sync {
    /// The id of a new upload to this path within the write's location, or why there is none.
    fn open_upload(&self, path: String) -> BoxFuture<'_, Result<String, String>>;
}

/// What a task runs in.
#[derive(Clone)]
pub struct Task {
    pub partition: u32,
    pub shuffles: Arc<dyn Shuffles>,
    pub workers: Arc<dyn Workers>,
    pub driver: Arc<dyn Driver>,
    pub context: Arc<TaskContext>,
    pub storage: Storage,
    pub meter: Arc<Meter>,
    /// The number of the operator that takes the rows being opened.
    pub consumer: Option<u32>,
}

/// The context for all tasks of an executor.
pub fn context(runtime: Arc<RuntimeEnv>) -> Arc<TaskContext> {
    let mut config = SessionConfig::new().with_batch_size(BATCH_ROWS).with_target_partitions(1);
    // Nothing would receive these filters: each operator here is a DataFusion plan of its own.
    let optimizer = &mut config.options_mut().optimizer;
    optimizer.enable_join_dynamic_filter_pushdown = false;
    optimizer.enable_aggregate_dynamic_filter_pushdown = false;
    Arc::new(TaskContext::default().with_session_config(config).with_runtime(runtime))
}

/// The output of `operator` for one task. No work is done until the stream is polled.
pub fn open(operator: &Operator, split: &Split, task: &Task) -> Result<Batches> {
    let Some(number) = operator.number else { return open_unmetered(operator, split, task) };
    let mut batches = open_unmetered(operator, split, &Task { consumer: Some(number), ..task.clone() })?;
    if matches!(operator.kind, Kind::Scan(_) | Kind::Range) {
        let meter = task.meter.clone();
        batches = batches.inspect_ok(move |batch| meter.input_rows.add(batch.num_rows())).boxed();
    }
    Ok(task.meter.clone().watch(batches, number, task.consumer))
}

fn open_unmetered(operator: &Operator, split: &Split, task: &Task) -> Result<Batches> {
    let schema = operator.schema.0.clone();
    Ok(match (&operator.kind, operator.inputs.as_slice(), split) {
        (Kind::Scan(scan), [], Split::Files(files)) => streams::yielding(read::scan(scan, schema, files, task)),
        (&Kind::FileFrames(form), [], Split::Files(files)) => streams::yielding(read::frames(form, files, task)),
        (Kind::Range, [], &Split::Range { start, step, count }) => {
            streams::yielding(streams::range(schema, start, step, count))
        }
        (Kind::Rows, [], Split::Rows(encoded)) => {
            let batches = encoded.iter().map(|stream| ipc::decode(stream.0.clone())).collect::<Result<Vec<_>>>()?;
            stream::iter(batches).flat_map(stream::iter).map(move |batch| relabel(&schema, batch)).boxed()
        }
        (&Kind::ShuffleRead { shuffle }, [], Split::Blocks(blocks)) => {
            streams::yielding(coalesce(task.shuffles.read(shuffle, blocks, task.meter.clone())))
        }
        (Kind::Filter { predicate, columns }, [input], _) => {
            let (predicates, columns) = (predicate.bind(task.partition)?, columns.clone());
            coalesce(map(open(input, split, task)?, move |batch| filter(batch, &predicates, &columns, &schema)))
        }
        (Kind::Project(exprs), [input], _) => {
            let exprs = exprs.bind(task.partition)?;
            map(open(input, split, task)?, move |batch| assemble(&schema, evaluate(&exprs, &batch)?, batch.num_rows()))
        }
        (Kind::Aggregate(aggregation), [input], _) => {
            execute(&aggregation.over(as_plan(input, split, task)?, task.partition)?, schema, task)?
        }
        (Kind::Expand(lists), [input], _) => {
            let lists = lists.iter().map(|exprs| exprs.bind(task.partition)).collect::<Result<Vec<_>>>()?;
            let copies = move |batch: RecordBatch| {
                let copy = |exprs: &Vec<_>| assemble(&schema, evaluate(exprs, &batch)?, batch.num_rows());
                stream::iter(lists.iter().map(copy).collect::<Vec<_>>())
            };
            open(input, split, task)?.map_ok(copies).try_flatten().boxed()
        }
        (Kind::Window(window), [input], _) => coalesce(window::open(window, open(input, split, task)?, schema, task)?),
        (Kind::Join(join), [build, probe], _) => join::open(join, [build, probe], schema, split, task)?,
        (Kind::Sort { order, fetch: None }, [input], _) => sort::open(order, open(input, split, task)?, task)?,
        (Kind::Sort { order, fetch }, [input], _) => {
            let ordering = order.ordering(&order.keys.bind(task.partition)?);
            let ordering = ordering.ok_or_else(|| internal_datafusion_err!("a sort has no keys"))?;
            execute(&SortExec::new(ordering, as_plan(input, split, task)?).with_fetch(*fetch), schema, task)?
        }
        (&Kind::Limit { skip, fetch }, [input], _) => {
            execute(&GlobalLimitExec::new(as_plan(input, split, task)?, skip, fetch), schema, task)?
        }
        (&Kind::Generate { collection, how }, [input], _) => {
            generate::open(open(input, split, task)?, collection, how, schema)
        }
        (&Kind::Resample { mean, seed }, [input], _) => {
            resample::open(open(input, split, task)?, mean, seed, task.partition)
        }
        (&Kind::EveryNth { stride }, [input], _) => coalesce(streams::every_nth(open(input, split, task)?, stride)),
        (Kind::Concat, inputs, Split::Pieces(pieces)) => {
            // Each is opened in its turn, so that only one at a time has a share of the memory.
            let piece = |(input, partition, split): &(usize, u32, Split)| {
                let input = inputs.get(*input).ok_or_else(|| internal_datafusion_err!("a split names no input"))?;
                Ok((input.clone(), split.clone(), Task { partition: *partition, ..task.clone() }))
            };
            let pieces = stream::iter(pieces.iter().map(piece).collect::<Result<Vec<_>>>()?);
            pieces.map(|(input, split, task)| open(&input, &split, &task)).try_flatten().boxed()
        }
        (Kind::Python(call), [input], _) => python::open(call, open(input, split, task)?, &input.schema, schema, task)?,
        (Kind::Write(job), [input], _) => write::open(job.as_deref(), open(input, split, task)?, schema, task),
        (Kind::Address, [input], _) => frames::address(open(input, split, task)?),
        (kind @ (Kind::Zip | Kind::Cartesian), [left, right], Split::Pair(pair)) => {
            let combine = if matches!(kind, Kind::Zip) { frames::zip } else { frames::cartesian };
            combine(open(left, &pair[0], task)?, open(right, &pair[1], task)?)
        }
        _ => return internal_err!("a task's split does not fit its plan"),
    })
}

/// `operator`'s output, as the input of a DataFusion operator.
fn as_plan(operator: &Operator, split: &Split, task: &Task) -> Result<Arc<dyn ExecutionPlan>> {
    streams::as_plan(operator.schema.0.clone(), open(operator, split, task)?)
}

fn execute(plan: &dyn ExecutionPlan, schema: SchemaRef, task: &Task) -> Result<Batches> {
    let batches = plan.execute(0, task.context.clone())?.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
    plan.metrics().into_iter().for_each(|metrics| task.meter.adopt(metrics));
    Ok(map(batches.boxed(), move |batch| relabel(&schema, batch)))
}

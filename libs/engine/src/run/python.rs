//! Turns batches into a Python worker's messages, and its answers back into batches.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::exec_err;
use datafusion::error::Result;
use ferro_functions::StructField;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use parking_lot::Mutex;

use super::{Batches, Task, map};
use crate::batch::{assemble, positional, types};
use crate::frames::{self, Frames};
use crate::ipc::{self, Compression};
use crate::plan::{Format, Python, evaluate};
use crate::wire;

pub(super) fn open(python: &Python, input: Batches, from: &SchemaRef, to: SchemaRef, task: &Task) -> Result<Batches> {
    let Some(arguments) = &python.arguments else { return exchange(python, input, from, to, task) };
    let (exprs, sent) = (arguments.bind(task.partition)?, positional(arguments.types()?));
    let returned = positional(types(&to).skip(from.fields().len()));
    // The input rows whose answers have not come back yet.
    let waiting = Arc::new(Mutex::new(VecDeque::new()));
    let (queue, schema) = (waiting.clone(), sent.clone());
    let arguments = map(input, move |batch| {
        queue.lock().extend((batch.num_rows() > 0).then(|| batch.clone()));
        assemble(&schema, evaluate(&exprs, &batch)?, batch.num_rows())
    });
    let answers = exchange(python, arguments, &sent, returned, task)?.map_ok(Some).chain(stream::iter([Ok(None)]));
    let rejoined = answers.map(move |answer| match answer? {
        Some(answer) => rejoin(&mut waiting.lock(), &answer, &to),
        None if waiting.lock().is_empty() => Ok(Vec::new()),
        None => exec_err!("A Python function returned fewer rows than it was given."),
    });
    Ok(rejoined.map_ok(|batches| stream::iter(batches).map(Ok)).try_flatten().boxed())
}

/// Appends `answer`'s columns to as many of the waiting rows.
fn rejoin(waiting: &mut VecDeque<RecordBatch>, answer: &RecordBatch, schema: &SchemaRef) -> Result<Vec<RecordBatch>> {
    let (mut joined, mut done) = (Vec::new(), 0);
    while done < answer.num_rows() {
        let Some(input) = waiting.pop_front() else {
            return exec_err!("A Python function returned more rows than it was given.");
        };
        let rows = input.num_rows().min(answer.num_rows() - done);
        joined.push(assemble(
            schema,
            [input.slice(0, rows).columns(), answer.slice(done, rows).columns()].concat(),
            rows,
        )?);
        if rows < input.num_rows() {
            waiting.push_front(input.slice(rows, input.num_rows() - rows));
        }
        done += rows;
    }
    Ok(joined)
}

fn exchange(python: &Python, input: Batches, from: &SchemaRef, to: SchemaRef, task: &Task) -> Result<Batches> {
    let columns = |schema: &SchemaRef| schema.fields().iter().map(|field| StructField::from_arrow(field)).try_collect();
    let messages: Frames = match python.input {
        Format::Frames => frames::unbatch(input),
        Format::Arrow => {
            let columns: Vec<_> = columns(from)?;
            let rows = input.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
            rows.map(move |batch| ipc::encode(&wire::to_client(&batch?, &columns)?, Compression::None)).boxed()
        }
    };
    let answers = task.workers.run(python, task.partition, messages);
    Ok(match python.output {
        Format::Frames => frames::batch(answers),
        Format::Arrow => {
            let columns: Vec<_> = columns(&to)?;
            let batches = answers.map(|bytes| ipc::decode(bytes?).map(|batches| stream::iter(batches).map(Ok)));
            map(batches.try_flatten().boxed(), move |batch| Ok(wire::from_client(&batch, &columns)?))
        }
    })
}

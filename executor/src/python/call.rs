//! One run of a Python function on a worker.
//!
//! A message is a tag, a big-endian 32-bit length and the bytes. Each side ends its data with `END`.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::error::{DataFusionError, Result};
use ferro_engine::frames::Frames;
use ferro_engine::plan::{Blob, Python};
use ferro_engine::run::Workers;
use ferro_functions::{ErrorKind, SparkError};
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;

use super::pool::{Process, Worker};
use super::{Pool, questions};
use crate::running::RunningTask;

const CALL: u8 = b'C';
const PAYLOAD: u8 = b'P';
const DATA: u8 = b'D';
const ACCUMULATORS: u8 = b'A';
const QUESTION: u8 = b'Q';
const ANSWER: u8 = b'R';
const EXCEPTION: u8 = b'X';
const END: u8 = b'E';

type Reader = BufReader<OwnedReadHalf>;
type Writer = BufWriter<OwnedWriteHalf>;

/// Runs the Python operators of one task.
#[derive(Clone)]
pub(crate) struct TaskWorkers {
    pub pool: Arc<Pool>,
    pub scope: String,
    /// What `TaskContext` tells.
    pub context: Value,
    pub running: Arc<RunningTask>,
}

enum Event {
    Data(Bytes),
    Accumulators(Bytes),
    Question(Bytes),
    AllRead(Reader),
    /// Without the writer if the worker stopped listening, in which case the reading side says why.
    AllWritten(Option<Writer>),
}

/// Dropped before both sides have ended, it kills the worker.
struct Call {
    events: BoxStream<'static, Result<Event>>,
    answers: mpsc::UnboundedSender<Bytes>,
    stop_writing: CancellationToken,
    reader: Option<Reader>,
    writer: Option<Writer>,
    process: Process,
    task: TaskWorkers,
}

impl Workers for TaskWorkers {
    fn run(&self, python: &Python, partition: u32, input: Frames) -> Frames {
        let started =
            self.clone().start(python.spec.clone(), python.payloads.clone(), python.barrier, partition, input);
        started.map_ok(|call| stream::try_unfold(call, Call::next)).try_flatten_stream().boxed()
    }
}

impl TaskWorkers {
    async fn start(
        self,
        spec: String,
        payloads: Vec<Blob>,
        barrier: bool,
        partition: u32,
        input: Frames,
    ) -> Result<Call> {
        let spec: Value = serde_json::from_str(&spec).map_err(SparkError::internal)?;
        let taken = self.pool.take(&self.scope, spec["module"].as_str().unwrap_or_default()).await;
        let Worker { reader, writer, process } = taken.map_err(|error| {
            SparkError::new(ErrorKind::Runtime, "PYTHON_WORKER_UNAVAILABLE", format!("An executor {error}."))
        })?;
        let shared = self.pool.shared.join(&self.scope).to_string_lossy().into_owned();
        let call = json!({"spec": spec, "partition": partition, "payloads": payloads.len(), "task": self.context, "shared": shared, "barrier": barrier});
        let opening = std::iter::once((CALL, call.to_string().into()))
            .chain(payloads.into_iter().map(|Blob(bytes)| (PAYLOAD, bytes)));
        let stop_writing = CancellationToken::new();
        let (answers, to_write) = mpsc::unbounded_channel();
        let writing = write_all(writer, opening.collect(), input, to_write, stop_writing.clone()).into_stream();
        let events = stream::select(stream::try_unfold(Some(reader), read_event), writing).boxed();
        Ok(Call { events, answers, stop_writing, reader: None, writer: None, process, task: self })
    }
}

impl Call {
    async fn next(mut self) -> Result<Option<(Bytes, Self)>> {
        while let Some(event) = self.events.try_next().await? {
            match event {
                Event::Data(bytes) => return Ok(Some((bytes, self))),
                Event::Accumulators(updates) => self.task.running.accumulators.lock().push(updates),
                // No input is written meanwhile, so the worker has little to set aside before the answer.
                Event::Question(question) => {
                    drop(self.answers.send(questions::relay(&question, &self.task.running).await?))
                }
                Event::AllWritten(writer) => self.writer = writer,
                Event::AllRead(reader) => {
                    // A function such as `take`'s ends before its input does.
                    self.stop_writing.cancel();
                    self.reader = Some(reader);
                }
            }
        }
        if let Some((reader, writer)) = self.reader.zip(self.writer) {
            self.task.pool.give_back(Worker { reader, writer, process: self.process });
        }
        Ok(None)
    }
}

async fn write_all(
    mut writer: Writer,
    opening: Vec<(u8, Bytes)>,
    input: Frames,
    answers: mpsc::UnboundedReceiver<Bytes>,
    stop: CancellationToken,
) -> Result<Event> {
    let opening = stream::iter(opening).map(Ok);
    let data = input.map_ok(|bytes| (DATA, bytes)).take_until(stop.clone().cancelled_owned());
    let data = opening.chain(data).chain(stream::iter([Ok::<_, DataFusionError>((END, Bytes::new()))]));
    let answers = UnboundedReceiverStream::new(answers).map(|bytes| Ok((ANSWER, bytes)));
    let mut messages = std::pin::pin!(stream::select(data, answers.take_until(stop.cancelled_owned())));
    loop {
        let next = match futures::poll!(messages.next()) {
            std::task::Poll::Ready(next) => next,
            // The worker should not wait for what has been buffered while the input has nothing more.
            std::task::Poll::Pending if writer.flush().await.is_err() => return Ok(Event::AllWritten(None)),
            std::task::Poll::Pending => messages.next().await,
        };
        let Some((tag, bytes)) = next.transpose()? else {
            return Ok(Event::AllWritten(writer.flush().await.is_ok().then_some(writer)));
        };
        let length = u32::try_from(bytes.len()).map_err(|_| SparkError::internal("A batch is larger than 4 GiB."))?;
        let [a, b, c, d] = length.to_be_bytes();
        if writer.write_all(&[tag, a, b, c, d]).await.is_err() || writer.write_all(&bytes).await.is_err() {
            return Ok(Event::AllWritten(None));
        }
    }
}

async fn read_event(reader: Option<Reader>) -> Result<Option<(Event, Option<Reader>)>> {
    let Some(mut reader) = reader else { return Ok(None) };
    let crashed = |_| {
        let message = "Python worker exited unexpectedly (crashed). It may have been killed for using too much memory.";
        SparkError::new(ErrorKind::Spark, "PYTHON_WORKER_CRASHED", message)
    };
    Ok(Some(match read_message(&mut reader).await.map_err(crashed)? {
        (DATA, bytes) => (Event::Data(bytes), Some(reader)),
        (ACCUMULATORS, bytes) => (Event::Accumulators(bytes), Some(reader)),
        (QUESTION, bytes) => (Event::Question(bytes), Some(reader)),
        (END, _) => (Event::AllRead(reader), None),
        (EXCEPTION, traceback) => {
            return Err(
                SparkError::new(ErrorKind::Python, "PYTHON_EXCEPTION", String::from_utf8_lossy(&traceback)).into()
            );
        }
        (tag, _) => return Err(SparkError::internal(format!("A Python worker sent a message of kind {tag}.")).into()),
    }))
}

async fn read_message(reader: &mut Reader) -> io::Result<(u8, Bytes)> {
    let (tag, length) = (reader.read_u8().await?, reader.read_u32().await?);
    let mut bytes = vec![0; length as usize];
    reader.read_exact(&mut bytes).await?;
    Ok((tag, bytes.into()))
}

//! What the executor and a running task share.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use ferro_engine::run::{Driver, Meter};
use ferro_protocol::from_executor::Message;
use ferro_protocol::question::Topic;
use ferro_protocol::{Answer, FromExecutor, Question, ResultPart};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};
use tokio_util::sync::CancellationToken;

/// The way to the driver.
#[derive(Clone)]
pub(crate) struct Outgoing(pub UnboundedSender<FromExecutor>);

impl Outgoing {
    /// If the driver has gone, the end of the incoming stream says so.
    pub fn send(&self, message: Message) {
        let _ = self.0.send(FromExecutor { message: Some(message) });
    }
}

/// How many parts of a task's result may be on their way to the driver.
const PARTS_IN_FLIGHT: usize = 2;

pub(crate) struct RunningTask {
    id: u64,
    outgoing: Outgoing,
    pub killed: CancellationToken,
    /// There once the plan is decoded.
    pub meter: OnceLock<Arc<Meter>>,
    /// Pickled by Python workers.
    pub accumulators: Mutex<Vec<Bytes>>,
    /// A task may have several Python workers, but only one question at a time.
    turn: tokio::sync::Mutex<()>,
    asker: Mutex<Option<oneshot::Sender<Answer>>>,
    parts_in_flight: Semaphore,
}

impl RunningTask {
    pub fn new(id: u64, outgoing: Outgoing) -> Self {
        let (killed, meter, accumulators, turn, asker) = Default::default();
        Self {
            id,
            outgoing,
            killed,
            meter,
            accumulators,
            turn,
            asker,
            parts_in_flight: Semaphore::new(PARTS_IN_FLIGHT),
        }
    }

    pub async fn ask(&self, topic: Topic, message: String) -> Result<Answer, oneshot::error::RecvError> {
        let (_turn, (asker, answer)) = (self.turn.lock().await, oneshot::channel());
        *self.asker.lock() = Some(asker);
        self.outgoing.send(Message::Question(Question { task: self.id, topic: topic.into(), message }));
        answer.await
    }

    pub fn answer(&self, answer: Answer) {
        self.asker.lock().take().into_iter().for_each(|asker| drop(asker.send(answer.clone())));
    }

    /// Waits for the driver to keep up, so that a large result is never whole on the executor.
    pub async fn send_part(&self, batches: Vec<Bytes>) {
        self.parts_in_flight.acquire().await.into_iter().for_each(SemaphorePermit::forget);
        self.outgoing.send(Message::ResultPart(ResultPart { task: self.id, batches }));
    }

    pub fn note_part_taken(&self) {
        self.parts_in_flight.add_permits(1);
    }

    pub fn records_read(&self) -> u64 {
        self.meter.get().map_or(0, |meter| meter.input_rows.get() + meter.shuffle_rows.get())
    }
}

impl Driver for RunningTask {
    fn open_upload(&self, path: String) -> BoxFuture<'_, Result<String, String>> {
        Box::pin(async {
            let mut answer = self.ask(Topic::Upload, path).await.map_err(|error| error.to_string())?;
            answer.values.pop().ok_or_else(|| answer.refusal.unwrap_or_default())
        })
    }
}

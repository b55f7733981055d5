//! What the executor and a running task share.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use ferro_engine::run::{Driver, Meter};
use ferro_protocol::from_executor::Message;
use ferro_protocol::question::Topic;
use ferro_protocol::{Answer, FromExecutor, Question};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;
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

#[derive(Debug, thiserror::Error)]
#[error("another attempt of the task has the right to commit")]
pub(crate) struct NotTheCommitter;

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
}

impl RunningTask {
    pub fn new(id: u64, outgoing: Outgoing) -> Self {
        let (killed, meter, accumulators, turn, asker) = Default::default();
        Self { id, outgoing, killed, meter, accumulators, turn, asker }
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

//! An operation's responses, kept so that a client whose connection breaks can go on where it was.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ferro_functions::{ErrorKind, SparkError};
use ferro_sql::proto::ExecutePlanResponse;
use futures::{StreamExt, stream};
use prost::Message;
use tokio::sync::watch;
use tonic::Status;

use super::Responses;
use super::error::status;

/// The query waits while this many responses are unsent.
const QUEUED_RESPONSES: usize = 4;
/// More than a connection has in flight. Clients release what they have got, so this much is seldom kept.
const KEPT_BYTES: usize = 64 << 20;

/// Cheap to clone.
#[derive(Clone, Default)]
pub(super) struct Outbox(Arc<watch::Sender<State>>);

#[derive(Default)]
struct State {
    unsent: VecDeque<ExecutePlanResponse>,
    /// Sent, but perhaps not received.
    kept: VecDeque<ExecutePlanResponse>,
    kept_bytes: usize,
    /// The id of the response before those that are kept.
    last_dropped: Option<String>,
    /// How the operation ended, which comes after every response.
    end: Option<Result<(), Status>>,
    /// Counts up. Only the latest reader gets anything.
    reader: u64,
    is_attached: bool,
    is_released: bool,
}

impl Outbox {
    pub async fn push(&self, response: ExecutePlanResponse) {
        self.until(|state| state.unsent.len() < QUEUED_RESPONSES).await;
        self.0.send_modify(|state| state.unsent.push_back(response));
    }

    pub fn end(&self, outcome: Result<(), Status>) {
        self.0.send_modify(|state| state.end = Some(outcome));
    }

    pub fn has_ended(&self) -> bool {
        self.0.borrow().end.is_some()
    }

    pub fn is_released(&self) -> bool {
        self.0.borrow().is_released
    }

    /// The responses after the one with this id, or all of them. Any earlier stream ends.
    pub fn attach(&self, after: Option<&str>) -> Result<Responses, Status> {
        let mut reader = None;
        self.0.send_modify(|state| reader = state.rewind(after));
        let reader = Reader { outbox: self.clone(), number: reader.ok_or_else(position_is_gone)? };
        let responses = stream::unfold(Some(reader), |reader| async move {
            let next = reader.as_ref()?.next().await?;
            let reader = reader.filter(|_| next.is_ok());
            Some((next, reader))
        });
        Ok(responses.boxed())
    }

    /// The client has the responses up to the one with this id. Without one, it wants no more.
    pub fn release(&self, until: Option<&str>) {
        self.0.send_modify(|state| match until {
            Some(id) => (0..state.kept_until(id).unwrap_or(0)).for_each(|_| state.drop_oldest()),
            None => state.is_released = true,
        });
    }

    /// Returns when the client has released the operation, or has been away for `patience`.
    pub async fn unwanted(&self, patience: Duration) {
        loop {
            self.until(|state| state.is_released || !state.is_attached).await;
            let back = tokio::time::timeout(patience, self.until(|state| state.is_released || state.is_attached));
            if back.await.is_err() || self.is_released() {
                return;
            }
        }
    }

    async fn until(&self, condition: impl FnMut(&State) -> bool) {
        // This holds the sender, so the wait cannot fail.
        let _ = self.0.subscribe().wait_for(condition).await;
    }
}

impl State {
    /// How many kept responses there are up to and including this one.
    fn kept_until(&self, id: &str) -> Option<usize> {
        self.kept.iter().position(|response| response.response_id == id).map(|index| index + 1)
    }

    fn drop_oldest(&mut self) {
        if let Some(oldest) = self.kept.pop_front() {
            self.kept_bytes -= oldest.encoded_len();
            self.last_dropped = Some(oldest.response_id);
        }
    }

    /// Returns the new reader's number, unless what follows `after` is gone.
    fn rewind(&mut self, after: Option<&str>) -> Option<u64> {
        let received = if after == self.last_dropped.as_deref() { 0 } else { self.kept_until(after?)? };
        for response in self.kept.drain(received..).rev() {
            self.kept_bytes -= response.encoded_len();
            self.unsent.push_front(response);
        }
        (self.reader, self.is_attached) = (self.reader + 1, true);
        Some(self.reader)
    }

    fn take_next(&mut self) -> Option<Result<ExecutePlanResponse, Status>> {
        let Some(response) = self.unsent.pop_front() else { return self.end.clone()?.err().map(Err) };
        while self.kept_bytes > KEPT_BYTES {
            self.drop_oldest();
        }
        self.kept_bytes += response.encoded_len();
        self.kept.push_back(response.clone());
        Some(Ok(response))
    }
}

struct Reader {
    outbox: Outbox,
    number: u64,
}

impl Reader {
    async fn next(&self) -> Option<Result<ExecutePlanResponse, Status>> {
        let is_ready = |state: &State| state.reader != self.number || !state.unsent.is_empty() || state.end.is_some();
        self.outbox.until(is_ready).await;
        let mut next = None;
        self.outbox.0.send_modify(|state| next = if state.reader == self.number { state.take_next() } else { None });
        next
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.outbox.0.send_modify(|state| state.is_attached &= state.reader != self.number);
    }
}

fn position_is_gone() -> Status {
    let message = "The responses that the client has missed are no longer kept. Run the query again.";
    status(SparkError::new(ErrorKind::Spark, "INVALID_CURSOR.POSITION_NOT_AVAILABLE", message))
}

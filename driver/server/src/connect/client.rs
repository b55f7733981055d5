//! One client's session, and the operations that it has running.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ferro_functions::{ErrorKind, SparkError};
use ferro_sql::proto::interrupt_request::Interrupt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use uuid::Uuid;

use super::error::status;
use super::outbox::Outbox;
use crate::Session;

const REMEMBERED_OPERATIONS: usize = 100;
const KEPT_ERRORS: usize = 20;

pub(super) struct Client {
    pub id: String,
    /// Changes when a session is made anew, which tells the client that its views and settings are gone.
    pub server_side_id: String,
    pub session: Session,
    last_used: Mutex<Instant>,
    operations: Mutex<HashMap<String, Handle>>,
    /// The latest operations that were ended because their client stayed away.
    abandoned: Mutex<VecDeque<String>>,
    /// The latest errors, by id.
    errors: Mutex<VecDeque<(String, SparkError)>>,
}

struct Handle {
    tags: Vec<String>,
    interrupted: CancellationToken,
    outbox: Outbox,
}

/// An operation can be interrupted and reattached to for as long as this lives.
pub(super) struct Operation {
    pub client: Arc<Client>,
    pub id: String,
    pub interrupted: CancellationToken,
    pub outbox: Outbox,
}

impl Client {
    pub fn new(id: &str, session: Session) -> Self {
        let (operations, abandoned, errors) = Default::default();
        let (id, server_side_id) = (id.to_owned(), Uuid::new_v4().to_string());
        Self { id, server_side_id, session, last_used: Mutex::new(Instant::now()), operations, abandoned, errors }
    }

    pub fn unused_for(&self) -> Duration {
        self.last_used.lock().elapsed()
    }

    pub fn end_operations(&self) {
        self.interrupt(None);
        self.operations.lock().values().for_each(|operation| operation.outbox.release(None));
    }

    pub fn touch(&self) {
        *self.last_used.lock() = Instant::now();
    }

    pub fn begin(self: Arc<Self>, id: Option<String>, tags: Vec<String>) -> Result<Operation, Status> {
        let (id, interrupted, outbox) =
            (id.unwrap_or_else(|| Uuid::new_v4().to_string()), CancellationToken::new(), Outbox::default());
        match self.operations.lock().entry(id.clone()) {
            Entry::Occupied(_) => return Err(invalid_operation(&id, "OPERATION_ALREADY_EXISTS", "exists already")),
            Entry::Vacant(entry) => {
                entry.insert(Handle { tags, interrupted: interrupted.clone(), outbox: outbox.clone() })
            }
        };
        Ok(Operation { client: self, id, interrupted, outbox })
    }

    /// Told that an operation is not found, a client that has received nothing yet sends its plan again.
    pub fn outbox(&self, id: &str) -> Result<Outbox, Status> {
        match self.operations.lock().get(id) {
            Some(operation) => Ok(operation.outbox.clone()),
            None if self.abandoned.lock().iter().any(|abandoned| abandoned == id) => {
                Err(invalid_operation(id, "OPERATION_ABANDONED", "was ended, because its client stayed away"))
            }
            None => Err(invalid_operation(id, "OPERATION_NOT_FOUND", "is not known")),
        }
    }

    /// Returns the id under which the client can fetch the error.
    pub fn keep_error(&self, error: SparkError) -> String {
        let (id, mut errors) = (Uuid::new_v4().to_string(), self.errors.lock());
        errors.truncate(KEPT_ERRORS - 1);
        errors.push_front((id.clone(), error));
        id
    }

    pub fn error(&self, id: &str) -> Option<SparkError> {
        self.errors.lock().iter().find(|(known, _)| known == id).map(|(_, error)| error.clone())
    }

    /// Interrupts the chosen operations, or all of them, and returns their ids.
    pub fn interrupt(&self, which: Option<&Interrupt>) -> Vec<String> {
        let operations = self.operations.lock();
        let chosen = operations.iter().filter(|(id, operation)| match which {
            Some(Interrupt::OperationId(wanted)) => wanted == *id,
            Some(Interrupt::OperationTag(wanted)) => operation.tags.contains(wanted),
            None => true,
        });
        let running = chosen.filter(|(_, operation)| !operation.outbox.has_ended());
        running.inspect(|(_, operation)| operation.interrupted.cancel()).map(|(id, _)| id.clone()).collect()
    }
}

fn invalid_operation(id: &str, condition: &str, what: &str) -> Status {
    status(SparkError::new(
        ErrorKind::Spark,
        format!("INVALID_HANDLE.{condition}"),
        format!("The operation {id} {what}."),
    ))
}

impl Drop for Operation {
    fn drop(&mut self) {
        if !self.outbox.is_released() {
            let mut abandoned = self.client.abandoned.lock();
            abandoned.truncate(REMEMBERED_OPERATIONS - 1);
            abandoned.push_front(self.id.clone());
        }
        self.client.operations.lock().remove(&self.id);
        self.client.touch();
    }
}

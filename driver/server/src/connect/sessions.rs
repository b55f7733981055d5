//! Each client's session, and the operations that it has running.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use ferro_functions::SparkError;
use ferro_sql::proto::UserContext;
use ferro_sql::proto::interrupt_request::Interrupt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use uuid::Uuid;

use crate::{Clients, Driver, Session};

const KEPT_ERRORS: usize = 20;

pub(super) struct Sessions {
    driver: Driver,
    kind: Clients,
    /// By user and session id.
    clients: Mutex<HashMap<(String, String), Arc<Client>>>,
}

pub(super) struct Client {
    pub id: String,
    /// Changes when a session is made anew, which tells the client that its views and settings are gone.
    pub server_side_id: String,
    pub session: Session,
    /// By operation id: its tags, and how to interrupt it.
    operations: Mutex<HashMap<String, (Vec<String>, CancellationToken)>>,
    /// The latest errors that were too long for their status, by id.
    errors: Mutex<VecDeque<(String, SparkError)>>,
}

/// An operation can be interrupted for as long as this lives.
pub(super) struct Operation {
    pub client: Arc<Client>,
    pub id: String,
    pub interrupted: CancellationToken,
}

impl Sessions {
    pub fn new(driver: Driver, kind: Clients) -> Self {
        Self { driver, kind, clients: Mutex::default() }
    }

    /// A session starts with its first request.
    pub fn get(&self, user: Option<&UserContext>, id: &str) -> Result<Arc<Client>, Status> {
        Uuid::try_parse(id).map_err(|_| Status::invalid_argument("A session's id must be a UUID."))?;
        let start = || {
            let (server_side_id, session) = (Uuid::new_v4().to_string(), self.driver.session(self.kind));
            Arc::new(Client {
                id: id.to_owned(),
                server_side_id,
                session,
                operations: Mutex::default(),
                errors: Mutex::default(),
            })
        };
        Ok(self.clients.lock().entry(key(user, id)).or_insert_with(start).clone())
    }

    pub fn release(&self, user: Option<&UserContext>, id: &str) {
        let released = self.clients.lock().remove(&key(user, id));
        if let Some(client) = released {
            client.interrupt(None);
        }
    }
}

fn key(user: Option<&UserContext>, id: &str) -> (String, String) {
    (user.map(|user| user.user_id.clone()).unwrap_or_default(), id.to_owned())
}

impl Client {
    pub fn begin(self: Arc<Self>, id: Option<String>, tags: Vec<String>) -> Operation {
        let (id, interrupted) = (id.unwrap_or_else(|| Uuid::new_v4().to_string()), CancellationToken::new());
        self.operations.lock().insert(id.clone(), (tags, interrupted.clone()));
        Operation { client: self, id, interrupted }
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
        let chosen = operations.iter().filter(|(id, (tags, _))| match which {
            Some(Interrupt::OperationId(wanted)) => wanted == *id,
            Some(Interrupt::OperationTag(wanted)) => tags.contains(wanted),
            None => true,
        });
        chosen.inspect(|(_, (_, interrupted))| interrupted.cancel()).map(|(id, _)| id.clone()).collect()
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        self.client.operations.lock().remove(&self.id);
    }
}

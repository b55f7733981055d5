//! Each client's session, and the operations that it has running.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ferro_conf::Conf;
use ferro_conf::settings::connect::{MAINTENANCE_INTERVAL, SESSION_TIMEOUT};
use ferro_functions::{ErrorKind, SparkError};
use ferro_sql::proto::UserContext;
use ferro_sql::proto::interrupt_request::Interrupt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use uuid::Uuid;

use super::error::status;
use super::outbox::Outbox;
use crate::{Clients, Driver, Session};

const REMEMBERED_OPERATIONS: usize = 100;
const KEPT_ERRORS: usize = 20;
const REMEMBERED_EXPIRIES: usize = 1000;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct Sessions {
    driver: Driver,
    kind: Clients,
    table: Mutex<Table>,
}

/// The user, and the session's id.
type Key = (String, String);

#[derive(Default)]
struct Table {
    live: HashMap<Key, Arc<Client>>,
    /// The latest first.
    expired: VecDeque<Key>,
}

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

impl Sessions {
    pub fn new(driver: Driver, kind: Clients) -> Self {
        Self { driver, kind, table: Mutex::default() }
    }

    /// A session starts with its first request. `observed` is the server's id for it, if the client has seen one.
    pub fn get(&self, user: Option<&UserContext>, id: &str, observed: Option<&str>) -> Result<Arc<Client>, Status> {
        Uuid::try_parse(id).map_err(|_| Status::invalid_argument("A session's id must be a UUID."))?;
        let (key, mut table) = (key(user, id), self.table.lock());
        let live = table.live.get(&key).map(|client| client.server_side_id.as_str());
        let invalid = |condition, why| {
            let message = format!("The handle {id} is invalid. {why} Its views and settings are gone; start another.");
            status(SparkError::new(ErrorKind::Spark, condition, message))
        };
        if live.is_none() && table.expired.contains(&key) {
            let why = format!("Session was closed, after being idle for longer than {}.", SESSION_TIMEOUT.key());
            return Err(invalid("INVALID_HANDLE.SESSION_CLOSED", why));
        }
        if self.kind == Clients::Many && observed.is_some_and(|seen| !seen.is_empty() && Some(seen) != live) {
            let why = "The session has ended, or the server has restarted.".to_owned();
            return Err(invalid("INVALID_HANDLE.SESSION_CHANGED", why));
        }
        let client = table.live.entry(key).or_insert_with(|| {
            Arc::new(Client {
                id: id.to_owned(),
                server_side_id: Uuid::new_v4().to_string(),
                session: self.driver.session(self.kind),
                last_used: Mutex::new(Instant::now()),
                operations: Mutex::default(),
                errors: Mutex::default(),
                abandoned: Mutex::default(),
            })
        });
        client.touch();
        Ok(client.clone())
    }

    pub fn existing(&self, user: Option<&UserContext>, id: &str) -> Option<Arc<Client>> {
        self.table.lock().live.get(&key(user, id)).cloned()
    }

    pub fn release(&self, user: Option<&UserContext>, id: &str) {
        let released = self.table.lock().live.remove(&key(user, id));
        if let Some(client) = released {
            client.interrupt(None);
            client.operations.lock().values().for_each(|operation| operation.outbox.release(None));
        }
    }

    /// Never ends. A program's own sessions last as long as it does.
    pub async fn expire_idle(&self, conf: &Conf) {
        while let (Clients::Many, Some(timeout)) = (self.kind, conf.get(&SESSION_TIMEOUT).0) {
            tokio::time::sleep(conf.get(&MAINTENANCE_INTERVAL).max(SHORTEST_INTERVAL)).await;
            // Dropping a session frees its caches and files, which need not hold up the others.
            for client in self.take_idle(timeout) {
                tracing::info!("the session {} has expired", client.id);
            }
        }
        std::future::pending().await
    }

    fn take_idle(&self, timeout: Duration) -> Vec<Arc<Client>> {
        let mut table = self.table.lock();
        // Whatever works for a client holds on to it.
        let is_idle =
            |client: &Arc<Client>| Arc::strong_count(client) == 1 && client.last_used.lock().elapsed() > timeout;
        let (keys, clients): (Vec<_>, _) = table.live.extract_if(|_, client| is_idle(client)).unzip();
        keys.into_iter().for_each(|key| table.expired.push_front(key));
        table.expired.truncate(REMEMBERED_EXPIRIES);
        clients
    }
}

fn key(user: Option<&UserContext>, id: &str) -> Key {
    (user.map(|user| user.user_id.clone()).unwrap_or_default(), id.to_owned())
}

impl Client {
    fn touch(&self) {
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

//! The sessions of a server, from their first request until they are released or expire.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use ferro_conf::Conf;
use ferro_conf::settings::connect::{MAINTENANCE_INTERVAL, MAX_SESSIONS, SESSION_TIMEOUT};
use ferro_functions::{ErrorKind, SparkError};
use ferro_sql::proto::UserContext;
use parking_lot::Mutex;
use tonic::Status;
use uuid::Uuid;

use super::client::Client;
use super::error::status;
use crate::{Clients, Driver};

const REMEMBERED_EXPIRIES: usize = 1000;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct Sessions {
    driver: Driver,
    kind: Clients,
    most: usize,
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

impl Sessions {
    pub fn new(driver: Driver, kind: Clients, conf: &Conf) -> Self {
        Self { driver, kind, most: conf.get(&MAX_SESSIONS).get(), table: Mutex::default() }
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
        if self.kind == Clients::Many && live.is_none() && table.live.len() >= self.most {
            let (most, key) = (self.most, MAX_SESSIONS.key());
            let message = format!("The server has {most} sessions, the limit of {key}. Stop one, or try again later.");
            return Err(status(SparkError::new(ErrorKind::Spark, "LIMIT_EXCEEDED", message)));
        }
        let client = table.live.entry(key).or_insert_with(|| Arc::new(Client::new(id, self.driver.session(self.kind))));
        client.touch();
        Ok(client.clone())
    }

    pub fn existing(&self, user: Option<&UserContext>, id: &str) -> Option<Arc<Client>> {
        self.table.lock().live.get(&key(user, id)).cloned()
    }

    pub fn release(&self, user: Option<&UserContext>, id: &str) {
        let released = self.table.lock().live.remove(&key(user, id));
        released.inspect(|client| client.end_operations());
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
        let is_idle = |client: &Arc<Client>| Arc::strong_count(client) == 1 && client.unused_for() > timeout;
        let (keys, clients): (Vec<_>, _) = table.live.extract_if(|_, client| is_idle(client)).unzip();
        keys.into_iter().for_each(|key| table.expired.push_front(key));
        table.expired.truncate(REMEMBERED_EXPIRIES);
        clients
    }
}

fn key(user: Option<&UserContext>, id: &str) -> Key {
    (user.map(|user| user.user_id.clone()).unwrap_or_default(), id.to_owned())
}

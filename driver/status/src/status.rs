//! The driver's handle on the bus and its listeners.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use ferro_conf::settings::metrics::APP_STATUS_SOURCE;
use ferro_conf::settings::status::{EVENT_LOG_QUEUE_CAPACITY, QUEUE_CAPACITY, STATUS_QUEUE_CAPACITY};
use ferro_conf::{Conf, Setting};
use ferro_metrics::Registry;
use parking_lot::Mutex;

use crate::bus::{Bus, Queue};
use crate::event_log::{self, EventLog, Remote};
use crate::progress::ProgressBar;
use crate::redaction::Redactor;
use crate::store::{SharedStore, Store};
use crate::{Event, StatusError, Timestamp, app_status, tracker, web};

#[derive(Clone)]
pub struct Status(Arc<Inner>);

struct Inner {
    bus: Bus,
    store: SharedStore,
    status_queue: Arc<Queue>,
    event_log_queue: Arc<Queue>,
    progress_bar: ProgressBar,
    conf: Mutex<Arc<Conf>>,
    remote: Option<Arc<dyn Remote>>,
    work_has_begun: AtomicBool,
}

impl Status {
    /// `conf` holds the application's id and name.
    pub fn start(conf: &Conf, registry: &Registry) -> Result<Self, StatusError> {
        Self::start_with(conf, registry, None)
    }

    /// With a `remote`, the event log may be on S3.
    pub fn start_with(conf: &Conf, registry: &Registry, remote: Option<Arc<dyn Remote>>) -> Result<Self, StatusError> {
        Redactor::new(conf)?;
        event_log::check(conf)?;
        let conf = Arc::new(conf.clone());
        let empty = Store::new(&conf, Timestamp::now());
        let store = SharedStore::new(empty.clone());
        if conf.get(&APP_STATUS_SOURCE) {
            app_status::declare(registry, &store);
        }
        let mut bus = Bus::new(registry);
        Ok(Self(Arc::new(Inner {
            status_queue: bus.listen("appStatus", capacity(&conf, &STATUS_QUEUE_CAPACITY), store.clone())?,
            event_log_queue: bus.listen(
                "eventLog",
                capacity(&conf, &EVENT_LOG_QUEUE_CAPACITY),
                EventLog::new(empty, remote.clone()),
            )?,
            progress_bar: ProgressBar::start(&store).map_err(StatusError::Thread)?,
            bus,
            store,
            conf: Mutex::new(conf),
            remote,
            work_has_begun: AtomicBool::new(false),
        })))
    }

    /// Replaces the settings. The application's name and the event log are fixed by the first job or query.
    pub fn configure(&self, conf: &Conf) -> Result<(), StatusError> {
        Redactor::new(conf)?;
        if !self.0.work_has_begun.load(Ordering::Relaxed) {
            event_log::check(conf)?;
        }
        self.0.status_queue.set_capacity(capacity(conf, &STATUS_QUEUE_CAPACITY));
        self.0.event_log_queue.set_capacity(capacity(conf, &EVENT_LOG_QUEUE_CAPACITY));
        let conf = Arc::new(conf.clone());
        *self.0.conf.lock() = conf.clone();
        self.post(Event::Configured(conf));
        Ok(())
    }

    /// Due before the first job. It blocks while it finds out whether an event log on S3 can be written.
    pub fn settle(&self) -> Result<(), StatusError> {
        let conf = self.0.conf.lock().clone();
        match self.0.work_has_begun.load(Ordering::Relaxed) {
            true => Ok(()),
            false => event_log::check_remote(&conf, self.0.remote.as_ref()),
        }
    }

    /// Never waits for a listener.
    pub fn post(&self, event: Event) {
        if event.begins_work() {
            self.0.work_has_begun.store(true, Ordering::Relaxed);
        }
        self.0.bus.post(event);
    }

    /// Serves the UI and `extra` on the current Tokio runtime, and says where. With the UI turned off that is nowhere,
    /// though `extra` is still served unless `address` is loopback.
    pub fn serve(&self, extra: Router, address: IpAddr) -> Result<Option<SocketAddr>, StatusError> {
        let conf = self.0.conf.lock().clone();
        web::serve(&conf, self.source(), extra, address)
    }

    /// What `SparkContext.statusTracker()` reads. It covers everything that was posted before the call.
    pub async fn tracker(&self) -> serde_json::Value {
        self.source().read(|store| tracker::describe(&store)).await.unwrap_or_default()
    }

    /// Makes room for what the program is about to print.
    pub fn clear_progress_bar(&self) {
        self.0.progress_bar.clear();
    }

    /// Returns when the listeners have handled everything and the event log is complete.
    pub fn stop(&self) {
        self.0.progress_bar.stop();
        self.0.bus.stop();
    }

    fn source(&self) -> web::Source {
        web::Source { store: self.0.store.clone(), queue: self.0.status_queue.clone() }
    }
}

fn capacity(conf: &Conf, own: &Setting<Option<NonZeroUsize>>) -> usize {
    conf.get(own).unwrap_or_else(|| conf.get(&QUEUE_CAPACITY)).get()
}

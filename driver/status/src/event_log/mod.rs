//! The event log, in the format that Spark's History Server reads.

mod files;
mod output;
mod records;
mod remote;
mod sql;
mod tasks;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::{io, mem};

use ferro_conf::Conf;
use ferro_conf::settings::status::EVENT_LOG;
use serde_json::{Value, json};

use self::files::{LogFiles, is_remote};
pub use self::remote::Remote;
use crate::bus::{Listener, Posted};
use crate::store::{StageState, Store};
use crate::{Event, StatusError, Timestamp};

/// An event's class, and its other fields.
type Record = (&'static str, Value);

/// Finds out at once, rather than at the first job, whether the log can be written.
pub(crate) fn check(conf: &Conf) -> Result<(), StatusError> {
    if conf.get(&EVENT_LOG) && !is_remote(conf) { LogFiles::create(conf, None)?.discard() } else { Ok(()) }
}

/// The same for an object store. That must wait for the first job, since the program may yet give the credentials.
pub(crate) fn check_remote(conf: &Conf, remote: Option<&Arc<dyn Remote>>) -> Result<(), StatusError> {
    if conf.get(&EVENT_LOG) && is_remote(conf) { LogFiles::create(conf, remote)?.discard() } else { Ok(()) }
}

/// Until the first job or query the program may still rename the application, or turn the log on. So the log begins
/// only then, with what is known by then.
pub(crate) struct EventLog {
    /// Its own, since the UI's may be ahead or behind.
    store: Store,
    files: Option<LogFiles>,
    remote: Option<Arc<dyn Remote>>,
    line: Vec<u8>,
}

impl EventLog {
    pub fn new(mut store: Store, remote: Option<Arc<dyn Remote>>) -> Self {
        store.keeps_tasks = false;
        Self { store, files: None, remote, line: Vec::new() }
    }

    fn begin(&mut self) -> ControlFlow<()> {
        if !self.store.conf.get(&EVENT_LOG) {
            return ControlFlow::Break(());
        }
        match LogFiles::create(&self.store.conf, self.remote.as_ref()) {
            Ok(files) => self.files = Some(files),
            Err(error) => {
                tracing::error!("{error}");
                return ControlFlow::Break(());
            }
        }
        give_up_on(self.write_all(records::header(&self.store)))
    }

    fn log(&mut self, posted: &Posted) -> io::Result<()> {
        // What has ended may be forgotten at once, so its records are made first.
        let closing = records::before(&self.store, posted);
        self.store.apply(posted);
        match &posted.event {
            Event::TaskStarted(task) => tasks::start(&mut self.line, &self.store, task)?,
            Event::TaskEnded(end) => tasks::end(&mut self.line, &self.store, end, posted.time)?,
            _ => return self.write_all(closing.into_iter().chain(records::after(&self.store, posted))),
        }
        self.write_line()
    }

    fn write_all(&mut self, records: impl IntoIterator<Item = Record>) -> io::Result<()> {
        for (class, mut fields) in records {
            self.store.redactor.scrub(&mut fields);
            // The History Server knows an event by how its line starts.
            let fields = fields.to_string();
            self.line = format!("{{\"Event\":\"{class}\",{}\n", fields.strip_prefix('{').unwrap_or("}")).into_bytes();
            self.write_line()?;
        }
        Ok(())
    }

    fn write_line(&mut self) -> io::Result<()> {
        let written = self.files.as_mut().map_or(Ok(()), |files| files.write(&self.line));
        self.line.clear();
        written
    }

    /// Otherwise the History Server would show what was cut short as running for ever.
    fn end(&mut self, time: Timestamp) -> io::Result<()> {
        let (store, error) = (&self.store, || Some("The application ended.".to_owned()));
        let stages = store.stages.iter().filter(|(_, stage)| stage.state == StageState::Active);
        let stages = stages.map(|(&(stage, attempt), _)| Event::StageCompleted { stage, attempt, error: error() });
        let jobs = store.running_jobs.keys().map(|&job| Event::JobEnded { job, error: error() });
        let queries = store.queries.values().filter(|query| query.outcome.ended().is_none());
        let queries = queries.map(|query| Event::QueryEnded { query: query.id, error: error() });
        for event in stages.chain(jobs).chain(queries).collect::<Vec<_>>() {
            self.log(&Posted { time, event })?;
        }
        self.write_all([("SparkListenerApplicationEnd", json!({"Timestamp": time.millis()}))])?;
        mem::take(&mut self.files).map_or(Ok(()), LogFiles::finish)
    }
}

/// A full or broken disk ends the log, and not the application.
fn give_up_on(result: io::Result<()>) -> ControlFlow<()> {
    let Err(error) = result else { return ControlFlow::Continue(()) };
    tracing::error!("The event log cannot be written, and ends here: {error}");
    ControlFlow::Break(())
}

impl Listener for EventLog {
    fn handle(&mut self, posted: &Arc<Posted>) -> ControlFlow<()> {
        if self.files.is_none() {
            if !posted.event.begins_work() {
                self.store.apply(posted);
                return ControlFlow::Continue(());
            }
            self.begin()?;
        }
        give_up_on(self.log(posted))
    }

    fn missed_events(&mut self) {
        self.store.incomplete = true;
    }

    fn pause(&mut self) -> ControlFlow<()> {
        give_up_on(self.files.as_mut().map_or(Ok(()), LogFiles::flush))
    }

    fn finish(&mut self, time: Timestamp) {
        if self.files.is_some() || self.begin().is_continue() {
            let _ = give_up_on(self.end(time));
        }
    }
}

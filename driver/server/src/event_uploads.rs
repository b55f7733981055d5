//! Takes the event log to S3, for callers that are not asynchronous.

use std::io;
use std::path::Path;
use std::sync::OnceLock;

use ferro_conf::Conf;
use ferro_engine::storage::{Location, Storage};
use ferro_functions::Result;
use tokio::runtime::{Builder, Runtime};

pub(crate) struct EventUploads;

impl ferro_status::Remote for EventUploads {
    fn exists(&self, conf: &Conf, url: &str) -> io::Result<bool> {
        wait(conf, url, |storage, location| async move { storage.exists(&location).await })
    }

    fn upload(&self, conf: &Conf, file: &Path, url: &str) -> io::Result<()> {
        let file = file.to_owned();
        wait(conf, url, |storage, location| async move { storage.upload(&file, &location).await })
    }

    fn delete(&self, conf: &Conf, url: &str) -> io::Result<()> {
        wait(conf, url, |storage, location| async move { storage.delete_all(&location).await })
    }
}

/// The caller may be blocking another runtime, so the work has a runtime and connections of its own.
fn wait<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
    conf: &Conf,
    url: &str,
    work: impl FnOnce(Storage, Location) -> F,
) -> io::Result<T> {
    static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
    let runtime = runtime.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
    let (storage, location) = (Storage::new(conf).apart("event log"), Location::parse(url).map_err(io::Error::other)?);
    let outcome = futures::executor::block_on(tokio::task::unconstrained(runtime.spawn(work(storage, location))))?;
    outcome.map_err(|error| io::Error::other(error.message))
}

//! The driver's side of a write. New files appear first and old ones go last, so that one whole set is always there.

mod journal;
mod local;
mod s3;

use std::sync::{Arc, LazyLock, Weak};

use arrow::array::{AsArray, RecordBatch};
use ferro_functions::{ErrorKind, Result, SparkError};
use itertools::Itertools;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio_util::task::TaskTracker;
use uuid::Uuid;

pub use s3::Uploads;

use super::{Job, SaveMode, StagedFile, Write};
use crate::plan::decode;
use crate::storage::{Location, Storage, failed};

const SUCCESS_MARKER: &str = "_SUCCESS";

static COMMITS: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// What a commit changes.
struct Change {
    files: Vec<StagedFile>,
    /// The folders whose present contents go, relative to the write's location.
    replaced: Vec<String>,
    marks_success: bool,
    /// Gone once nobody waits for the write.
    caller: Weak<()>,
}

/// Prepares the write, has `run_tasks` give its tasks' output, and publishes that. Returns the folders that got files.
///
/// If the future is dropped, the write is undone in the background, unless old files have begun to go.
pub async fn commit<F: Future<Output = Result<Vec<RecordBatch>>>>(
    write: Write,
    session: &Storage,
    run_tasks: impl FnOnce(Job, Option<Arc<Uploads>>) -> F,
) -> Result<Vec<Location>> {
    let (storage, location) = (session.with(&write.storage), write.location.clone());
    let is_folder = storage.status(&location).await?.map(|entry| entry.is_folder);
    match (write.mode, is_folder) {
        (SaveMode::Ignore, Some(_)) => return Ok(Vec::new()),
        (SaveMode::ErrorIfExists, Some(_)) => {
            let message =
                format!("Path {location} already exists. Set mode as \"overwrite\" to overwrite the existing path.");
            return Err(SparkError::analysis("PATH_ALREADY_EXISTS", message));
        }
        (SaveMode::Append, Some(false)) => return Err(failed("append to", &location, "it is a file, not a folder")),
        _ => {}
    }
    let is_durable = write.mode == SaveMode::Overwrite && is_folder.is_some();
    let job = Job { write: write.clone(), id: Uuid::new_v4().to_string(), staging: None, is_durable };
    let ((announce, announced), (order, ordered), waiting) = (oneshot::channel(), oneshot::channel(), Arc::new(()));
    let supervisor = COMMITS.spawn(supervise(job, storage, announce, ordered));
    let written = async {
        let Ok((job, uploads)) = announced.await else { return Ok(Vec::new()) };
        let change = Change::new(&write, &run_tasks(job, uploads).await?, &waiting)?;
        let folders = change.files.iter().filter_map(|file| location.join(&file.path).parent()).unique().collect();
        // The supervisor waits for this.
        let _ = { order }.send(change);
        Ok(folders)
    };
    let written: Result<Vec<Location>> = written.await;
    supervisor.await.map_err(SparkError::internal)??;
    written
}

/// Waits until every write has been published or undone. For a driver that is about to end.
pub async fn settle() {
    COMMITS.close();
    COMMITS.wait().await;
}

/// Runs to its end whatever becomes of the caller. Without an order, it only cleans up.
async fn supervise(
    mut job: Job,
    storage: Storage,
    announce: oneshot::Sender<(Job, Option<Arc<Uploads>>)>,
    ordered: oneshot::Receiver<Change>,
) -> Result<()> {
    let location = job.write.location.clone();
    let Some(root) = location.local_path().map(ToOwned::to_owned) else {
        let uploads = Arc::new(Uploads::new(storage, location));
        let _ = announce.send((job, Some(uploads.clone())));
        let published = match ordered.await {
            Ok(change) => uploads.publish(&change).await,
            Err(_) => Ok(()),
        };
        uploads.abort_the_rest().await;
        return published;
    };
    let id = job.id.clone();
    let staging = spawn_blocking(move || local::Staging::create(location, root, &id));
    let staging = staging.await.map_err(SparkError::internal)??;
    job.staging = Some(staging.folder.clone());
    let _ = announce.send((job, None));
    let change = ordered.await.ok();
    spawn_blocking(move || staging.end(change)).await.map_err(SparkError::internal)?
}

impl Change {
    fn new(write: &Write, reports: &[RecordBatch], waiting: &Arc<()>) -> Result<Self> {
        let cells = reports.iter().flat_map(RecordBatch::columns).filter_map(|column| column.as_binary_opt::<i32>());
        let files: Vec<StagedFile> = cells.flatten().flatten().map(decode).try_collect()?;
        let is_dynamic = write.replaces_only_what_it_writes();
        let replaced = match write.mode {
            _ if is_dynamic => {
                files.iter().filter_map(|file| Some(file.path.rsplit_once('/')?.0.to_owned())).unique().collect()
            }
            SaveMode::Overwrite => vec![write.static_folder().trim_end_matches('/').to_owned()],
            _ => Vec::new(),
        };
        // Spark leaves the marker alone in a dynamic overwrite.
        Ok(Self { files, replaced, marks_success: write.marks_success && !is_dynamic, caller: Arc::downgrade(waiting) })
    }

    fn require_caller(&self) -> Result<()> {
        let cancelled = || SparkError::new(ErrorKind::Spark, "SPARK_JOB_CANCELLED", "The write was cancelled.");
        self.caller.upgrade().map(drop).ok_or_else(cancelled)
    }
}

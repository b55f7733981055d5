//! The commit on S3. Tasks upload parts to each file's final key, where nothing shows until the upload is completed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use ferro_functions::{Result, SparkError};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use object_store::multipart::PartId;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::RwLock;

use super::{Change, SUCCESS_MARKER};
use crate::storage::{Location, REQUESTS_AT_ONCE, Storage, failed};
use crate::write::StagedFile;

/// The driver opens every upload of a job, so it can abort even those of an executor that has died.
#[derive(Debug)]
pub struct Uploads {
    storage: Storage,
    root: Location,
    runtime: Handle,
    /// Held for reading while an upload is being opened.
    is_running: RwLock<bool>,
    /// By id.
    pending: Mutex<HashMap<String, Location>>,
}

impl Uploads {
    pub(super) fn new(storage: Storage, root: Location) -> Self {
        Self { storage, root, runtime: Handle::current(), is_running: true.into(), pending: Mutex::default() }
    }

    /// Opens an upload for a task, in the background, and replies with its id or with why there is none.
    pub fn open(self: Arc<Self>, path: String, reply: impl FnOnce(Result<String, String>) + Send + 'static) {
        self.runtime.clone().spawn(async move { reply(self.create(self.root.join(&path)).await) });
    }

    async fn create(&self, location: Location) -> Result<String, String> {
        let is_running = self.is_running.read().await;
        if !*is_running {
            return Err("the job has ended".into());
        }
        let (store, key) = self.storage.multipart(&location).map_err(|error| error.message)?;
        let id = store.create_multipart(&key).await.map_err(|error| error.to_string())?;
        self.pending.lock().insert(id.clone(), location);
        Ok(id)
    }

    pub(super) async fn publish(&self, change: &Change) -> Result<()> {
        let marker = self.root.join(SUCCESS_MARKER);
        let new: HashSet<_> = change.files.iter().map(|file| self.root.join(&file.path)).collect();
        let old: Vec<_> = self.find_old(change).await?.into_iter().filter(|file| !new.contains(file)).collect();
        let unmarks = change.marks_success && !old.is_empty();
        let was_marked = unmarks && self.storage.exists(&marker).await?;
        if !old.is_empty() {
            // Without the right to delete, this fails while nothing has changed.
            let first = if unmarks { Some(&marker) } else { new.iter().next() };
            self.storage.delete_files(first.into_iter().cloned().collect()).await?;
        }

        let mark =
            || async { if change.marks_success { self.storage.write(&marker, Bytes::new()).await } else { Ok(()) } };
        let undoable = async {
            self.complete_all(&change.files).await?;
            change.require_caller()?;
            if old.is_empty() { mark().await } else { Ok(()) }
        };
        if let Err(error) = undoable.await {
            let undone = async {
                self.storage.delete_files(new.into_iter().collect()).await?;
                if was_marked { mark().await } else { Ok(()) }
            };
            return Err(match undone.await {
                Ok(()) => error,
                Err(stuck) => explained(error, &format!("Some new files may remain. {}", stuck.message)),
            });
        }
        if old.is_empty() {
            return Ok(());
        }
        let removed = self.storage.delete_files(old).await;
        removed.map_err(|error| explained(error, "All new files are in place, but some old ones remain."))?;
        mark().await.map_err(|error| explained(error, "The new files have replaced the old."))
    }

    async fn find_old(&self, change: &Change) -> Result<Vec<Location>> {
        let list = |folder: &String| {
            let folder = self.root.join(folder);
            async move { self.storage.files_under(&folder, |_| true).await }.boxed()
        };
        let listings: Vec<_> = change.replaced.iter().map(list).collect();
        let mut entries = stream::iter(listings).buffer_unordered(REQUESTS_AT_ONCE).try_concat().await?;
        if !change.replaced.is_empty() {
            entries.extend(self.storage.status(&self.root).await?.filter(|entry| !entry.is_folder));
        }
        Ok(entries.into_iter().map(|entry| entry.location).collect())
    }

    /// After a failure it starts no more, but waits for those under way: they must not appear after the rollback.
    async fn complete_all(&self, files: &[StagedFile]) -> Result<()> {
        let has_failed = &AtomicBool::new(false);
        let mut completions = Vec::new();
        for file in files {
            completions.push(
                async move {
                    if has_failed.load(Relaxed) {
                        return Ok(());
                    }
                    self.complete(file).await.inspect_err(|_| has_failed.store(true, Relaxed))
                }
                .boxed(),
            );
        }
        stream::iter(completions).buffer_unordered(REQUESTS_AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
    }

    async fn complete(&self, file: &StagedFile) -> Result<()> {
        let location = self.root.join(&file.path);
        let (store, key) = self.storage.multipart(&location)?;
        let parts = file.parts.iter().map(|tag| PartId { content_id: tag.clone() }).collect();
        if let Err(error) = store.complete_multipart(&key, &file.handle, parts).await {
            // After a lost answer, some servers no longer know the upload that they have completed.
            let is_complete = matches!(error, object_store::Error::NotFound { .. })
                && self
                    .storage
                    .status(&location)
                    .await?
                    .is_some_and(|entry| !entry.is_folder && entry.size == file.size);
            if !is_complete {
                return Err(failed("create", &location, error));
            }
        }
        self.pending.lock().remove(&file.handle);
        Ok(())
    }

    pub(super) async fn abort_the_rest(&self) {
        *self.is_running.write().await = false;
        let pending = std::mem::take(&mut *self.pending.lock());
        let abort = |(id, location): (String, Location)| async move {
            let Ok((store, key)) = self.storage.multipart(&location) else { return };
            match store.abort_multipart(&key, &id).await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => tracing::warn!("cannot abort an upload to {location}: {error}"),
            }
        };
        stream::iter(pending).for_each_concurrent(REQUESTS_AT_ONCE, abort).await;
    }
}

fn explained(error: SparkError, consequence: &str) -> SparkError {
    SparkError { message: format!("{}. {consequence}", error.message.trim_end_matches('.')), ..error }
}

//! A task's multipart uploads. Parts go up while the next are encoded, and the driver completes or aborts them.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use ferro_conf::settings::storage::PART_SIZE;
use ferro_functions::{Result, SparkError};
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinError, JoinSet};

use super::format::Sink;
use super::{StagedFile, Write, task_failed};
use crate::run::{Driver, Task};
use crate::storage::{Location, Storage};

const MOST_PARTS: usize = 10_000;
const FULL_PARTS_IN_FLIGHT: usize = 3;
/// How many small files count as much as one full part.
const SHARES_PER_PART: usize = 8;

pub(super) struct Uploader {
    pub part_bytes: usize,
    root: Location,
    storage: Storage,
    driver: Arc<dyn Driver>,
    in_flight: Arc<Semaphore>,
    running: JoinSet<Result<StagedFile>>,
    finished: Vec<StagedFile>,
}

pub(super) struct Upload {
    parts: Parts,
    sender: UnboundedSender<(Vec<u8>, OwnedSemaphorePermit)>,
}

/// Cuts what is written into parts. There is always a last one, which is empty only if the file is.
#[derive(Clone)]
struct Parts {
    size: usize,
    queue: Arc<Mutex<VecDeque<Vec<u8>>>>,
}

impl Uploader {
    pub fn new(write: &Write, task: &Task) -> Result<Self> {
        let storage = task.storage.with(&write.storage);
        Ok(Self {
            part_bytes: storage.part_size(&write.location)?,
            root: write.location.clone(),
            storage,
            driver: task.driver.clone(),
            in_flight: Arc::new(Semaphore::new(FULL_PARTS_IN_FLIGHT * SHARES_PER_PART)),
            running: JoinSet::new(),
            finished: Vec::new(),
        })
    }

    pub fn create(&mut self, path: String) -> Result<(Upload, Sink)> {
        let (location, driver) = (self.root.join(&path), self.driver.clone());
        let (store, key) = self.storage.multipart(&location)?;
        let (sender, receiver) = unbounded::<(Vec<u8>, OwnedSemaphorePermit)>();
        self.running.spawn(async move {
            let handle = driver.open_upload(path.clone()).await.map_err(|cause| task_failed(&location, cause))?;
            let puts = receiver.enumerate().map(|(index, (part, room))| {
                let (store, key, handle) = (store.clone(), key.clone(), handle.clone());
                async move {
                    let (size, _room) = (part.len() as u64, room);
                    if index == MOST_PARTS {
                        return Err(format!("S3 takes {MOST_PARTS} parts for a file; raise {}", PART_SIZE.key()));
                    }
                    let put = store.put_part(&key, &handle, index, part.into()).await;
                    put.map(|put| (put.content_id, size)).map_err(|error| error.to_string())
                }
            });
            let put = puts.buffered(FULL_PARTS_IN_FLIGHT).try_collect::<Vec<_>>().await;
            let (parts, sizes): (_, Vec<u64>) = put.map_err(|error| task_failed(&location, error))?.into_iter().unzip();
            Ok(StagedFile { path, handle, size: sizes.iter().sum(), parts })
        });
        let parts = Parts { size: self.part_bytes, queue: Arc::new(Mutex::new([Vec::new()].into())) };
        Ok((Upload { parts: parts.clone(), sender }, Box::new(parts)))
    }

    pub async fn send_full_parts(&mut self, upload: &Upload) -> Result<()> {
        self.send(upload, 1).await
    }

    pub async fn close(&mut self, upload: Upload) -> Result<()> {
        self.send(&upload, 0).await
    }

    pub async fn finish(mut self) -> Result<Vec<StagedFile>> {
        while let Some(ended) = self.running.join_next().await {
            self.take(ended)?;
        }
        Ok(self.finished)
    }

    async fn send(&mut self, upload: &Upload, parts_to_keep: usize) -> Result<()> {
        while let Some(part) = upload.parts.pop(parts_to_keep) {
            let shares = (part.len() * SHARES_PER_PART).div_ceil(self.part_bytes).max(1) as u32;
            let room = self.in_flight.clone().acquire_many_owned(shares).await.map_err(SparkError::internal)?;
            // An upload that takes no more parts has failed, and says why when it is joined.
            let _ = upload.sender.unbounded_send((part, room));
        }
        while let Some(ended) = self.running.try_join_next() {
            self.take(ended)?;
        }
        Ok(())
    }

    fn take(&mut self, ended: Result<Result<StagedFile>, JoinError>) -> Result<()> {
        self.finished.push(ended.map_err(SparkError::internal)??);
        Ok(())
    }
}

impl Parts {
    fn pop(&self, parts_to_keep: usize) -> Option<Vec<u8>> {
        let mut queue = self.queue.lock();
        if queue.len() > parts_to_keep { queue.pop_front() } else { None }
    }
}

impl io::Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut queue = self.queue.lock();
        if !bytes.is_empty() && queue.back().is_none_or(|part| part.len() == self.size) {
            queue.push_back(Vec::with_capacity(self.size));
        }
        queue.back_mut().map_or(Ok(0), |part| part.write(&bytes[..bytes.len().min(self.size - part.len())]))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

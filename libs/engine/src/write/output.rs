//! Where a task's bytes go: files in the staging folder, or uploads.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use ferro_functions::Result;
use uuid::Uuid;

use super::format::Sink;
use super::upload::{Upload, Uploader};
use super::{Job, StagedFile, task_failed};
use crate::run::Task;

const NOT_SHARED: &str = "this executor does not see the staging folder that the driver made there. A local path must \
    be on a volume that the driver and all executors share, or else write to S3. If it is shared, something has \
    removed or overwritten the folder meanwhile.";

pub(super) enum Outputs<'a> {
    Local(Staging<'a>),
    S3(Uploader),
}

pub(super) enum Output {
    Local { file: Arc<File>, path: String, handle: String },
    S3(Upload),
}

/// Removes its files when it is dropped unfinished, so that a retry finds the disk as this attempt did.
pub(super) struct Staging<'a> {
    job: &'a Job,
    folder: &'a Path,
    created: Vec<String>,
    closed: Vec<StagedFile>,
}

impl<'a> Outputs<'a> {
    pub fn new(job: &'a Job, task: &Task) -> Result<Self> {
        Ok(match &job.staging {
            Some(folder) => Self::Local(Staging { job, folder, created: Vec::new(), closed: Vec::new() }),
            None => Self::S3(Uploader::new(&job.write, task)?),
        })
    }

    /// What each open output may hold in memory.
    pub fn buffer_bytes(&self) -> usize {
        if let Self::S3(uploader) = self { uploader.part_bytes } else { 0 }
    }

    pub fn create(&mut self, path: String) -> Result<(Output, Sink)> {
        Ok(match self {
            Self::Local(staging) => {
                let (file, handle) = staging.create()?;
                (Output::Local { file: file.clone(), path, handle }, Box::new(file))
            }
            Self::S3(uploader) => {
                let (upload, sink) = uploader.create(path)?;
                (Output::S3(upload), sink)
            }
        })
    }

    /// Sends on what has been written so far.
    pub async fn forward(&mut self, output: &mut Output) -> Result<()> {
        let (Self::S3(uploader), Output::S3(upload)) = (self, output) else { return Ok(()) };
        uploader.send_full_parts(upload).await
    }

    pub async fn close(&mut self, output: Output) -> Result<()> {
        match (self, output) {
            (Self::Local(staging), Output::Local { file, path, handle }) => staging.close(&file, path, handle),
            (Self::S3(uploader), Output::S3(upload)) => uploader.close(upload).await,
            _ => Ok(()),
        }
    }

    pub async fn finish(self) -> Result<Vec<StagedFile>> {
        match self {
            Self::Local(mut staging) => {
                staging.created.clear();
                Ok(std::mem::take(&mut staging.closed))
            }
            Self::S3(uploader) => uploader.finish().await,
        }
    }
}

impl Staging<'_> {
    /// Never makes the folder: that it is there shows that the driver will see the file, and that the job still runs.
    fn create(&mut self) -> Result<(Arc<File>, String)> {
        let (handle, location) = (Uuid::new_v4().to_string(), &self.job.write.location);
        let file = File::create_new(self.folder.join(&handle)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => task_failed(location, NOT_SHARED),
            _ => task_failed(location, error),
        })?;
        self.created.push(handle.clone());
        Ok((Arc::new(file), handle))
    }

    fn close(&mut self, file: &File, path: String, handle: String) -> Result<()> {
        let synced = if self.job.is_durable { file.sync_data() } else { Ok(()) };
        let metadata = synced.and_then(|()| file.metadata());
        let size = metadata.map_err(|error| task_failed(&self.job.write.location, error))?.len();
        self.closed.push(StagedFile { path, handle, size, parts: Vec::new() });
        Ok(())
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // The driver removes whatever is left.
        self.created.iter().for_each(|handle| drop(fs::remove_file(self.folder.join(handle))));
    }
}

//! The bytes of a file that the driver has listed.

use std::fmt::Display;
use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::common::runtime::SpawnedTask;
use datafusion::error::{DataFusionError, Result};
use ferro_functions::SparkError;
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use object_store::path::Path;
use object_store::{GetOptions, OBJECT_STORE_COALESCE_DEFAULT, ObjectStore, coalesce_ranges};

use super::failure::{missing, unreadable};
use crate::plan::FileRange;
use crate::run::Meter;
use crate::storage::{Location, Storage};

/// A file of up to this size is fetched whole when it is opened. A stream starts and ends with reads of this size.
const SMALL_BYTES: u64 = 256 << 10;
/// As much as stays in a core's cache while it is parsed.
pub(super) const PIECE_BYTES: usize = 1 << 20;
const REQUEST_BYTES: usize = 4 << 20;
const REQUESTS_AHEAD: usize = 4;
/// The splits of a stage tile the file as it was listed: on another version they would lose or repeat rows.
const CHANGED: &str = "The file has changed since it was listed. Create the DataFrame or view again.";

#[derive(Clone)]
pub(crate) struct Input {
    pub listed: Arc<FileRange>,
    medium: Medium,
    meter: Arc<Meter>,
}

#[derive(Clone)]
enum Medium {
    /// Read in place: a task has a thread of its own, and a hop to another costs more than a cached read.
    Local(Arc<File>),
    Remote(Arc<dyn ObjectStore>, Path),
    Held(Bytes),
}

impl Input {
    pub async fn open(listed: FileRange, storage: &Storage, meter: Arc<Meter>) -> Result<Self> {
        let medium = match listed.path.local_path() {
            Some(path) => Medium::Local(Arc::new(open_local(path, &listed)?)),
            None => storage.store(&listed.path).map(|(store, key)| Medium::Remote(store, key))?,
        };
        let mut input = Self { listed: Arc::new(listed), medium, meter };
        if input.listed.size <= SMALL_BYTES {
            input.medium = Medium::Held(input.all().await?);
        }
        Ok(input)
    }

    pub fn path(&self) -> &Location {
        &self.listed.path
    }

    pub fn is_small(&self) -> bool {
        matches!(self.medium, Medium::Held(_))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.medium, Medium::Remote(..))
    }

    pub async fn all(&self) -> Result<Bytes> {
        self.read(0..self.listed.size).await
    }

    /// What lies beyond the end of the file is left out.
    pub async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let range = range.start..range.end.min(self.listed.size);
        let bytes = match &self.medium {
            _ if range.is_empty() => Bytes::new(),
            Medium::Held(bytes) => return Ok(bytes.slice(range.start as usize..range.end as usize)),
            Medium::Local(file) => {
                let mut bytes = vec![0; (range.end - range.start) as usize];
                file.read_exact_at(&mut bytes, range.start).map_err(|error| failed(self.path(), error))?;
                bytes.into()
            }
            Medium::Remote(store, key) if range.end - range.start <= 2 * REQUEST_BYTES as u64 => {
                self.fetch(store.as_ref(), key, range).await?
            }
            // One connection to a store is slower than the network.
            Medium::Remote(store, key) => {
                let requests = parts(range, REQUEST_BYTES).map(|part| self.fetch(store.as_ref(), key, part));
                stream::iter(requests).buffered(REQUESTS_AHEAD).try_collect::<Vec<_>>().await?.concat().into()
            }
        };
        self.meter.input_bytes.add(bytes.len());
        Ok(bytes)
    }

    async fn fetch(&self, store: &dyn ObjectStore, key: &Path, range: Range<u64>) -> Result<Bytes> {
        let explain = |error| match error {
            object_store::Error::NotFound { .. } => missing(self.path()),
            error => failed(self.path(), error),
        };
        let answer = store.get_opts(key, GetOptions::default().with_range(Some(range))).await.map_err(explain)?;
        // Some servers quote a tag in a header but not in a listing.
        let [listed, read] =
            [&self.listed.e_tag, &answer.meta.e_tag].map(|tag| tag.as_ref().map(|tag| tag.trim_matches('"')));
        if answer.meta.size != self.listed.size || listed.is_some() && read != listed {
            return Err(failed(self.path(), CHANGED));
        }
        answer.bytes().await.map_err(explain)
    }

    /// From a store, ranges that are near each other come in one request, and the requests run at once.
    pub async fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        if self.is_remote() {
            return coalesce_ranges(ranges, |range| self.read(range), OBJECT_STORE_COALESCE_DEFAULT).await;
        }
        let mut read = Vec::with_capacity(ranges.len());
        for range in ranges {
            read.push(self.read(range.clone()).await?);
        }
        Ok(read)
    }

    /// The file from the start of `wanted`, in pieces. What follows `wanted` is read only as it is asked for.
    pub fn stream(&self, wanted: Range<u64>) -> BoxStream<'static, Result<Bytes>> {
        let size = self.listed.size;
        let head = size.min(wanted.start + SMALL_BYTES);
        let tail = wanted.end.clamp(head, size);
        let pieces = |whole: Range<u64>, step: usize| {
            let input = self.clone();
            stream::iter(parts(whole, step)).map(move |part| {
                let input = input.clone();
                async move { input.read(part).await }
            })
        };
        let in_turn = |whole, step| pieces(whole, step).buffered(1).boxed();
        let body = if self.is_remote() {
            let divide = |bytes: Bytes| {
                let starts = (0..bytes.len()).step_by(PIECE_BYTES);
                stream::iter(starts.map(move |start| Ok(bytes.slice(start..bytes.len().min(start + PIECE_BYTES)))))
            };
            pieces(head..tail, REQUEST_BYTES)
                .map(|request| begin(true, request))
                .buffered(REQUESTS_AHEAD)
                .map_ok(divide)
                .try_flatten()
                .boxed()
        } else {
            in_turn(head..tail, PIECE_BYTES)
        };
        let small = SMALL_BYTES as usize;
        in_turn(wanted.start..head, small).chain(body).chain(in_turn(tail..size, small)).boxed()
    }
}

/// With `now`, the work goes on while the task is busy with earlier bytes. Otherwise it waits until it is awaited.
pub(crate) fn begin<T: Send + 'static>(
    now: bool,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> BoxFuture<'static, Result<T>> {
    if now { SpawnedTask::spawn(work).map(|done| done.map_err(SparkError::internal)?).boxed() } else { work.boxed() }
}

fn parts(whole: Range<u64>, step: usize) -> impl Iterator<Item = Range<u64>> {
    let end = whole.end;
    whole.step_by(step).map(move |start| start..end.min(start + step as u64))
}

fn open_local(path: &std::path::Path, listed: &FileRange) -> Result<File> {
    let opened = File::open(path).and_then(|file| {
        let metadata = file.metadata()?;
        Ok((metadata.len() == listed.size && metadata.modified()? == listed.modified).then_some(file))
    });
    match opened {
        Ok(file) => file.ok_or_else(|| failed(&listed.path, CHANGED)),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(missing(&listed.path)),
        Err(error) => Err(failed(&listed.path, error)),
    }
}

fn failed(path: &Location, cause: impl Display) -> DataFusionError {
    unreadable(path, "NO_HINT", cause).into()
}

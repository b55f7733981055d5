//! Reads text files, a line to a row.
//!
//! A line ends in LF, CRLF or CR, and belongs to the byte range that holds its first byte. A compressed file cannot be
//! entered midway, so all of it belongs to the range that starts it.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayBuilder, ArrayRef, RecordBatch, StringViewBuilder};
use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use datafusion::datasource::file_format::file_compression_type::FileCompressionType as Codec;
use datafusion::error::{DataFusionError, Result};
use ferro_functions::SparkError;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use object_store::ObjectStoreExt;

use crate::batch::{BATCH_ROWS, assemble};
use crate::plan::FileRange;
use crate::run::{Batches, Task};
use crate::source::listed::{self, unreadable};

const CHUNK_BYTES: u64 = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(crate) fn scan(schema: SchemaRef, files: &[FileRange], task: &Task) -> Batches {
    let task = task.clone();
    let open = move |range| scan_file(schema.clone(), range, task.clone());
    stream::iter(files.to_vec()).then(open).try_flatten().boxed()
}

async fn scan_file(schema: SchemaRef, range: FileRange, task: Task) -> Result<Batches> {
    let codec = codec(range.path.name())?;
    let owned = match (codec.is_compressed(), range.bytes.start) {
        (false, _) => range.bytes.clone(),
        (true, 0) => 0..u64::MAX,
        (true, _) => return Ok(stream::empty().boxed()),
    };
    // The byte before the range tells whether a line starts at its first.
    let (offset, (store, object)) = (owned.start.saturating_sub(1), listed::open(&range, &task.storage).await?);
    let chunks = stream::iter((offset..object.size).step_by(CHUNK_BYTES as usize)).then(move |start| {
        let (store, location) = (store.clone(), object.location.clone());
        async move { Ok(store.get_range(&location, start..object.size.min(start + CHUNK_BYTES)).await?) }
    });
    let chunks = chunks.inspect_ok(move |chunk| task.meter.text_bytes.add(chunk.len()));
    let chunks = codec.convert_stream(chunks.boxed())?.fuse().boxed();
    let lines = Lines { chunks, buffer: Vec::new(), next: 0, searched: 0, offset, owned, ended: false };
    let batches = stream::try_unfold(lines, move |lines| lines.next_batch(schema.clone()));
    Ok(batches.map_err(move |error| DataFusionError::from(unreadable(&range.path, "NO_HINT", error))).boxed())
}

fn codec(path: &str) -> Result<Codec, SparkError> {
    match path.rsplit_once('.').map(|(_, extension)| extension) {
        Some("gz" | "gzip") => Ok(Codec::GZIP),
        Some("bz2") => Ok(Codec::BZIP2),
        Some("zst" | "zstd") => Ok(Codec::ZSTD),
        Some(other @ ("deflate" | "lz4" | "snappy")) => Err(SparkError::unsupported(format!("text in .{other} files"))),
        _ => Ok(Codec::UNCOMPRESSED),
    }
}

struct Lines {
    chunks: BoxStream<'static, Result<Bytes>>,
    buffer: Vec<u8>,
    /// Where in `buffer` the next line starts.
    next: usize,
    /// How many of that line's bytes are known not to end it.
    searched: usize,
    /// Where in the file it starts.
    offset: u64,
    owned: Range<u64>,
    ended: bool,
}

impl Lines {
    async fn next_batch(mut self, schema: SchemaRef) -> Result<Option<(RecordBatch, Self)>> {
        let mut lines = StringViewBuilder::with_capacity(BATCH_ROWS);
        while lines.len() < BATCH_ROWS && self.offset < self.owned.end {
            let offset = self.offset;
            match self.take_line() {
                Some(_) if offset < self.owned.start => {}
                Some(line) => {
                    let line = &self.buffer[line];
                    let line = line.strip_prefix(BYTE_ORDER_MARK).filter(|_| offset == 0).unwrap_or(line);
                    lines.try_append_value(String::from_utf8_lossy(line))?;
                }
                None if self.ended || !lines.is_empty() => break,
                None => self.read_more().await?,
            }
        }
        let (rows, lines) = (lines.len(), Arc::new(lines.finish()) as ArrayRef);
        Ok(if rows == 0 { None } else { Some((assemble(&schema, vec![lines; schema.fields().len()], rows)?, self)) })
    }

    /// Where the next line is in `buffer`, if it is there whole.
    fn take_line(&mut self) -> Option<Range<usize>> {
        let rest = &self.buffer[self.next..];
        let found = rest[self.searched..].iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        self.searched = found.map_or(rest.len(), |found| self.searched + found);
        let terminator = match rest[self.searched..] {
            [b'\r', b'\n', ..] => 2,
            [] | [b'\r'] if !self.ended || rest.is_empty() => return None,
            [] => 0,
            _ => 1,
        };
        let line = self.next..self.next + std::mem::take(&mut self.searched);
        self.next = line.end + terminator;
        self.offset += (line.len() + terminator) as u64;
        Some(line)
    }

    async fn read_more(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.next));
        match self.chunks.try_next().await? {
            Some(chunk) => self.buffer.extend_from_slice(&chunk),
            None => self.ended = true,
        }
        Ok(())
    }
}

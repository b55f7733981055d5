//! The fetched column chunks of a row group, which stand in for their file.

use bytes::buf::Reader;
use bytes::{Buf, Bytes};
use datafusion::parquet::errors::{ParquetError, Result};
use datafusion::parquet::file::reader::{ChunkReader, Length};

/// Each chunk's offset in the file, and its bytes.
#[derive(Clone)]
pub(crate) struct Chunks(pub Vec<(u64, Bytes)>);

impl Chunks {
    /// From `offset` to the end of its chunk.
    fn rest(&self, offset: u64) -> Result<Bytes> {
        let rest = |(start, bytes): &(u64, Bytes)| {
            let skipped = usize::try_from(offset.checked_sub(*start)?).ok().filter(|&skipped| skipped < bytes.len())?;
            Some(bytes.slice(skipped..))
        };
        self.0.iter().find_map(rest).ok_or_else(outside)
    }
}

fn outside() -> ParquetError {
    ParquetError::EOF("a page lies outside its column".into())
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.iter().map(|(start, bytes)| start + bytes.len() as u64).max().unwrap_or(0)
    }
}

impl ChunkReader for Chunks {
    type T = Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(self.rest(start)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let rest = if length == 0 { Bytes::new() } else { self.rest(start)? };
        if length <= rest.len() { Ok(rest.slice(..length)) } else { Err(outside()) }
    }
}

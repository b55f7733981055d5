//! Cuts a file into blocks of whole records.
//!
//! A record belongs to the byte range that holds its first byte, so ranges that tile a file give each record once.

use std::ops::Range;

use bytes::Bytes;
use datafusion::error::Result;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use memchr::{memchr2, memchr2_iter, memmem, memrchr2};

use super::input::PIECE_BYTES;
use super::{Codec, Input, corrupt};

/// What ends a record.
#[derive(Clone)]
pub(super) enum Terminator {
    /// LF, CRLF or CR.
    Line,
    Bytes(Vec<u8>),
    /// The file is one record.
    Nothing,
}

impl Terminator {
    /// Whether its occurrences can be told from any point on. In `aaa`, those of `aa` cannot.
    pub fn can_split(&self) -> bool {
        match self {
            Self::Line => true,
            Self::Bytes(mark) => (1..mark.len()).all(|length| !mark.ends_with(&mark[..length])),
            Self::Nothing => false,
        }
    }

    /// Where the records of a block are, without their terminators.
    pub fn records(&self, block: &[u8]) -> Vec<Range<usize>> {
        let (mut records, mut start) = (Vec::new(), 0);
        match self {
            Self::Line => memchr2_iter(b'\n', b'\r', block).for_each(|at| {
                let ends_pair = block[at] == b'\n' && block[..at].ends_with(b"\r");
                records.extend((!ends_pair).then_some(start..at));
                start = at + 1;
            }),
            Self::Bytes(mark) => memmem::find_iter(block, mark).for_each(|at| {
                records.push(start..at);
                start = at + mark.len();
            }),
            Self::Nothing => {}
        }
        records.extend((start < block.len()).then_some(start..block.len()));
        records
    }

    /// How far before a record's start its reader must look.
    fn reach(&self) -> u64 {
        if let Self::Bytes(mark) = self { mark.len() as u64 } else { 1 }
    }

    /// The end of the first one. A CR at the very end may yet get its LF.
    fn first(&self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Line => memchr2(b'\n', b'\r', bytes).and_then(|at| match bytes[at..] {
                [b'\r'] => None,
                [b'\r', b'\n', ..] => Some(at + 2),
                _ => Some(at + 1),
            }),
            Self::Bytes(mark) => memmem::find(bytes, mark).map(|at| at + mark.len()),
            Self::Nothing => None,
        }
    }

    /// The end of the last one, in bytes that start with a record.
    fn last(&self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Line => memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)).map(|at| at + 1),
            Self::Bytes(mark) => memmem::find_iter(bytes, mark).last().map(|at| at + mark.len()),
            Self::Nothing => None,
        }
    }
}

/// The records that start in `range`, with their terminators. With a `codec`, the range must be the whole file.
pub(super) fn blocks(
    input: &Input,
    range: Range<u64>,
    terminator: Terminator,
    codec: Option<Codec>,
) -> Result<BoxStream<'static, Result<Vec<u8>>>> {
    let offset = range.start.saturating_sub(terminator.reach());
    let (pieces, path) = (input.stream(offset..range.end), input.path().clone());
    let (pieces, end) = match codec {
        Some(codec) => {
            (codec.expand(pieces)?.map_err(move |error| corrupt(&path, "NO_HINT", &error)).boxed(), u64::MAX)
        }
        None => (pieces, range.end),
    };
    let start = Some(range.start).filter(|&start| start > 0);
    let blocks = Blocks { pieces, terminator, buffer: Vec::new(), offset, start, end, has_ended: false, failure: None };
    Ok(stream::try_unfold(blocks, Blocks::next).boxed())
}

struct Blocks {
    pieces: BoxStream<'static, Result<Bytes>>,
    terminator: Terminator,
    buffer: Vec<u8>,
    /// Where in the file the buffer starts.
    offset: u64,
    /// Set until the end of the previous range's last record has been dropped.
    start: Option<u64>,
    end: u64,
    has_ended: bool,
    /// Raised once the records before it have been given.
    failure: Option<datafusion::error::DataFusionError>,
}

impl Blocks {
    async fn next(mut self) -> Result<Option<(Vec<u8>, Self)>> {
        while let Some(start) = self.start {
            self.fill().await?;
            if let Some(boundary) = self.boundary(start) {
                self.take(boundary);
                self.start = None;
            }
        }
        while self.offset < self.end && !(self.has_ended && self.buffer.is_empty()) {
            if let Some(boundary) = self.boundary(self.end).or_else(|| self.terminator.last(&self.buffer)) {
                return Ok(Some((self.take(boundary), self)));
            }
            self.fill().await?;
        }
        Ok(None)
    }

    /// Where in the buffer the first record at or after `position` starts.
    fn boundary(&self, position: u64) -> Option<usize> {
        let from =
            position.saturating_sub(self.offset + self.terminator.reach()).min(self.buffer.len() as u64) as usize;
        let found = self.terminator.first(&self.buffer[from..]).map(|length| from + length);
        found.or(self.has_ended.then_some(self.buffer.len()))
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        self.offset += length as u64;
        let rest = self.buffer.split_off(length);
        std::mem::replace(&mut self.buffer, rest)
    }

    /// At least doubles the buffer, so that a long record is not searched over and over.
    async fn fill(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        let enough = (self.buffer.len() * 2).max(PIECE_BYTES / 4);
        while !self.has_ended && self.failure.is_none() && self.buffer.len() < enough {
            match self.pieces.try_next().await {
                Ok(Some(piece)) => self.buffer.extend_from_slice(&piece),
                Ok(None) => self.has_ended = true,
                Err(error) => self.failure = Some(error),
            }
        }
        Ok(())
    }
}

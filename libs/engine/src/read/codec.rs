//! Compressed text, known by its file's extension as in Hadoop.

use std::io;

use bytes::{Buf, Bytes, BytesMut};
use datafusion::datasource::file_format::file_compression_type::FileCompressionType;
use datafusion::error::Result;
use flate2::{Decompress, FlushDecompress, Status};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::input::PIECE_BYTES;
use crate::storage::Location;

type Pieces = BoxStream<'static, Result<Bytes>>;

/// Hadoop writes blocks of 256 KiB unless it is told otherwise, so a larger claim than this is damage.
const LARGEST_BLOCK: usize = 256 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Codec {
    Stream(FileCompressionType),
    Zlib,
    /// Hadoop's blocks, each of which is its length and then some parts that this function expands.
    Blocks(fn(&[u8], &mut [u8]) -> io::Result<usize>),
}

impl Codec {
    pub fn of(path: &Location) -> Option<Self> {
        Some(match path.name().rsplit_once('.')?.1 {
            "gz" | "gzip" => Self::Stream(FileCompressionType::GZIP),
            "bz2" => Self::Stream(FileCompressionType::BZIP2),
            "zst" | "zstd" => Self::Stream(FileCompressionType::ZSTD),
            "deflate" => Self::Zlib,
            "snappy" => {
                Self::Blocks(|part, out| snap::raw::Decoder::new().decompress(part, out).map_err(io::Error::other))
            }
            "lz4" => Self::Blocks(|part, out| lz4_flex::block::decompress_into(part, out).map_err(io::Error::other)),
            _ => return None,
        })
    }

    pub(super) fn expand(self, pieces: Pieces) -> Result<Pieces> {
        let source = |pieces: Pieces| Source { pieces: pieces.fuse().boxed(), held: BytesMut::new() };
        Ok(match self {
            Self::Stream(codec) => codec.convert_stream(pieces)?,
            Self::Zlib => stream::try_unfold((source(pieces), None), inflate).boxed(),
            Self::Blocks(expand) => stream::try_unfold(source(pieces), move |source| block(source, expand)).boxed(),
        })
    }
}

struct Source {
    pieces: Pieces,
    held: BytesMut,
}

impl Source {
    async fn has(&mut self, bytes: usize) -> Result<bool> {
        while self.held.len() < bytes {
            let Some(piece) = self.pieces.try_next().await? else { return Ok(false) };
            self.held.extend_from_slice(&piece);
        }
        Ok(true)
    }

    async fn take(&mut self, bytes: usize) -> Result<BytesMut> {
        if self.has(bytes).await? { Ok(self.held.split_to(bytes)) } else { Err(cut_short().into()) }
    }

    async fn length(&mut self) -> Result<usize> {
        let length = Some(self.take(4).await?.get_u32() as usize).filter(|&length| length <= LARGEST_BLOCK);
        Ok(length.ok_or_else(|| io::Error::other("it does not have Hadoop's blocks"))?)
    }
}

fn cut_short() -> io::Error {
    io::ErrorKind::UnexpectedEof.into()
}

/// There is a state while a stream has begun and not ended.
type Inflating = (Source, Option<Decompress>);

async fn inflate((mut source, state): Inflating) -> Result<Option<(Bytes, Inflating)>> {
    let has_input = source.has(1).await?;
    let Some(mut state) = state.or_else(|| has_input.then(|| Decompress::new(true))) else { return Ok(None) };
    let (mut out, before) = (Vec::with_capacity(PIECE_BYTES / 4), state.total_in());
    let status = state.decompress_vec(&source.held, &mut out, FlushDecompress::None).map_err(io::Error::other)?;
    source.held.advance((state.total_in() - before) as usize);
    if status != Status::StreamEnd && out.is_empty() && state.total_in() == before {
        return Err(cut_short().into());
    }
    Ok(Some((out.into(), (source, (status != Status::StreamEnd).then_some(state)))))
}

async fn block(
    mut source: Source,
    expand: fn(&[u8], &mut [u8]) -> io::Result<usize>,
) -> Result<Option<(Bytes, Source)>> {
    if !source.has(1).await? {
        return Ok(None);
    }
    let (mut out, mut filled) = (vec![0; source.length().await?], 0);
    while filled < out.len() {
        let length = source.length().await?;
        filled += expand(&source.take(length).await?, &mut out[filled..])?;
    }
    Ok(Some((out.into(), source)))
}

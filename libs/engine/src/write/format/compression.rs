//! Hadoop's codecs for whole files of text.

use std::io::{self, Write};

use bzip2::write::BzEncoder;
use ferro_functions::{Result, SparkError};
use flate2::write::{GzEncoder, ZlibEncoder};

use super::{Sink, codec};

#[derive(Clone, Copy)]
pub(super) enum Codec {
    None,
    Gzip,
    Deflate,
    Bzip2,
    Zstd,
}

/// A sink that may have last words.
pub(super) enum Compressor {
    None(Sink),
    Gzip(GzEncoder<Sink>),
    Deflate(ZlibEncoder<Sink>),
    Bzip2(BzEncoder<Sink>),
    Zstd(zstd::Encoder<'static, Sink>),
}

impl Codec {
    /// By its short name or its Java class.
    pub fn named(name: &str) -> Result<Self> {
        let class = name.strip_prefix("org.apache.hadoop.io.compress.").and_then(|class| class.strip_suffix("Codec"));
        match (class, class.unwrap_or(name).to_lowercase().as_str()) {
            (Some("Default"), _) => Ok(Self::Deflate),
            (Some("ZStandard"), _) => Ok(Self::Zstd),
            (_, name @ ("snappy" | "lz4")) => {
                Err(SparkError::unsupported(format!("writing text with the {name} codec")))
            }
            (_, name) => codec(
                name,
                &[
                    ("none", Self::None),
                    ("uncompressed", Self::None),
                    ("gzip", Self::Gzip),
                    ("deflate", Self::Deflate),
                    ("bzip2", Self::Bzip2),
                ],
            ),
        }
    }

    pub fn extension(self) -> &'static str {
        ["", ".gz", ".deflate", ".bz2", ".zst"][self as usize]
    }

    pub fn compress(self, sink: Sink) -> io::Result<Compressor> {
        Ok(match self {
            Self::None => Compressor::None(sink),
            Self::Gzip => Compressor::Gzip(GzEncoder::new(sink, flate2::Compression::default())),
            Self::Deflate => Compressor::Deflate(ZlibEncoder::new(sink, flate2::Compression::default())),
            Self::Bzip2 => Compressor::Bzip2(BzEncoder::new(sink, bzip2::Compression::best())),
            Self::Zstd => Compressor::Zstd(zstd::Encoder::new(sink, zstd::DEFAULT_COMPRESSION_LEVEL)?),
        })
    }
}

impl Compressor {
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::None(sink) => sink.write_all(bytes),
            Self::Gzip(sink) => sink.write_all(bytes),
            Self::Deflate(sink) => sink.write_all(bytes),
            Self::Bzip2(sink) => sink.write_all(bytes),
            Self::Zstd(sink) => sink.write_all(bytes),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::None(sink) => Ok(sink),
            Self::Gzip(sink) => sink.finish(),
            Self::Deflate(sink) => sink.finish(),
            Self::Bzip2(sink) => sink.finish(),
            Self::Zstd(sink) => sink.finish(),
        }?
        .flush()
    }
}

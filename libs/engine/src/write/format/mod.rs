//! Batches to the bytes of a file.

mod avro;
mod compression;
mod frames;
mod parquet;
mod stored;
mod text;

use std::io;

use arrow::array::RecordBatch;
use datafusion::error::Result;
use ferro_functions::formats::{Options, PlainLines, csv, json};
use ferro_functions::{ErrorKind, SparkError, StructField, Zone};
use serde::{Deserialize, Serialize};

use crate::batch::positional;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Format {
    pub kind: FormatKind,
    /// The writer's, with the session's defaults filled in.
    pub options: Options,
    pub zone: Zone,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FormatKind {
    /// `schema` is the columns as Spark's JSON, for the footer.
    Parquet {
        schema: String,
        millisecond_timestamps: bool,
    },
    Csv,
    Json,
    Text,
    Avro,
    /// An RDD's. Every task writes one file, even if it is empty, and names it by its number alone.
    Frames,
}

pub(super) type Sink = Box<dyn io::Write + Send>;

/// Writes one file.
pub(super) trait Encoder: Send {
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;

    /// The bytes of memory that `flush` would free.
    fn buffered(&self) -> usize {
        0
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()>;
}

/// A format whose options have been read.
pub(super) struct Encoders {
    /// Such as `.snappy.parquet`.
    pub extension: String,
    pub open: Box<dyn Fn(Sink) -> Result<Box<dyn Encoder>> + Send>,
}

impl Format {
    /// Fails as a task would on a bad option or type, by writing no rows to nowhere.
    pub fn check(&self, columns: &[StructField]) -> Result<()> {
        let mut encoder = (self.encoders(columns, None)?.open)(Box::new(io::sink()))?;
        encoder.write(&RecordBatch::new_empty(positional(columns.iter().map(|column| column.data_type.to_arrow()))))?;
        encoder.finish()
    }

    pub(super) fn encoders(&self, columns: &[StructField], sample: Option<&RecordBatch>) -> Result<Encoders> {
        let Self { kind, options, zone } = self;
        match kind {
            FormatKind::Parquet { schema, millisecond_timestamps } => {
                parquet::encoders(columns, options, schema, *millisecond_timestamps, sample)
            }
            FormatKind::Csv => text::csv_encoders(csv::Writer::new(options, *zone)?, columns, options),
            FormatKind::Json => text::encoders(json::Writer::new(options, *zone)?, "json", columns, options),
            FormatKind::Text => text::encoders(PlainLines, "txt", columns, options),
            FormatKind::Frames => frames::encoders(options),
            FormatKind::Avro => avro::encoders(columns, options),
        }
    }
}

/// The row of `codecs` whose name is `name`, in any case.
fn codec<T: Clone>(name: &str, codecs: &[(&str, T)]) -> Result<T, SparkError> {
    let found = codecs.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, codec)| codec.clone()).ok_or_else(|| {
        let names: Vec<_> = codecs.iter().map(|(name, _)| *name).collect();
        let message = format!("The codec {name} is not available. Available codecs are {}.", names.join(", "));
        SparkError::new(ErrorKind::IllegalArgument, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message)
    })
}

fn invalid_option(name: &str, wanted: &str) -> SparkError {
    SparkError::plain(ErrorKind::IllegalArgument, format!("The option '{name}' must be {wanted}."))
}

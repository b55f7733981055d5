//! Avro files. Their header and each of their blocks end in the same marker, at which they are split.

use std::io::{self, Read};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use arrow_avro::reader::{ReaderBuilder, read_header_info};
use arrow_avro::schema::AvroSchema;
use bytes::Bytes;
use datafusion::error::Result;
use ferro_functions::formats::Options;
use ferro_functions::{SparkError, StructField};
use futures::{StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;

use super::blocks::{Terminator, blocks};
use super::{Input, Rebase, corrupt};
use crate::batch::BATCH_ROWS;
use crate::run::Batches;
use crate::storage::Location;

const LONGEST_HEADER: u64 = 64 << 20;

pub(super) struct AvroFile {
    input: Input,
    header: Bytes,
    marker: Vec<u8>,
    /// The option `avroSchema`.
    wanted: Option<AvroSchema>,
    pub schema: SchemaRef,
    pub rebase: Rebase,
}

pub(crate) async fn avro_columns(input: Input, options: &Options) -> Result<Vec<StructField>> {
    let file = AvroFile::open(input, options).await?;
    Ok(file.schema.fields().iter().map(|field| StructField::from_arrow(field)).try_collect()?)
}

impl AvroFile {
    pub async fn open(input: Input, options: &Options) -> Result<Self> {
        let mut length = 64 << 10;
        let (header, marker) = loop {
            let start = input.read(0..length).await?;
            match read_header_info(&start[..]) {
                Ok(info) => break (start.slice(..info.header_len() as usize), info.sync().to_vec()),
                Err(_) if length < input.listed.size.min(LONGEST_HEADER) => length *= 8,
                Err(error) => return Err(corrupt(input.path(), "NO_HINT", &error)),
            }
        };
        let wanted = options.get("avroSchema").map(|json| AvroSchema::new(json.to_owned()));
        let reader =
            builder(wanted.clone()).build(&header[..]).map_err(|error| corrupt(input.path(), "NO_HINT", &error))?;
        let schema = reader.schema();
        // Arrow's reader would give their 16 bytes, where Spark gives their text.
        if schema
            .flattened_fields()
            .iter()
            .any(|field| field.metadata().get("logicalType").is_some_and(|kind| kind == "uuid"))
        {
            return Err(SparkError::unsupported("Avro's logical type uuid").into());
        }
        let noted = |key: &str| str::from_utf8(reader.avro_header().get(key)?).ok().map(str::to_owned);
        let rebase = Rebase::of_file(noted, false, options)?;
        drop(reader);
        Ok(Self { input, header, marker, wanted, schema, rebase })
    }

    pub fn path(&self) -> &Location {
        self.input.path()
    }

    pub fn read(self, columns: Vec<usize>) -> Batches {
        let range = self.input.listed.bytes.start.max(self.header.len() as u64)..self.input.listed.bytes.end;
        let blocks = blocks(&self.input, range, Terminator::Bytes(self.marker.clone()), None);
        let decode = move |block: Vec<u8>| {
            let batches = self.decode(&block, &columns).into_iter();
            let named = batches.map(|batch| batch.map_err(|error| corrupt(self.path(), "NO_HINT", &error)));
            stream::iter(named.collect_vec())
        };
        stream::once(future::ready(blocks)).try_flatten().map_ok(decode).try_flatten().boxed()
    }

    /// The rows up to the first error, and then that.
    fn decode(&self, blocks: &[u8], columns: &[usize]) -> Vec<Result<RecordBatch, ArrowError>> {
        // The reader counts rows by their values, so it needs some column.
        let decoded = if columns.is_empty() { vec![0] } else { columns.to_vec() };
        let reader = builder(self.wanted.clone()).with_projection(decoded).build(Read::chain(&self.header[..], blocks));
        let batches = std::iter::once(reader).flatten_ok().map(|batch| batch?);
        let cut_short =
            (!blocks.ends_with(&self.marker)).then(|| Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()));
        batches.chain(cut_short).take_while_inclusive(Result::is_ok).collect()
    }
}

fn builder(wanted: Option<AvroSchema>) -> ReaderBuilder {
    wanted.into_iter().fold(ReaderBuilder::new().with_batch_size(BATCH_ROWS), ReaderBuilder::with_reader_schema)
}

//! Avro files. Their header and each of their blocks end in the same marker, at which they are split.

mod schema;
mod unions;

use std::io::{self, Read};

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema};
use arrow::error::ArrowError;
use arrow_avro::errors::AvroError;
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
pub(super) use unions::without_union;

const LONGEST_HEADER: u64 = 64 << 20;

pub(super) struct AvroFile {
    input: Input,
    header: Bytes,
    data_start: u64,
    marker: Vec<u8>,
    /// The option `avroSchema`.
    wanted: Option<AvroSchema>,
    /// As the reader gives them.
    fields: Fields,
    pub rebase: Rebase,
}

pub(crate) async fn avro_columns(input: Input, options: &Options) -> Result<Vec<StructField>> {
    let file = AvroFile::open(input, options).await?;
    Ok(file.fields.iter().map(|field| schema::column(field)).try_collect()?)
}

impl AvroFile {
    pub async fn open(input: Input, options: &Options) -> Result<Self> {
        let damaged = |error: AvroError| corrupt(input.path(), "NO_HINT", &error);
        let mut length = 64 << 10;
        let (start, info) = loop {
            let start = input.read(0..length).await?;
            match read_header_info(&start[..]) {
                Ok(info) => break (start, info),
                Err(_) if length < input.listed.size.min(LONGEST_HEADER) => length *= 8,
                Err(error) => return Err(damaged(error)),
            }
        };
        let unreadable = |error| corrupt(input.path(), "NO_HINT", &error);
        let original = ReaderBuilder::new().build(&start[..]).map_err(unreadable)?;
        let noted = |key: &str| original.avro_header().get(key);
        let rebase = Rebase::of_file(|key| str::from_utf8(noted(key)?).ok().map(str::to_owned), false, options)?;
        let header = schema::plain_header(&info, noted("avro.codec")).map_err(damaged)?;
        // Such rows take no bytes, so the reader would find none.
        if original.schema().fields().iter().all(|field| *field.data_type() == DataType::Null) {
            return Err(SparkError::unsupported("an Avro file whose columns are all of the type null").into());
        }
        let wanted = options.get("avroSchema").map(schema::plain).transpose().map_err(damaged)?;
        let fields = builder(wanted.clone()).build(&header[..]).map_err(unreadable)?.schema().fields().clone();
        let (data_start, marker) = (info.header_len(), info.sync().to_vec());
        Ok(Self { input, header, data_start, marker, wanted, fields, rebase })
    }

    /// With Spark's types. A column that has none is an error only if it is read.
    pub fn schema(&self) -> Schema {
        let typed = |field: &FieldRef| {
            let column = schema::column(field).map(|column| Field::new(column.name, column.data_type.to_arrow(), true));
            column.unwrap_or_else(|_| Field::clone(field))
        };
        Schema::new(self.fields.iter().map(typed).collect_vec())
    }

    pub fn path(&self) -> &Location {
        self.input.path()
    }

    pub fn read(self, columns: Vec<usize>) -> Batches {
        let range = self.input.listed.bytes.start.max(self.data_start)..self.input.listed.bytes.end;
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

//! Parquet files, with Spark's types and footer.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use arrow::row::{RowConverter, SortField};
use datafusion::error::Result;
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use datafusion::parquet::basic::{Compression, Type};
use datafusion::parquet::file::metadata::KeyValue;
use datafusion::parquet::file::properties::{
    DEFAULT_PAGE_SIZE, EnabledStatistics, WriterProperties, WriterPropertiesBuilder,
};
use datafusion::parquet::schema::types::ColumnPath;
use ferro_conf::SPARK_VERSION;
use ferro_functions::formats::Options;
use ferro_functions::{SparkError, StructField};
use hashbrown::HashSet;
use itertools::Itertools;

use super::{Encoder, Encoders, Sink, codec, invalid_option, stored};
use crate::batch::BATCH_ROWS;

const ROW_GROUP_BYTES: usize = 128 << 20;
const SAMPLE_ROWS: usize = 4096;

struct ParquetFile {
    writer: ArrowWriter<Sink>,
    schema: SchemaRef,
    row_group_bytes: usize,
}

pub(super) fn encoders(
    columns: &[StructField],
    options: &Options,
    spark_schema: &str,
    millisecond_timestamps: bool,
    sample: Option<&RecordBatch>,
) -> Result<Encoders> {
    let encryption =
        ["parquet.encryption.column.keys", "parquet.encryption.footer.key", "parquet.encryption.uniform.key"];
    if encryption.iter().any(|name| options.get(name).is_some()) {
        return Err(SparkError::unsupported("Parquet encryption").into());
    }
    let (compression, infix) = compression(options.get("compression").unwrap_or("snappy"))?;
    // The version tells readers that dates follow the proleptic Gregorian calendar.
    let footer =
        [("org.apache.spark.version", SPARK_VERSION), ("org.apache.spark.sql.parquet.row.metadata", spark_schema)];
    let mut properties = WriterProperties::builder()
        .set_compression(compression)
        .set_coerce_types(true)
        .set_write_batch_size(BATCH_ROWS)
        .set_data_page_size_limit(size(options, "parquet.page.size")?.unwrap_or(DEFAULT_PAGE_SIZE))
        .set_key_value_metadata(Some(footer.map(|(key, value)| KeyValue::new(key.into(), value.to_owned())).into()))
        .set_dictionary_enabled(options.flag("parquet.enable.dictionary", true)?);
    for (index, column) in columns.iter().enumerate().filter(|(_, column)| !column.data_type.is_nested()) {
        properties = tune(properties, &column.name, options, sample.map(|sample| sample.column(index)))?;
    }
    let schema = stored::schema(columns, stored::Container::Parquet { millisecond_timestamps });
    // A float's bounds leave NaN out, and Spark skips a row group by them if they are equal.
    let leaves = ArrowSchemaConverter::new().with_coerce_types(true).convert(&schema)?;
    for leaf in leaves.columns().iter().filter(|leaf| matches!(leaf.physical_type(), Type::FLOAT | Type::DOUBLE)) {
        properties = properties.set_column_statistics_enabled(leaf.path().clone(), EnabledStatistics::None);
    }
    let settings = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_schema_root("spark_schema".into())
        .with_skip_arrow_metadata(true);
    let row_group_bytes = size(options, "parquet.block.size")?.unwrap_or(ROW_GROUP_BYTES);

    Ok(Encoders {
        extension: format!("{infix}.parquet"),
        open: Box::new(move |sink| {
            let writer = ArrowWriter::try_new_with_options(sink, schema.clone(), settings.clone())?;
            Ok(Box::new(ParquetFile { writer, schema: schema.clone(), row_group_bytes }))
        }),
    })
}

fn compression(name: &str) -> Result<(Compression, &'static str), SparkError> {
    if name.eq_ignore_ascii_case("lzo") {
        return Err(SparkError::unsupported("the lzo codec"));
    }
    let codecs = [
        ("none", (Compression::UNCOMPRESSED, "")),
        ("uncompressed", (Compression::UNCOMPRESSED, "")),
        ("snappy", (Compression::SNAPPY, ".snappy")),
        ("gzip", (Compression::GZIP(Default::default()), ".gz")),
        ("zstd", (Compression::ZSTD(Default::default()), ".zstd")),
        ("lz4", (Compression::LZ4, ".lz4hadoop")),
        ("lz4_raw", (Compression::LZ4_RAW, ".lz4raw")),
        ("brotli", (Compression::BROTLI(Default::default()), ".br")),
    ];
    codec(name, &codecs)
}

fn size(options: &Options, name: &str) -> Result<Option<usize>, SparkError> {
    let parse = |text: &str| text.trim().parse().ok().filter(|&size| size > 0);
    options.get(name).map(|text| parse(text).ok_or_else(|| invalid_option(name, "a positive number"))).transpose()
}

fn tune(
    mut properties: WriterPropertiesBuilder,
    column: &str,
    options: &Options,
    sample: Option<&ArrayRef>,
) -> Result<WriterPropertiesBuilder> {
    let path = ColumnPath::new(vec![column.to_owned()]);
    let setting = |name: &str, default| options.flag(&format!("{name}#{column}"), options.flag(name, default)?);
    if setting("parquet.bloom.filter.enabled", false)? {
        properties = properties.set_column_bloom_filter_enabled(path.clone(), true);
    }
    let repeats = sample.map_or(Ok(true), repeats_values)?;
    Ok(properties.set_column_dictionary_enabled(path, setting("parquet.enable.dictionary", repeats)?))
}

/// Whether a dictionary may pay. One for values that seldom come back is slow to fill, and is given up when full.
fn repeats_values(values: &ArrayRef) -> Result<bool> {
    if values.len() < SAMPLE_ROWS / 4 {
        // Spark does not find 0.0 in a dictionary that holds -0.0, and its own small files have none.
        return Ok(!values.data_type().is_floating());
    }
    let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
    let rows = converter.convert_columns(&[values.slice(0, values.len().min(SAMPLE_ROWS))])?;
    let runs = rows.iter().dedup().collect_vec();
    Ok(runs.len() < SAMPLE_ROWS / 8 || runs.iter().collect::<HashSet<_>>().len() * 10 < runs.len() * 9)
}

impl Encoder for ParquetFile {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.writer.write(&stored::batch(batch, &self.schema)?)?;
        if self.writer.in_progress_size() >= self.row_group_bytes { self.flush() } else { Ok(()) }
    }

    fn buffered(&self) -> usize {
        self.writer.memory_size()
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(self.writer.close().map(drop)?)
    }
}

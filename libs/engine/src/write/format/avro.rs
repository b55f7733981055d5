//! Avro container files.

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use arrow_avro::compression::CompressionCodec;
use arrow_avro::errors::AvroError;
use arrow_avro::schema::{AVRO_NAME_METADATA_KEY, AVRO_NAMESPACE_METADATA_KEY};
use arrow_avro::writer::format::AvroOcfFormat;
use arrow_avro::writer::{AvroWriter, WriterBuilder};
use datafusion::error::{DataFusionError, Result};
use ferro_functions::formats::Options;
use ferro_functions::{SparkError, SparkType, StructField};

use super::{Encoder, Encoders, Sink, codec, stored};

struct AvroFile {
    writer: AvroWriter<Sink>,
    schema: SchemaRef,
}

pub(super) fn encoders(columns: &[StructField], options: &Options) -> Result<Encoders> {
    if let Some(name) = ["avroSchema", "avroSchemaUrl"].into_iter().find(|name| options.get(name).is_some()) {
        return Err(SparkError::unsupported(format!("the write option {name}")).into());
    }
    check(&SparkType::Struct(columns.to_vec()))?;
    let codecs = [
        ("uncompressed", (None, "")),
        ("snappy", (Some(CompressionCodec::Snappy), ".snappy")),
        ("deflate", (Some(CompressionCodec::Deflate), ".deflate")),
        ("bzip2", (Some(CompressionCodec::Bzip2), ".bzip2")),
        ("xz", (Some(CompressionCodec::Xz), ".xz")),
        ("zstandard", (Some(CompressionCodec::ZStandard), ".zstandard")),
    ];
    let (compression, infix) = codec(options.get("compression").unwrap_or("snappy"), &codecs)?;
    let name = (AVRO_NAME_METADATA_KEY, options.get("recordName").unwrap_or("topLevelRecord"));
    let namespace = options.get("recordNamespace").map(|namespace| (AVRO_NAMESPACE_METADATA_KEY, namespace));
    let metadata = [name].into_iter().chain(namespace).map(|(key, value)| (key.to_owned(), value.to_owned()));
    let schema = stored::schema(columns, stored::Container::Avro);
    let named = Schema::clone(&schema).with_metadata(metadata.collect::<std::collections::HashMap<_, _>>());
    Ok(Encoders {
        extension: format!("{infix}.avro"),
        open: Box::new(move |sink| {
            let builder = WriterBuilder::new(named.clone()).with_compression(compression);
            let writer = builder.build::<_, AvroOcfFormat>(sink).map_err(external)?;
            Ok(Box::new(AvroFile { writer, schema: schema.clone() }))
        }),
    })
}

/// Refuses what the library would write under another name or type.
fn check(data_type: &SparkType) -> Result<(), SparkError> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    match data_type {
        SparkType::Struct(fields) => fields.iter().try_for_each(|StructField { name, data_type, .. }| {
            let message = format!("The datasource Avro cannot save the column `{name}`: Avro allows no such name.");
            if is_name(name) {
                check(data_type)
            } else {
                Err(SparkError::analysis("INVALID_COLUMN_NAME_AS_PATH", message))
            }
        }),
        SparkType::Array { element, .. } => check(element),
        SparkType::Map { key, value, .. } if **key == SparkType::String => check(value),
        _ if data_type.is_nested() || data_type.is_interval() || data_type.is_opaque() => {
            Err(SparkError::unsupported(format!("writing {} to Avro", data_type.sql())))
        }
        _ => Ok(()),
    }
}

fn external(error: AvroError) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

impl Encoder for AvroFile {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.writer.write(&stored::batch(batch, &self.schema)?).map_err(external)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.writer.finish().map_err(external)
    }
}

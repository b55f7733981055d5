//! The formats that can be written: the columns that each takes, and the settings that stand in for its options.

use std::collections::BTreeMap;

use ferro_conf::Conf;
use ferro_conf::settings::writing::{
    AVRO_COMPRESSION, JSON_IGNORE_NULL_FIELDS, PARQUET_COMPRESSION, PARQUET_LEGACY_FORMAT, PARQUET_TIMESTAMP_TYPE,
};
use ferro_engine::write::{Format, FormatKind};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField, Zone};

use crate::error::refuse;
use crate::name::quoted;
use crate::types::to_json;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Parquet,
    Csv,
    Json,
    Text,
    Avro,
}

impl Source {
    pub fn named(format: &str) -> Result<Self> {
        match format.to_lowercase().trim_start_matches("org.apache.spark.sql.") {
            "parquet" => Ok(Self::Parquet),
            "csv" | "com.databricks.spark.csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            "text" => Ok(Self::Text),
            "avro" | "com.databricks.spark.avro" => Ok(Self::Avro),
            "binaryfile" => {
                let message = "The feature is not supported: Write for the binary file data source.";
                Err(SparkError::new(ErrorKind::Unsupported, "UNSUPPORTED_FEATURE.WRITE_FOR_BINARY_SOURCE", message))
            }
            _ => Err(SparkError::unsupported(format_args!("writing to the data source `{format}`"))),
        }
    }

    /// The keys of `options` are in lower case.
    pub fn format(
        self,
        columns: &[StructField],
        options: &BTreeMap<String, String>,
        conf: &Conf,
        zone: Zone,
    ) -> Result<Format> {
        self.check(columns)?;
        let (kind, default) = match self {
            Self::Parquet => {
                let codec = options.get("parquet.compression").cloned();
                (
                    parquet(columns, conf)?,
                    Some(("compression", codec.unwrap_or_else(|| conf.get(&PARQUET_COMPRESSION)))),
                )
            }
            Self::Json => {
                (FormatKind::Json, Some(("ignoreNullFields", conf.get(&JSON_IGNORE_NULL_FIELDS).to_string())))
            }
            Self::Avro => (FormatKind::Avro, Some(("compression", conf.get(&AVRO_COMPRESSION)))),
            Self::Csv => (FormatKind::Csv, None),
            Self::Text => (FormatKind::Text, None),
        };
        let hadoop = conf.iter().filter_map(|(key, value)| Some((key.strip_prefix("spark.hadoop.")?, value)));
        let defaults = hadoop
            .filter(|(key, _)| key.starts_with("parquet."))
            .chain(default.iter().map(|(key, value)| (*key, value.as_str())));
        // The store's options may be secrets, and Spark writes text as UTF-8 whatever it is told.
        let is_wanted = |key: &str| !(key.contains("fs.") || self == Self::Text && key == "encoding");
        let given = options.iter().map(|(key, value)| (key.as_str(), value.as_str())).filter(|(key, _)| is_wanted(key));
        let format = Format { kind, options: defaults.chain(given).collect(), zone };
        format.check(columns)?;
        Ok(format)
    }

    fn check(self, columns: &[StructField]) -> Result<()> {
        let name = ["Parquet", "CSV", "JSON", "Text", "Avro"][self as usize];
        let is_empty = |inner: &SparkType| matches!(inner, SparkType::Struct(fields) if fields.is_empty());
        if SparkType::Struct(columns.to_vec()).contains(&is_empty) {
            let message = format!("The {name} datasource does not support writing empty or nested empty schemas.");
            return Err(SparkError::analysis("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", message));
        }
        if let Some(column) = columns.iter().find(|column| column.data_type.contains(&|inner| !self.takes(inner))) {
            let (column, data_type) = (quoted([&column.name]), column.data_type.sql());
            let message =
                format!("The {name} datasource doesn't support the column {column} of the type \"{data_type}\".");
            return Err(SparkError::analysis("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message));
        }
        if self == Self::Text && columns.len() > 1 {
            let message =
                format!("Text data source supports only a single column, and you have {} columns.", columns.len());
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1290", message));
        }
        Ok(())
    }

    fn takes(self, data_type: &SparkType) -> bool {
        match self {
            _ if *data_type == SparkType::CalendarInterval => false,
            Self::Text => *data_type == SparkType::String,
            Self::Csv => !data_type.to_arrow().is_nested() && *data_type != SparkType::Null,
            Self::Json | Self::Avro => !matches!(data_type, SparkType::Spatial { .. }),
            Self::Parquet => true,
        }
    }
}

fn parquet(columns: &[StructField], conf: &Conf) -> Result<FormatKind> {
    let (schema, timestamps) =
        (SparkType::Struct(columns.to_vec()), conf.get(&PARQUET_TIMESTAMP_TYPE).trim().to_uppercase());
    let has = |test: fn(&SparkType) -> bool| columns.iter().any(|column| column.data_type.contains(&test));
    refuse([
        (has(|inner| matches!(inner, SparkType::Spatial { .. })), "writing GEOGRAPHY and GEOMETRY to Parquet"),
        (
            !["TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"].contains(&timestamps.as_str())
                && has(|inner| *inner == SparkType::Timestamp),
            &format!("the setting {}={timestamps}", PARQUET_TIMESTAMP_TYPE.key()),
        ),
        (
            conf.get(&PARQUET_LEGACY_FORMAT) && has(|inner| inner.is_decimal() || inner.is_nested()),
            &format!("the setting {}=true", PARQUET_LEGACY_FORMAT.key()),
        ),
    ])?;
    Ok(FormatKind::Parquet {
        schema: to_json(&schema).to_string(),
        millisecond_timestamps: timestamps == "TIMESTAMP_MILLIS",
    })
}

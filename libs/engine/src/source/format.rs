//! The formats that are read, and how a task is told to read a table's files.

use arrow::array::RecordBatch;
use ferro_functions::formats::{Options, csv, json};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField, Zone};
use serde::{Deserialize, Serialize};

use crate::batch::positional;
use crate::read::Framing;
use crate::read::survey::Survey;
use crate::storage::Storage;

/// Formats of Spark and of its common plugins, which are refused rather than unknown.
const OTHERS: [&str; 8] = ["orc", "xml", "jdbc", "hive", "delta", "iceberg", "hudi", "kafka"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Parquet,
    Avro,
    Csv,
    Json,
    Text,
    Binary,
}

impl Format {
    const ALL: [Self; 6] = [Self::Parquet, Self::Avro, Self::Csv, Self::Json, Self::Text, Self::Binary];

    pub fn named(given: &str) -> Result<Self> {
        let name = given.to_lowercase();
        let prefixes =
            ["org.apache.spark.sql.execution.datasources.", "org.apache.spark.sql.", "com.databricks.spark."];
        let short = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)?.split('.').next()).unwrap_or(&name);
        match Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(short)) {
            Some(format) => Ok(format),
            None if OTHERS.contains(&short) => Err(SparkError::unsupported(format!("the data source `{given}`"))),
            None => {
                let message = format!("Failed to find the data source: {given}.");
                Err(SparkError::new(ErrorKind::Spark, "DATA_SOURCE_NOT_FOUND", message))
            }
        }
    }

    pub fn name(self) -> &'static str {
        ["parquet", "avro", "csv", "json", "text", "binaryFile"][self as usize]
    }

    /// Whether files of this format can give these data columns.
    pub fn check(self, columns: &[StructField]) -> Result<()> {
        if self == Self::Text && columns.len() > 1 {
            let message = format!("Text data source supports only a single column, and you have {}.", columns.len());
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1290", message));
        }
        let has_odd_keys =
            |inner: &SparkType| matches!(inner, SparkType::Map { key, .. } if **key != SparkType::String);
        let fits = |column: &StructField| match self {
            Self::Parquet => !column.data_type.contains(&|inner| *inner == SparkType::CalendarInterval),
            Self::Avro | Self::Json => !column.data_type.contains(&has_odd_keys),
            Self::Csv => !(column.data_type.is_nested() || column.data_type == SparkType::Null),
            Self::Text => column.data_type == SparkType::String,
            Self::Binary => Self::Binary
                .fixed_columns()
                .iter()
                .flatten()
                .any(|fixed| (&fixed.name, &fixed.data_type) == (&column.name, &column.data_type)),
        };
        columns.iter().find(|column| !fits(column)).map_or(Ok(()), |StructField { name, data_type, .. }| {
            let (format, data_type) = (self.name(), data_type.sql());
            let message =
                format!("The {format} datasource doesn't support the column `{name}` of the type \"{data_type}\".");
            Err(SparkError::analysis("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message))
        })
    }

    /// The columns of a format whose files all have the same.
    pub(super) fn fixed_columns(self) -> Option<Vec<StructField>> {
        use SparkType::{Binary, Long, String, Timestamp};
        let columns = match self {
            Self::Text => vec![("value", String)],
            Self::Binary => {
                vec![("path", String), ("modificationTime", Timestamp), ("length", Long), ("content", Binary)]
            }
            _ => return None,
        };
        Some(columns.into_iter().map(|(name, data_type)| StructField::new(name, data_type, true)).collect())
    }
}

/// What every task that reads a table needs to know, beside its own files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub format: Format,
    /// Without those of the store, which may be secret.
    pub options: Options,
    /// Over the session's.
    pub storage: Storage,
    pub zone: Zone,
    /// The columns that are in the files.
    pub data: Vec<StructField>,
    /// The partition columns, with a row for each folder.
    #[serde(with = "crate::plan::sent_batch")]
    pub partitions: RecordBatch,
    pub backfills: Vec<super::Backfill>,
    pub(crate) survey: Option<Survey>,
}

impl Reading {
    /// For files that are not in partitions. Text gives its lines as they are to a column of bytes.
    pub fn plain(format: Format, options: Options, data: Vec<StructField>) -> Self {
        let partitions = RecordBatch::new_empty(positional([]));
        Self {
            format,
            options,
            storage: Storage::default(),
            zone: Zone::UTC,
            data,
            partitions,
            backfills: Vec::new(),
            survey: None,
        }
    }

    pub fn is_survey(&self) -> bool {
        self.survey.is_some()
    }

    /// Finds what is wrong with the options before any task does.
    pub(super) fn check_options(&self) -> Result<()> {
        let options = &self.options;
        ["ignoreCorruptFiles", "ignoreMissingFiles"].iter().try_for_each(|name| options.flag(name, false).map(drop))?;
        if options.get("singleVariantColumn").is_some() {
            return Err(SparkError::unsupported("the option singleVariantColumn"));
        }
        match self.format {
            Format::Parquet | Format::Binary => return Ok(()),
            Format::Avro => return options.only(&[("positionalFieldMatching", "false"), ("ignoreExtension", "true")]),
            Format::Csv => drop(csv::Reader::new(options, self.zone)?.rows(&[], &self.data, &[])?),
            Format::Json => drop(json::Reader::new(options, self.zone)?.rows(&[], &[], &self.data)?),
            Format::Text => {}
        }
        Framing::of(self).map(drop)
    }
}

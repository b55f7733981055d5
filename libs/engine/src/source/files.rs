//! Opens files as a table: lists them, and learns their schema and statistics.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::common::Statistics;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::execution::runtime_env::RuntimeEnv;
use ferro_functions::{Result, SparkError, SparkType, StructField};
use itertools::Itertools;

use super::{Contents, Table, listing};
use crate::parquet::ParquetFile;
use crate::plan::FileRange;
use crate::storage::Storage;

/// How many footers the driver reads for its estimates, however many files there are.
const SAMPLED_FILES: usize = 8;

/// Options that change what Spark reads, with the one value that Ferro implements, if any.
const UNSUPPORTED_OPTIONS: &[(&str, &str)] = &[
    ("basePath", ""),
    ("datetimeRebaseMode", "corrected"),
    ("ignoreCorruptFiles", "false"),
    ("ignoreMissingFiles", "false"),
    ("int96RebaseMode", "corrected"),
    ("lineSep", ""),
    ("mergeSchema", "false"),
    ("modifiedAfter", ""),
    ("modifiedBefore", ""),
    ("pathGlobFilter", ""),
    ("recursiveFileLookup", "false"),
    ("wholeText", "false"),
];

/// The driver's access to files. It keeps the footers that it has read.
#[derive(Debug, Default)]
pub struct Files {
    runtime: RuntimeEnv,
}

#[derive(Debug)]
pub struct FileSet {
    pub files: Vec<FileRange>,
    /// Of some of the files, by the table's columns.
    pub samples: Vec<Statistics>,
    /// The size of all files over that of the sampled ones.
    pub scale: f64,
}

impl Files {
    /// The keys of `options` are in lower case.
    pub async fn open(
        &self,
        storage: &Storage,
        format: &str,
        paths: &[String],
        schema: Option<Vec<StructField>>,
        options: &BTreeMap<String, String>,
    ) -> Result<Arc<dyn TableProvider>> {
        refuse_unsupported(format, options)?;
        let mut files = Vec::new();
        for path in paths {
            files.extend(listing::list(storage, path).await?);
        }

        if format.eq_ignore_ascii_case("text") {
            return Ok(Arc::new(Table { schema: text_schema(schema)?, contents: Contents::Text(files.into()) }));
        }

        let mut sampled = Vec::new();
        for file in spread(&files) {
            sampled.push((file.size, ParquetFile::open(file, storage, &self.runtime).await?));
        }
        let schema = match (schema, sampled.first()) {
            (Some(columns), _) => table_schema(columns.into_iter().map(|column| Ok((column.name, column.data_type))))?,
            (None, Some((_, first))) => table_schema(first.columns())?,
            (None, None) => {
                let message = "Unable to infer schema for Parquet. It must be specified manually.";
                return Err(SparkError::analysis("UNABLE_TO_INFER_SCHEMA", message));
            }
        };
        // Statistics only guide the planner, so a file that does not fit the schema is left for its scan to report.
        let statistics =
            |file: &ParquetFile| DFParquetMetadata::statistics_from_parquet_metadata(file.footer(), &schema);
        let samples = sampled.iter().filter_map(|(_, file)| statistics(file).ok()).collect();
        let sampled_bytes: u64 = sampled.iter().map(|(size, _)| size).sum();
        let scale = files.iter().map(|file| file.size).sum::<u64>() as f64 / sampled_bytes.max(1) as f64;
        Ok(Arc::new(Table { schema, contents: Contents::Parquet(Arc::new(FileSet { files, samples, scale })) }))
    }
}

fn refuse_unsupported(format: &str, options: &BTreeMap<String, String>) -> Result<()> {
    if !["parquet", "text"].contains(&format.to_lowercase().as_str()) {
        return Err(SparkError::unsupported(format!("the data source `{format}`")));
    }
    for (name, implemented) in UNSUPPORTED_OPTIONS {
        if options.get(&name.to_lowercase()).is_some_and(|value| !value.eq_ignore_ascii_case(implemented)) {
            return Err(SparkError::unsupported(format!("the read option `{name}`")));
        }
    }
    Ok(())
}

/// The first file, the last, and some evenly between: in sorted data, those two hold the extremes.
fn spread(files: &[FileRange]) -> impl Iterator<Item = &FileRange> {
    let last = files.len().saturating_sub(1);
    (0..SAMPLED_FILES).map(move |step| step * last / (SAMPLED_FILES - 1)).dedup().filter_map(|index| files.get(index))
}

fn text_schema(given: Option<Vec<StructField>>) -> Result<SchemaRef> {
    let name = match given.as_deref() {
        None => "value",
        Some([only]) if only.data_type == SparkType::String => &only.name,
        Some(_) => return Err(SparkError::analysis("INVALID_SCHEMA", "The text data source gives one string column.")),
    };
    table_schema(std::iter::once(Ok((name.to_owned(), SparkType::String))))
}

fn table_schema(columns: impl Iterator<Item = Result<(String, SparkType)>>) -> Result<SchemaRef> {
    let fields: Vec<_> =
        columns.map_ok(|(name, data_type)| Field::new(name, data_type.to_arrow(), true)).try_collect()?;
    if let Some(name) = fields.iter().map(|field| field.name().to_lowercase()).duplicates().next() {
        let message = format!("The column `{name}` already exists. Choose another name or rename the existing column.");
        return Err(SparkError::analysis("COLUMN_ALREADY_EXISTS", message));
    }
    Ok(Arc::new(Schema::new(fields)))
}

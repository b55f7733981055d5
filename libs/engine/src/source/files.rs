//! Opens files as a table: lists them, and learns their columns and statistics.

use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::Statistics;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use ferro_conf::Conf;
use ferro_functions::formats::nullable_inside;
use ferro_functions::{Result, SparkError, SparkType, StructField, Zone};
use futures::future::join_all;
use itertools::Itertools;

use super::inference::{Analyst, Inferring};
use super::listing::{Listing, list};
use super::partitions::{Partitions, same};
use super::{Contents, Format, Read, Reading, Table};
use crate::parquet::ParquetFile;
use crate::plan::{Fact, FileRange, Origin};
use crate::read::Input;
use crate::storage::{Location, Storage};

/// How many footers the driver reads for its estimates, however many files there are.
const SAMPLED_FILES: usize = 8;

#[derive(Debug)]
pub struct FileSet {
    /// The data columns and then the partition columns, but for one that the files also have, which keeps its place.
    pub columns: Vec<StructField>,
    /// Where each of them comes from.
    pub origins: Vec<Origin>,
    pub partitions: Partitions,
    /// What the paths name, after globs.
    pub roots: Vec<Location>,
    pub files: Vec<FileRange>,
    pub reading: Arc<Reading>,
    /// Of some Parquet files, by `columns`.
    pub samples: Vec<Statistics>,
    /// The size of all files over that of the sampled ones.
    pub scale: f64,
    read: Read,
}

/// Lists the files anew. A read that has a schema needs no `analyst`.
pub async fn open(read: &Read, conf: &Conf, analyst: Option<&dyn Analyst>) -> Result<Table> {
    open_with(read, None, conf, analyst).await
}

/// Lists a table's paths again, and keeps its columns. A path that is gone has no files.
pub async fn reopen(set: &FileSet, conf: &Conf) -> Result<Table> {
    let read = Read { partitions: Some(set.partitions.columns.clone()), ..set.read.clone() };
    open_with(&read, Some(set), conf, None).await
}

async fn open_with(
    read: &Read,
    earlier: Option<&FileSet>,
    conf: &Conf,
    analyst: Option<&dyn Analyst>,
) -> Result<Table> {
    let (format, options) = (Format::named(&read.format)?, read.settled_options(conf)?);
    let mut reading = Reading {
        storage: Storage::default().with_options(&read.options),
        zone: options.zone(Zone::UTC)?,
        backfills: read.backfills.clone(),
        ..Reading::plain(format, options.clone(), Vec::new())
    };
    reading.check_options()?;
    let storage = Storage::new(conf).with(&reading.storage);
    let Listing { roots, mut files, folders } = list(read, &options, &storage).await?;
    let typed = read.schema.as_deref().unwrap_or_default();
    let partitions = Partitions::new(folders, read.partitions.as_deref(), typed, &options)?;
    let partition = |column: &StructField| partitions.columns.iter().position(|other| same(&other.name, &column.name));
    let data = match (earlier, &read.schema) {
        (Some(earlier), _) => earlier.reading.data.clone(),
        (_, Some(given)) => given.iter().filter(|column| partition(column).is_none()).cloned().collect(),
        _ => {
            let analyst =
                analyst.ok_or_else(|| SparkError::internal("files have no schema, and none can be inferred"))?;
            Inferring { reading: &reading, files: &files, storage: &storage, analyst }.columns().await?
        }
    };
    files.retain(|file| file.size > 0);
    // Spark trusts no file to be free of nulls.
    let nullable = |column: &StructField| StructField {
        data_type: nullable_inside(&column.data_type),
        nullable: true,
        ..column.clone()
    };
    (reading.data, reading.partitions) = (data.iter().map(nullable).collect(), partitions.values.clone());
    [&data, &partitions.columns].into_iter().try_for_each(|columns| refuse_duplicates(columns))?;
    format.check(&data)?;
    reading.check_options()?;

    let stored =
        data.iter().enumerate().map(|(index, column)| match (partition(column), format, column.name.as_str()) {
            (Some(partition), ..) => Origin::Partition(partition),
            (_, Format::Binary, "path") => Origin::Fact(Fact::Location),
            (_, Format::Binary, "modificationTime") => Origin::Fact(Fact::Modified),
            (_, Format::Binary, "length") => Origin::Fact(Fact::Size),
            _ => Origin::Data(index),
        });
    let origins = stored.chain((0..partitions.columns.len()).map(Origin::Partition)).unique().collect_vec();
    let column = |(index, origin): (usize, &Origin)| match origin {
        &Origin::Partition(partition) => nullable(&partitions.columns[partition]),
        _ => reading.data[index].clone(),
    };
    let columns = origins.iter().enumerate().map(column).collect_vec();
    let sampled = if format == Format::Parquet { &files[..] } else { &[] };
    let (samples, scale) = sample(sampled, &arrow_schema(&columns), &storage).await;
    let (reading, read) = (Arc::new(reading), read.clone());
    Ok(FileSet { columns, origins, partitions, roots, files, reading, samples, scale, read }.into_table())
}

impl FileSet {
    /// A table with a row for each different thing that the files suggest.
    pub(super) fn surveyed(reading: Reading, files: &[FileRange]) -> Table {
        let partitions = Partitions { columns: Vec::new(), values: reading.partitions.clone(), folders: Vec::new() };
        let set = Self {
            columns: vec![StructField::new("finding", SparkType::Binary, true)],
            origins: vec![Origin::Data(0)],
            partitions,
            roots: Vec::new(),
            files: files.iter().filter(|file| file.size > 0).cloned().collect(),
            reading: Arc::new(reading),
            samples: Vec::new(),
            scale: 1.0,
            read: Read::default(),
        };
        set.into_table()
    }

    fn into_table(self) -> Table {
        Table {
            schema: arrow_schema(&self.columns),
            contents: Contents::Files { set: Arc::new(self), facts: Vec::new() },
        }
    }
}

fn arrow_schema(columns: &[StructField]) -> SchemaRef {
    Arc::new(Schema::new(
        columns.iter().map(|column| Field::new(&column.name, column.data_type.to_arrow(), true)).collect_vec(),
    ))
}

/// Statistics only guide the planner, so a file that cannot be read or does not fit is left for its scan to report.
async fn sample(files: &[FileRange], schema: &SchemaRef, storage: &Storage) -> (Vec<Statistics>, f64) {
    // The first file, the last, and some evenly between: in sorted data, those two hold the extremes.
    let spread = (0..SAMPLED_FILES).map(|step| step * files.len().saturating_sub(1) / (SAMPLED_FILES - 1)).dedup();
    let spread = spread.filter_map(|index| files.get(index).cloned()).collect_vec();
    let sampled = join_all(spread.into_iter().map(|file| async move {
        let size = file.size;
        let opened = ParquetFile::open(Input::open(file, storage, Arc::default()).await.ok()?).await.ok()?;
        Some((size, DFParquetMetadata::statistics_from_parquet_metadata(opened.footer(), schema).ok()?))
    }));
    let (sizes, samples): (Vec<u64>, _) = sampled.await.into_iter().flatten().unzip();
    (samples, files.iter().map(|file| file.size).sum::<u64>() as f64 / sizes.iter().sum::<u64>().max(1) as f64)
}

fn refuse_duplicates(columns: &[StructField]) -> Result<()> {
    if let Some(name) = columns.iter().map(|column| column.name.to_lowercase()).duplicates().next() {
        let message = format!("The column `{name}` already exists. Choose another name or rename the existing column.");
        return Err(SparkError::analysis("COLUMN_ALREADY_EXISTS", message));
    }
    columns.iter().try_for_each(|column| {
        let mut inner = &column.data_type;
        while let SparkType::Array { element: next, .. } | SparkType::Map { value: next, .. } = inner {
            inner = next;
        }
        if let SparkType::Struct(fields) = inner { refuse_duplicates(fields) } else { Ok(()) }
    })
}

//! Learns the columns of files. Whatever needs more than the start of one file runs as a job.

use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use ferro_functions::formats::json::Inference;
use ferro_functions::formats::{csv, nullable_inside};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField};
use itertools::Itertools;

use super::partitions::same;
use super::{FileSet, Format, Reading, Table};
use crate::parquet::ParquetFile;
use crate::plan::FileRange;
use crate::read::csv::first_record;
use crate::read::survey::{Finding, Survey};
use crate::read::{Input, Tolerance, avro_columns};
use crate::storage::Storage;

/// What inference needs of a session.
#[async_trait]
pub trait Analyst: Sync {
    /// All the rows of a table, read by tasks.
    async fn rows_of(&self, table: Table) -> Result<RecordBatch>;

    /// A schema from Spark's JSON for it.
    fn parse_schema(&self, json: &str) -> Result<Vec<StructField>>;
}

pub(super) struct Inferring<'a> {
    pub reading: &'a Reading,
    pub files: &'a [FileRange],
    pub storage: &'a Storage,
    pub analyst: &'a dyn Analyst,
}

impl Inferring<'_> {
    pub async fn columns(&self) -> Result<Vec<StructField>> {
        let Reading { format, options, zone, .. } = self.reading;
        let found = match format {
            Format::Text | Format::Binary => format.fixed_columns(),
            _ if self.files.is_empty() => None,
            Format::Csv => Some(self.csv().await?),
            Format::Json => {
                let findings = self.survey(Survey::default(), Vec::new()).await?.into_iter();
                let merged = findings.map(|finding| SparkType::Struct(finding.columns)).reduce(Inference::merge);
                let inference = Inference::new(options, *zone)?;
                let settled = merged.and_then(|merged| inference.settle(merged));
                Some(if let Some(SparkType::Struct(columns)) = settled { columns } else { Vec::new() })
            }
            Format::Parquet if options.flag("mergeSchema", false)? => {
                let findings = self.survey(Survey::default(), Vec::new()).await?;
                let mut schemas = findings.into_iter().map(|finding| self.as_noted(finding));
                schemas
                    .next()
                    .map(|first| schemas.try_fold(first, |all, next| merge_columns(all, &next)))
                    .transpose()?
            }
            Format::Parquet | Format::Avro => self.first_schema().await?,
        };
        let message = format!("Unable to infer schema for {}. It must be specified manually.", format.name());
        found.ok_or_else(|| SparkError::analysis("UNABLE_TO_INFER_SCHEMA", message))
    }

    async fn open(&self, file: &FileRange) -> datafusion::error::Result<Input> {
        Input::open(file.clone(), self.storage, Arc::default()).await
    }

    /// Nothing, if the options forgive its error.
    fn unless_forgiven<T>(&self, outcome: datafusion::error::Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if Tolerance::of(&self.reading.options).forgives(&error) => Ok(None),
            outcome => Ok(Some(outcome?)),
        }
    }

    async fn survey(&self, survey: Survey, data: Vec<StructField>) -> Result<Vec<Finding>> {
        let reading = Reading { survey: Some(survey), data, ..self.reading.clone() };
        Ok(Finding::all(&self.analyst.rows_of(FileSet::surveyed(reading, self.files)).await?)?)
    }

    async fn first_schema(&self) -> Result<Option<Vec<StructField>>> {
        let (options, mut files) = (&self.reading.options, self.files.iter().collect_vec());
        files.sort_by_key(|file| &file.path);
        // Spark looks no further for Parquet, even if it is to ignore that file.
        files.truncate(if self.reading.format == Format::Parquet { 1 } else { usize::MAX });
        for file in files {
            let columns = async {
                match self.reading.format {
                    Format::Avro => avro_columns(self.open(file).await?, options).await,
                    _ => Ok(self.as_noted(ParquetFile::open(self.open(file).await?).await?.finding(options)?)),
                }
            };
            if let found @ Some(_) = self.unless_forgiven(columns.await)? {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Only Spark's own note tells an interval from a number, and holds comments.
    fn as_noted(&self, Finding { columns, noted }: Finding) -> Vec<StructField> {
        noted.and_then(|json| self.analyst.parse_schema(&json).ok()).unwrap_or(columns)
    }

    /// As in Spark, the names are those of the largest file.
    async fn csv(&self) -> Result<Vec<StructField>> {
        let (options, mut files) = (&self.reading.options, self.files.iter().collect_vec());
        files.sort_by_key(|file| std::cmp::Reverse(file.size));
        for file in files {
            let first = async { first_record(&self.open(file).await?, file.size, self.reading).await };
            let Some((first, reader)) = self.unless_forgiven(first.await)?.flatten() else { continue };
            let mut columns = reader.named_columns(&first)?;
            if options.flag("inferSchema", false)? {
                let header = options.flag("header", false)?.then_some(first);
                for finding in self.survey(Survey { header }, columns.clone()).await? {
                    for (column, found) in columns.iter_mut().zip(finding.columns) {
                        column.data_type = reader.merge(&column.data_type, &found.data_type);
                    }
                }
            }
            csv::Reader::settle(&mut columns);
            return Ok(columns);
        }
        Ok(Vec::new())
    }
}

fn merge_columns(mut all: Vec<StructField>, more: &[StructField]) -> Result<Vec<StructField>> {
    for column in more {
        match all.iter_mut().find(|known| same(&known.name, &column.name)) {
            Some(known) => known.data_type = merge(&column.name, &known.data_type, &column.data_type)?,
            None => all.push(column.clone()),
        }
    }
    Ok(all)
}

fn merge(name: &str, left: &SparkType, right: &SparkType) -> Result<SparkType> {
    use SparkType::{Array, Decimal, Map, Null, Struct};
    Ok(match (left, right) {
        (Struct(left), Struct(right)) => Struct(merge_columns(left.clone(), right)?),
        (Array { element: left, .. }, Array { element: right, .. }) => {
            SparkType::array(merge(name, left, right)?, true)
        }
        (Map { key, value, .. }, Map { key: other_key, value: other, .. }) => {
            SparkType::map(merge(name, key, other_key)?, merge(name, value, other)?, true)
        }
        (&Decimal { precision, scale }, &Decimal { precision: other, scale: other_scale }) if scale == other_scale => {
            Decimal { precision: precision.max(other), scale }
        }
        (Null, other) | (other, Null) => nullable_inside(other),
        _ if left == right => left.clone(),
        _ => {
            let message = format!("Failed merging schemas: `{name}` is {left} in one file and {right} in another.");
            return Err(SparkError::new(ErrorKind::Spark, "CANNOT_MERGE_SCHEMAS", message));
        }
    })
}

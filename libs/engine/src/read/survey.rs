//! A scan that gives, instead of a file's rows, the columns that it suggests. The driver merges these.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{AsArray, BinaryArray, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use ferro_functions::formats::json::Inference;
use ferro_functions::{SparkError, SparkType, StructField};
use futures::{StreamExt, TryStreamExt, future, stream};
use serde::{Deserialize, Serialize};

use super::csv::Records;
use super::{Framing, Input};
use crate::batch::assemble;
use crate::parquet::ParquetFile;
use crate::plan::{decode, encode};
use crate::run::Batches;
use crate::source::{Format, Reading};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The header of CSV, which is skipped wherever it comes.
    pub header: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub columns: Vec<StructField>,
    /// The schema that Spark noted in a file, as JSON.
    pub noted: Option<String>,
}

impl Finding {
    /// From the rows of a survey.
    pub fn all(rows: &RecordBatch) -> Result<Vec<Self>> {
        rows.columns()
            .iter()
            .filter_map(|column| column.as_binary_opt::<i32>())
            .flatten()
            .flatten()
            .map(decode)
            .collect()
    }
}

pub(super) fn file(input: Input, reading: Arc<Reading>, schema: SchemaRef) -> Batches {
    let survey = async move {
        let finding = match reading.format {
            Format::Csv => Finding { columns: csv(&input, &reading).await?, noted: None },
            Format::Json => Finding { columns: json(&input, &reading).await?, noted: None },
            _ => ParquetFile::open(input).await?.finding(&reading.options)?,
        };
        assemble(&schema, vec![Arc::new(BinaryArray::from_iter_values([encode(&finding)?]))], 1)
    };
    stream::once(survey).boxed()
}

/// Most files suggest what an earlier one did.
pub(super) fn distinct(findings: Batches) -> Batches {
    let mut seen = HashSet::new();
    let is_new =
        move |row: &RecordBatch| future::ready(seen.insert(row.column(0).as_binary::<i32>().value(0).to_vec()));
    findings.try_filter(is_new).boxed()
}

async fn csv(input: &Input, reading: &Reading) -> Result<Vec<StructField>> {
    let (mut columns, mut records) = (reading.data.clone(), Records::new(input, input.listed.bytes.clone(), reading)?);
    let header = reading.survey.as_ref().and_then(|survey| survey.header.as_deref());
    let spans_lines = reading.options.flag("multiLine", false)?;
    let mut skipped = usize::from(header.is_some() && spans_lines);
    while let Some(lines) = records.next().await? {
        let mut rows = lines.records().split_off(std::mem::take(&mut skipped));
        rows.retain(|&row| spans_lines || Some(row) != header);
        records.reader.widen(&mut columns, &rows)?;
    }
    Ok(columns)
}

async fn json(input: &Input, reading: &Reading) -> Result<Vec<StructField>> {
    let (inference, mut known) = (Inference::new(&reading.options, reading.zone)?, SparkType::Struct(Vec::new()));
    let mut blocks = Framing::of(reading)?.lines(input, input.listed.bytes.clone())?;
    let named =
        |error: SparkError| SparkError { message: format!("{} In {}.", error.message, input.path().uri()), ..error };
    while let Some(lines) = blocks.try_next().await? {
        known = inference.widen(known, &lines.records(), &lines.miscoded).map_err(named)?;
    }
    Ok(if let SparkType::Struct(columns) = known { columns } else { Vec::new() })
}

//! `spark.read.json` and `spark.read.csv` of a DataFrame of strings, which the driver collects and parses.

use arrow::array::{Array, AsArray, StructArray};
use ferro_engine::batch::{assemble, positional};
use ferro_engine::source::{self, Format, Read};
use ferro_functions::formats::json::Inference;
use ferro_functions::formats::{Options, csv, json, nullable_inside};
use ferro_functions::{Result, SparkError, SparkType, StructField};
use itertools::Itertools;

use super::{Relation, Resolver};
use crate::tree::Discovery;

type Parsed = (Vec<StructField>, StructArray);

impl Resolver<'_> {
    pub(super) fn parsed(&self, texts: &Discovery, read: &Read) -> Result<Relation> {
        let ([texts], format) = (texts.rows()?.1.columns(), Format::named(&read.format)?) else {
            return Err(SparkError::analysis("DATAFRAME_INPUT_NOT_SINGLE_COLUMN", "The input must have one column."));
        };
        let not_text = || SparkError::analysis("DATAFRAME_INPUT_NOT_STRING_TYPE", "The input must hold strings.");
        let records = texts.as_string_view_opt().ok_or_else(not_text)?.iter().flatten().collect_vec();
        // The text is decoded already, and every column is parsed whichever a query reads.
        let given = read.options.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let options = given.chain([("encoding", "UTF-8")]).collect();
        let nullable = |column: &StructField| StructField {
            data_type: nullable_inside(&column.data_type),
            nullable: true,
            ..column.clone()
        };
        let schema = read.schema.as_ref().map(|columns| columns.iter().map(nullable).collect_vec());
        format.check(schema.as_deref().unwrap_or_default())?;
        let (columns, rows) = match format {
            Format::Csv => self.csv_rows(records, schema, &options)?,
            _ => self.json_rows(&records, schema, &options)?,
        };
        let schema = positional(columns.iter().map(|column| column.data_type.to_arrow()));
        let batch = assemble(&schema, rows.columns().to_vec(), rows.len())?;
        self.scan(format.name(), source::local(schema, vec![batch]), columns)
    }

    fn json_rows(&self, records: &[&str], schema: Option<Vec<StructField>>, options: &Options) -> Result<Parsed> {
        let infer = || {
            let inference = Inference::new(options, self.context.time_zone)?;
            let found = inference.settle(inference.widen(SparkType::Struct(Vec::new()), records, &[])?);
            Result::<_>::Ok(if let Some(SparkType::Struct(columns)) = found { columns } else { Vec::new() })
        };
        let columns = schema.map_or_else(infer, Ok)?;
        let rows = json::Reader::new(options, self.context.time_zone)?.rows(records, &[], &columns)?;
        Ok((columns, rows))
    }

    fn csv_rows(&self, mut records: Vec<&str>, schema: Option<Vec<StructField>>, options: &Options) -> Result<Parsed> {
        let reader = csv::Reader::new(options, self.context.time_zone)?;
        let is_record = reader.line_test()?;
        records.retain(|record| is_record(record));
        let (first, has_header) = (records.first().copied().unwrap_or_default(), options.flag("header", false)?);
        records.retain(|&record| !has_header || record != first);
        let infer = || {
            let mut columns = reader.named_columns(first)?;
            reader.widen(&mut columns, if options.flag("inferSchema", false)? { &records } else { &[] })?;
            csv::Reader::settle(&mut columns);
            Result::<_>::Ok(columns)
        };
        let columns = schema.map_or_else(infer, Ok)?;
        if has_header {
            reader.check_header(first, &columns)?;
        }
        let rows = reader.rows(&records, &columns, &(0..columns.len()).collect_vec())?;
        Ok((columns, rows))
    }
}

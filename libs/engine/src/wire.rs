//! Between the engine's Arrow types and those that Spark Connect clients send and expect.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, make_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Fields, IntervalMonthDayNano, IntervalMonthDayNanoType, IntervalUnit, Schema};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField, map_children};

use crate::batch::{assemble, positional};

/// The schema of what [`to_client`] returns.
pub fn client_schema(columns: &[StructField]) -> Arc<Schema> {
    Arc::new(Schema::new(client_fields(columns)))
}

pub fn to_client(batch: &RecordBatch, columns: &[StructField]) -> Result<RecordBatch> {
    convert_batch(batch, &client_schema(columns), |micros| micros.checked_mul(1000))
}

pub fn from_client(batch: &RecordBatch, columns: &[StructField]) -> Result<RecordBatch> {
    convert_batch(batch, &positional(columns.iter().map(|column| column.data_type.to_arrow())), |nanos| {
        Some(nanos / 1000)
    })
}

fn convert_batch(batch: &RecordBatch, schema: &Arc<Schema>, time: fn(i64) -> Option<i64>) -> Result<RecordBatch> {
    if batch.num_columns() != schema.fields().len() {
        let (given, expected) = (batch.num_columns(), schema.fields().len());
        let message = format!("The data has {given} columns, but its schema has {expected}.");
        return Err(SparkError::analysis("ASSIGNMENT_ARITY_MISMATCH", message));
    }
    let columns = batch.columns().iter().zip(schema.fields()).map(|(array, field)| convert(array, field.data_type()));
    let columns = columns.map(|array| array.and_then(|array| retimed(array, time)));
    Ok(assemble(schema, columns.collect::<Result<_>>()?, batch.num_rows())?)
}

/// Changes the unit of time in calendar intervals, which is the microsecond in the engine and the nanosecond outside.
fn retimed(array: ArrayRef, time: fn(i64) -> Option<i64>) -> Result<ArrayRef> {
    if let Some(spans) = array.as_primitive_opt::<IntervalMonthDayNanoType>() {
        let too_long =
            || SparkError::new(ErrorKind::Arithmetic, "ARITHMETIC_OVERFLOW", "An interval is too long for Arrow.");
        let retime = |span: IntervalMonthDayNano| {
            time(span.nanoseconds).map(|nanoseconds| IntervalMonthDayNano { nanoseconds, ..span }).ok_or_else(too_long)
        };
        return Ok(Arc::new(spans.try_unary::<_, IntervalMonthDayNanoType, _>(retime)?));
    }
    if !has_spans(array.data_type()) {
        return Ok(array);
    }
    map_children(&array, |child| retimed(child.clone(), time))
}

fn has_spans(data_type: &DataType) -> bool {
    match data_type {
        DataType::List(child) | DataType::Map(child, _) => has_spans(child.data_type()),
        DataType::Struct(fields) => fields.iter().any(|field| has_spans(field.data_type())),
        other => *other == DataType::Interval(IntervalUnit::MonthDayNano),
    }
}

/// Changes how values are laid out, never what they are. Struct fields match by position.
pub(crate) fn convert(array: &ArrayRef, target: &DataType) -> Result<ArrayRef> {
    let children: Vec<&DataType> = match (array.data_type(), target) {
        (source, target) if source == target => return Ok(array.clone()),
        (DataType::List(_), DataType::List(child)) | (DataType::Map(..), DataType::Map(child, _)) => {
            vec![child.data_type()]
        }
        (DataType::Struct(source), DataType::Struct(fields)) if source.len() == fields.len() => {
            fields.iter().map(|field| field.data_type()).collect()
        }
        _ => return Ok(cast_with_options(array, target, &CastOptions { safe: false, ..CastOptions::default() })?),
    };
    let data = array.to_data();
    let converted = data.child_data().iter().zip(children);
    let converted = converted.map(|(child, target)| Ok(convert(&make_array(child.clone()), target)?.to_data()));
    let converted = converted.collect::<Result<_>>()?;
    Ok(make_array(data.into_builder().data_type(target.clone()).child_data(converted).build()?))
}

fn client_fields(fields: &[StructField]) -> Fields {
    fields.iter().map(|field| Field::new(&field.name, client_type(&field.data_type), true)).collect()
}

fn client_type(data_type: &SparkType) -> DataType {
    match data_type {
        SparkType::String => DataType::Utf8,
        SparkType::Array { element, .. } => DataType::List(Arc::new(Field::new("element", client_type(element), true))),
        SparkType::Map { key, value, .. } => {
            let pair = vec![Field::new("key", client_type(key), false), Field::new("value", client_type(value), true)];
            DataType::Map(Arc::new(Field::new_struct("entries", pair, false)), false)
        }
        SparkType::Struct(fields) => DataType::Struct(client_fields(&with_distinct_names(fields))),
        other => other.to_arrow(),
    }
}

/// Clients look nested fields up by name, and expect repeated names to be numbered: `a_0`, `a_1`.
fn with_distinct_names(fields: &[StructField]) -> Vec<StructField> {
    let count = |name: &str, among: &[StructField]| among.iter().filter(|field| field.name == name).count();
    let rename = |(index, field): (usize, &StructField)| match count(&field.name, fields) {
        1 => field.clone(),
        _ => StructField { name: format!("{}_{}", field.name, count(&field.name, &fields[..index])), ..field.clone() },
    };
    fields.iter().enumerate().map(rename).collect()
}

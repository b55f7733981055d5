//! The metrics of `DataFrame.observe`. Each is an aggregation of its own, over the rows that its query kept.

use arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use ferro_functions::{Result, SparkError, SparkType};
use ferro_sql::proto::execute_plan_response::ObservedMetrics;
use ferro_sql::proto::expression::Literal;
use ferro_sql::proto::expression::literal::{Array, Decimal, LiteralType, Map, Struct};
use ferro_sql::types::to_proto;
use ferro_sql::{Observation, Output};
use futures::TryStreamExt;
use itertools::Itertools;

use crate::Session;
use crate::caller::Caller;

pub(super) fn observations(output: &Output) -> Vec<Observation> {
    let (Output::Rows(query) | Output::Show { query, .. }) = output else { return Vec::new() };
    query.observations.iter().unique_by(|observation| (&observation.name, observation.frame)).cloned().collect()
}

pub(super) async fn measure(session: &Session, observation: Observation, caller: &Caller) -> Result<ObservedMetrics> {
    let Observation { name, frame, query } = observation;
    let columns = query.columns.clone();
    let batches: Vec<_> = session.execute(Output::Rows(query), caller).await?.try_collect().await?;
    let cells = batches.iter().filter(|batch| batch.num_rows() > 0).flat_map(|batch| batch.columns()).zip(&columns);
    let values = cells
        .map(|(array, column)| literal(ScalarValue::try_from_array(array, 0)?, &column.data_type))
        .try_collect()?;
    let keys = columns.into_iter().map(|column| column.name).collect();
    Ok(ObservedMetrics { name, values, keys, plan_id: frame.unwrap_or_default(), ..Default::default() })
}

#[expect(deprecated, reason = "clients read the types of nested values from these fields")]
fn literal(value: ScalarValue, data_type: &SparkType) -> Result<Literal> {
    let kind = match value {
        _ if value.is_null() => LiteralType::Null(to_proto(data_type)),
        ScalarValue::Boolean(Some(value)) => LiteralType::Boolean(value),
        ScalarValue::Int8(Some(value)) => LiteralType::Byte(value.into()),
        ScalarValue::Int16(Some(value)) => LiteralType::Short(value.into()),
        ScalarValue::Int32(Some(value)) => LiteralType::Integer(value),
        ScalarValue::Int64(Some(value)) => LiteralType::Long(value),
        ScalarValue::Float32(Some(value)) => LiteralType::Float(value),
        ScalarValue::Float64(Some(value)) => LiteralType::Double(value),
        ScalarValue::Utf8View(Some(value)) => LiteralType::String(value),
        ScalarValue::Binary(Some(value)) => LiteralType::Binary(value.into()),
        ScalarValue::Date32(Some(days)) => LiteralType::Date(days),
        ScalarValue::TimestampMicrosecond(Some(micros), Some(_)) => LiteralType::Timestamp(micros),
        ScalarValue::TimestampMicrosecond(Some(micros), None) => LiteralType::TimestampNtz(micros),
        ScalarValue::DurationMicrosecond(Some(micros)) => LiteralType::DayTimeInterval(micros),
        ScalarValue::Decimal128(Some(unscaled), precision, scale) => LiteralType::Decimal(Decimal {
            value: format!("{unscaled}E-{scale}"),
            precision: Some(precision.into()),
            scale: Some(scale.into()),
        }),
        ScalarValue::List(list) if let SparkType::Array { element, .. } = data_type => LiteralType::Array(Array {
            element_type: Some(to_proto(element)),
            elements: literals(&list.value(0), element)?,
        }),
        ScalarValue::Map(map) if let SparkType::Map { key, value, .. } = data_type => {
            let entries = map.value(0);
            LiteralType::Map(Map {
                key_type: Some(to_proto(key)),
                value_type: Some(to_proto(value)),
                keys: literals(entries.column(0), key)?,
                values: literals(entries.column(1), value)?,
            })
        }
        ScalarValue::Struct(row) if let SparkType::Struct(fields) = data_type => {
            let elements = row.columns().iter().zip(fields).map(|(column, field)| literals(column, &field.data_type));
            LiteralType::Struct(Struct {
                struct_type: Some(to_proto(data_type)),
                elements: elements.flatten_ok().try_collect()?,
            })
        }
        _ => return Err(SparkError::unsupported(format_args!("observed metrics of the type {}", data_type.sql()))),
    };
    Ok(Literal { literal_type: Some(kind), ..Default::default() })
}

fn literals(array: &ArrayRef, data_type: &SparkType) -> Result<Vec<Literal>> {
    (0..array.len()).map(|row| literal(ScalarValue::try_from_array(array, row)?, data_type)).collect()
}

//! Columns under the names and types that Parquet and Avro files give them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, make_array};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Field, FieldRef, Int32Type, IntervalUnit, IntervalYearMonthType, Schema, SchemaRef, TimeUnit,
    TimestampMicrosecondType, TimestampMillisecondType,
};
use datafusion::error::Result;
use ferro_functions::{SparkType, StructField};
use itertools::Itertools;

use crate::batch::assemble;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Container {
    Parquet { millisecond_timestamps: bool },
    Avro,
}

pub(super) fn schema(columns: &[StructField], format: Container) -> SchemaRef {
    let field = |column: &StructField| {
        stored_field(&Field::new(&column.name, column.data_type.to_arrow(), column.nullable), format)
    };
    Arc::new(Schema::new(columns.iter().map(field).collect_vec()))
}

fn stored_field(field: &Field, format: Container) -> Field {
    // Avro forbids the union of null with itself.
    let nullable = field.is_nullable() && (format, field.data_type()) != (Container::Avro, &DataType::Null);
    field.clone().with_data_type(stored_type(field.data_type(), format)).with_nullable(nullable)
}

fn stored_type(data_type: &DataType, format: Container) -> DataType {
    let inner = |field: &FieldRef| Arc::new(stored_field(field, format));
    match data_type {
        DataType::Interval(IntervalUnit::YearMonth) => DataType::Int32,
        DataType::Timestamp(_, zone @ Some(_)) if format == (Container::Parquet { millisecond_timestamps: true }) => {
            DataType::Timestamp(TimeUnit::Millisecond, zone.clone())
        }
        DataType::List(element) => DataType::List(inner(element)),
        // The Avro writer takes no views as keys.
        DataType::Map(entries, sorted) => DataType::Map(with_plain_keys(inner(entries)), *sorted),
        DataType::Struct(fields) if *data_type == SparkType::Variant.to_arrow() => {
            DataType::Struct(fields.iter().map(|field| Field::new(field.name(), DataType::Binary, false)).collect())
        }
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    }
}

fn with_plain_keys(entries: FieldRef) -> FieldRef {
    match entries.data_type() {
        DataType::Struct(pair) if *pair[0].data_type() == DataType::Utf8View => {
            let key = Arc::new(Field::clone(&pair[0]).with_data_type(DataType::Utf8));
            Arc::new(Field::clone(&entries).with_data_type(DataType::Struct([key, pair[1].clone()].into())))
        }
        _ => entries,
    }
}

pub(super) fn batch(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = batch.columns().iter().zip(schema.fields()).map(|(values, field)| store(values, field.data_type()));
    assemble(schema, columns.try_collect()?, batch.num_rows())
}

fn store(values: &ArrayRef, target: &DataType) -> Result<ArrayRef> {
    let children = match target {
        _ if values.data_type() == target => return Ok(values.clone()),
        DataType::Utf8 => return Ok(cast(values, target)?),
        DataType::Int32 => {
            return Ok(Arc::new(values.as_primitive::<IntervalYearMonthType>().reinterpret_cast::<Int32Type>()));
        }
        DataType::Timestamp(_, zone) => {
            let micros = values.as_primitive::<TimestampMicrosecondType>();
            let millis = micros.unary::<_, TimestampMillisecondType>(|micros| micros.div_euclid(1000));
            return Ok(Arc::new(millis.with_timezone_opt(zone.clone())));
        }
        DataType::List(child) | DataType::Map(child, _) => std::slice::from_ref(child),
        DataType::Struct(fields) => &fields[..],
        _ => &[],
    };
    let data = values.to_data();
    let children = data.child_data().iter().zip(children);
    let children = children.map(|(child, field)| Ok(store(&make_array(child.clone()), field.data_type())?.to_data()));
    let children = children.collect::<Result<_>>()?;
    Ok(make_array(data.into_builder().data_type(target.clone()).child_data(children).build()?))
}

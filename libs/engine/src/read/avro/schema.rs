//! An Avro schema as Spark understands it, which is not always as Arrow's reader does.

use arrow::datatypes::{DataType, Field};
use arrow_avro::errors::AvroError;
use arrow_avro::reader::HeaderInfo;
use arrow_avro::schema::{AVRO_NAME_METADATA_KEY, AvroSchema};
use bytes::Bytes;
use ferro_functions::{IntervalField, Result, SparkType, StructField};
use itertools::Itertools;
use prost::encoding::encode_varint;
use serde_json::{Value, json};

use super::unions::{Shape, members};

/// Spark reads these as the types below them.
const IGNORED_LOGICAL_TYPES: [&str; 5] =
    ["uuid", "time-millis", "timestamp-nanos", "local-timestamp-nanos", "duration"];

const VOID: &str = "ferro_void";

pub fn plain(json: &str) -> Result<AvroSchema, AvroError> {
    let mut schema = serde_json::from_str(json).map_err(|error| AvroError::ParseError(error.to_string()))?;
    simplify(&mut schema, 0);
    Ok(AvroSchema::new(schema.to_string()))
}

fn simplify(schema: &mut Value, depth: usize) {
    let entries = match schema {
        Value::Array(items) => return items.iter_mut().for_each(|item| simplify(item, depth)),
        Value::Object(entries) => entries,
        _ => return,
    };
    let is_ignored = |kind: &Value| IGNORED_LOGICAL_TYPES.iter().any(|ignored| kind == ignored);
    entries.retain(|key, value| !(key == "arrowTimeUnit" || key == "logicalType" && is_ignored(value)));
    let is_field = entries.contains_key("name");
    for (key, value) in entries {
        // The reader fails on a bare null inside a column. An empty record takes as few bytes.
        if depth > 1 && value == "null" && (key == "items" || key == "values" || key == "type" && is_field) {
            *value = json!({"type": "record", "name": VOID, "fields": []});
        } else {
            simplify(value, depth + 1);
        }
    }
}

/// A header for the same blocks, with the [`plain`] schema. The reader takes the writer's schema from nowhere else.
pub fn plain_header(info: &HeaderInfo, codec: Option<&[u8]>) -> Result<Bytes, AvroError> {
    let schema = plain(&info.writer_schema()?.json_string)?.json_string;
    let mut header = b"Obj\x01\x04".to_vec();
    for part in [b"avro.schema", schema.as_bytes(), b"avro.codec", codec.unwrap_or(b"null")] {
        // Lengths are signed.
        encode_varint(2 * part.len() as u64, &mut header);
        header.extend(part);
    }
    header.push(0);
    header.extend(info.sync());
    Ok(header.into())
}

pub fn column(field: &Field) -> Result<StructField> {
    let inner = |field: &Field| column(field).map(|column| column.data_type);
    let data_type = match field.data_type() {
        _ if field.metadata().get(AVRO_NAME_METADATA_KEY).is_some_and(|name| name == VOID) => SparkType::Null,
        DataType::Struct(fields) => SparkType::Struct(fields.iter().map(|field| column(field)).try_collect()?),
        DataType::List(element) => SparkType::array(inner(element)?, element.is_nullable()),
        DataType::Map(entries, _) if let DataType::Struct(pair) = entries.data_type() => {
            SparkType::map(SparkType::String, inner(&pair[1])?, pair[1].is_nullable())
        }
        DataType::Union(branches, _) => match members(branches) {
            Shape::Void => SparkType::Null,
            Shape::Widest(_, (_, widest)) | Shape::Single((_, widest)) => inner(widest)?,
            Shape::Struct(members) => {
                let member = |(_, field): &(_, Field)| column(field);
                SparkType::Struct(members.iter().map(member).try_collect()?)
            }
        },
        other => noted_interval(field).map_or_else(|| SparkType::from_arrow(other), Ok)?,
    };
    Ok(StructField::new(field.name(), data_type, field.is_nullable()))
}

/// Spark stores an interval as a number, with a note such as `"interval day to hour"`.
fn noted_interval(field: &Field) -> Option<SparkType> {
    let units = field.metadata().get("spark.sql.catalyst.type")?.trim_matches('"').strip_prefix("interval ")?;
    let (start, end) = units.split_once(" to ").unwrap_or((units, units));
    let (start, end) = (IntervalField::of_unit(start)?.0, IntervalField::of_unit(end)?.0);
    match field.data_type() {
        DataType::Int32 if start <= end && end <= IntervalField::Month => {
            Some(SparkType::YearMonthInterval { start, end })
        }
        DataType::Int64 if IntervalField::Day <= start && start <= end => {
            Some(SparkType::DayTimeInterval { start, end })
        }
        _ => None,
    }
}

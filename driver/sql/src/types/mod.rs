//! The forms in which types travel between client and server: DDL, JSON, protobuf and `printSchema`'s tree.

mod json;
mod proto;
mod tree;

use ferro_functions::{Result, SparkType, StructField};
use serde_json::Value;

pub(crate) use self::json::to_json;
pub(crate) use self::proto::from_proto;
pub use self::proto::{schema_to_proto, to_proto};
pub use self::tree::tree_string;
use crate::limits::{TYPE_DEPTH, TYPE_FIELDS};
pub use crate::text::data_type::parse_ddl;

/// Refuses a type that is too deep or too large to travel. In Arrow a map is two levels.
pub(crate) fn check_size(data_type: &SparkType) -> Result<()> {
    fn visit(data_type: &SparkType, depth: usize, seen: &mut usize) -> Result<()> {
        *seen += 1;
        TYPE_DEPTH.check(depth)?;
        TYPE_FIELDS.check(*seen)?;
        match data_type {
            SparkType::Array { element, .. } => visit(element, depth + 1, seen),
            SparkType::Map { key, value, .. } => {
                visit(key, depth + 2, seen).and_then(|()| visit(value, depth + 2, seen))
            }
            SparkType::Struct(fields) => fields.iter().try_for_each(|field| visit(&field.data_type, depth + 1, seen)),
            _ => Ok(()),
        }
    }
    visit(data_type, 0, &mut 0)
}

pub(crate) fn parse_json_or_ddl(text: &str) -> Result<SparkType> {
    match serde_json::from_str(text) {
        Ok(value @ (Value::Object(_) | Value::String(_))) => json::data_type(&value),
        // Only its message tells this error from others.
        Err(error) if error.to_string().starts_with("recursion limit") => Err(TYPE_DEPTH.exceeded()),
        _ => parse_ddl(text),
    }
}

/// A schema in JSON or in DDL. A type that is no struct makes one column, `value`.
pub fn parse_schema(text: &str) -> Result<Vec<StructField>> {
    Ok(match parse_json_or_ddl(text)? {
        SparkType::Struct(fields) => fields,
        other => vec![StructField::new("value", other, true)],
    })
}

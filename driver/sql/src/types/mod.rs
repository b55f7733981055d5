//! The forms in which types travel between client and server: DDL, JSON, protobuf and `printSchema`'s tree.

mod json;
mod proto;
mod tree;

use ferro_functions::{Result, SparkError, SparkType, StructField};

pub(crate) use self::json::to_json;
pub(crate) use self::proto::from_proto;
pub use self::proto::{schema_to_proto, to_proto};
pub use self::tree::tree_string;
pub use crate::text::data_type::parse_ddl;

/// Types are walked by plain recursion, here and in Arrow.
const MAX_TYPE_DEPTH: usize = 100;

/// The depth of a type's parts, if it is allowed.
pub(crate) fn deeper(depth: usize) -> Result<usize> {
    let too_deep = || SparkError::unsupported(format_args!("types nested over {MAX_TYPE_DEPTH} deep"));
    if depth < MAX_TYPE_DEPTH { Ok(depth + 1) } else { Err(too_deep()) }
}

pub(crate) fn parse_json_or_ddl(text: &str) -> Result<SparkType> {
    let value =
        serde_json::from_str(text).ok().filter(|value: &serde_json::Value| value.is_object() || value.is_string());
    value.map_or_else(|| parse_ddl(text), |value| json::data_type(&value))
}

/// A schema in JSON or in DDL. A type that is no struct makes one column, `value`.
pub fn parse_schema(text: &str) -> Result<Vec<StructField>> {
    Ok(match parse_json_or_ddl(text)? {
        SparkType::Struct(fields) => fields,
        other => vec![StructField::new("value", other, true)],
    })
}

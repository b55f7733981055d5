//! Types in the form of `DataType.json()`.

use ferro_functions::{Result, SparkError, SparkType, StructField};
use serde_json::Value;

use super::refuse_metadata;
use crate::text::data_type::parse_type;

pub fn data_type(json: &Value) -> Result<SparkType> {
    let may_be_null = |flag: &Value| flag.as_bool().unwrap_or(true);
    let field = |field: &Value| {
        refuse_metadata(Some(&field["metadata"].to_string()))?;
        let name = field["name"].as_str().ok_or_else(|| invalid(field))?;
        Ok(StructField::new(name, data_type(&field["type"])?, may_be_null(&field["nullable"])))
    };
    match (json.as_str(), json["type"].as_str()) {
        (Some(name), _) => parse_type(name),
        (_, Some("array")) => {
            Ok(SparkType::array(data_type(&json["elementType"])?, may_be_null(&json["containsNull"])))
        }
        (_, Some("map")) => {
            let (key, value) = (data_type(&json["keyType"])?, data_type(&json["valueType"])?);
            Ok(SparkType::map(key, value, may_be_null(&json["valueContainsNull"])))
        }
        (_, Some("struct")) => {
            let fields = json["fields"].as_array().ok_or_else(|| invalid(json))?;
            fields.iter().map(field).collect::<Result<_>>().map(SparkType::Struct)
        }
        (_, Some("udt")) => Err(SparkError::unsupported("user-defined types")),
        _ => Err(invalid(json)),
    }
}

fn invalid(json: &Value) -> SparkError {
    SparkError::analysis(
        "INVALID_JSON_DATA_TYPE",
        format!("Failed to convert the JSON string '{json}' to a data type."),
    )
}

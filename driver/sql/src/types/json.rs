//! Types in the form of `DataType.json()`.

use ferro_functions::{Metadata, Result, SparkError, SparkType, StructField};
use serde_json::{Value, json};

use crate::text::data_type::parse_type;

pub fn data_type(json: &Value) -> Result<SparkType> {
    let may_be_null = |flag: &Value| flag.as_bool().unwrap_or(true);
    let field = |field: &Value| {
        let metadata = Metadata::new(Some(&field["metadata"].to_string()));
        let name = field["name"].as_str().ok_or_else(|| invalid(field))?;
        Ok(StructField {
            metadata,
            ..StructField::new(name, data_type(&field["type"])?, may_be_null(&field["nullable"]))
        })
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

pub fn to_json(data_type: &SparkType) -> Value {
    let field = |field: &StructField| json!({"name": field.name, "type": to_json(&field.data_type), "nullable": field.nullable, "metadata": {}});
    match data_type {
        SparkType::Byte => json!("byte"),
        SparkType::Short => json!("short"),
        SparkType::Int => json!("integer"),
        SparkType::Long => json!("long"),
        SparkType::Array { element, contains_null } => {
            json!({"type": "array", "elementType": to_json(element), "containsNull": contains_null})
        }
        SparkType::Map { key, value, value_contains_null: nulls } => {
            json!({"type": "map", "keyType": to_json(key), "valueType": to_json(value), "valueContainsNull": nulls})
        }
        SparkType::Struct(fields) => json!({"type": "struct", "fields": fields.iter().map(field).collect::<Value>()}),
        other => json!(other.to_string()),
    }
}

fn invalid(json: &Value) -> SparkError {
    SparkError::analysis(
        "INVALID_JSON_DATA_TYPE",
        format!("Failed to convert the JSON string '{json}' to a data type."),
    )
}

//! Types in the form of `DataType.json()`.

use ferro_functions::{Metadata, Result, SparkError, SparkType, StructField, require_default_collation};
use serde_json::{Value, json};

use crate::text::data_type::parse_type;

/// How JSON names the reference system of a shape, and how DDL does.
const SYSTEMS: [(&str, &str); 5] =
    [(", SPHERICAL", ""), ("SRID:ANY", "any"), ("SRID:0", "0"), ("EPSG:3857", "3857"), ("OGC:CRS84", "4326")];

pub fn data_type(json: &Value) -> Result<SparkType> {
    let may_be_null = |flag: &Value| flag.as_bool().unwrap_or(true);
    let field = |field: &Value| {
        let metadata = Metadata::new(Some(&field["metadata"].to_string()));
        for collation in field["metadata"]["__COLLATIONS"].as_object().into_iter().flat_map(|all| all.values()) {
            require_default_collation(collation.as_str().unwrap_or_default().trim_start_matches("spark."))?;
        }
        let name = field["name"].as_str().ok_or_else(|| invalid(field))?;
        Ok(StructField {
            metadata,
            ..StructField::new(name, data_type(&field["type"])?, may_be_null(&field["nullable"]))
        })
    };
    match (json.as_str(), json["type"].as_str()) {
        (Some(name), _) => parse_type(&SYSTEMS.iter().fold(name.to_owned(), |name, (id, srid)| name.replace(id, srid))),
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
    let field = |field: &StructField| {
        let metadata =
            field.metadata.0.as_deref().and_then(|json| serde_json::from_str(json).ok()).unwrap_or(json!({}));
        json!({"name": field.name, "type": to_json(&field.data_type), "nullable": field.nullable, "metadata": metadata})
    };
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
        SparkType::Spatial { is_geography, .. } => {
            let (name, algorithm) = (data_type.to_string(), if *is_geography { SYSTEMS[0].0 } else { "" });
            let named = |name: String, (id, srid): &(&str, &str)| {
                name.replace(&format!("({srid})"), &format!("({id}{algorithm})"))
            };
            json!(SYSTEMS.iter().fold(name, named))
        }
        other => json!(other.to_string()),
    }
}

fn invalid(json: &Value) -> SparkError {
    SparkError::analysis(
        "INVALID_JSON_DATA_TYPE",
        format!("Failed to convert the JSON string '{json}' to a data type."),
    )
}

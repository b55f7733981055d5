//! What a table knows of a column beyond its type. As in Spark, it is kept in the column's metadata.

use ferro_functions::assignment::Length;
use ferro_functions::formats::nullable_inside;
use ferro_functions::{Metadata, SparkType, StructField, quote_if_needed};
use itertools::Itertools;
use serde_json::{Map, Value};

pub const COMMENT: &str = "comment";
/// The text of the expression that an `INSERT` falls back on.
pub const DEFAULT: &str = "CURRENT_DEFAULT";
/// The type as it was declared, if that has a `CHAR` or `VARCHAR`.
const DECLARED_TYPE: &str = "__CHAR_VARCHAR_TYPE_STRING";

fn notes(metadata: &Metadata) -> Map<String, Value> {
    metadata.0.as_deref().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

pub fn note(metadata: &Metadata, key: &str) -> Option<String> {
    notes(metadata).get(key)?.as_str().map(str::to_owned)
}

pub fn set_note(column: &mut StructField, key: &str, text: Option<&str>) {
    let mut notes = notes(&column.metadata);
    notes.remove(key);
    notes.extend(text.map(|text| (key.to_owned(), text.into())));
    column.metadata = Metadata::new(Some(&Value::Object(notes).to_string()));
}

/// Empty if no string in the column has a limit.
pub fn lengths(metadata: &Metadata) -> Vec<Length> {
    note(metadata, DECLARED_TYPE).map(|declared| crate::text::ddl::lengths(&declared)).unwrap_or_default()
}

pub fn with_lengths(mut column: StructField, lengths: &[Length]) -> StructField {
    if lengths.iter().any(|length| *length != Length::Any) {
        let declared = spell(&column.data_type, &mut lengths.iter().copied(), Style::Compact);
        set_note(&mut column, DECLARED_TYPE, Some(&declared));
    }
    column
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// As `DESCRIBE` has it.
    Compact,
    /// As `SHOW CREATE TABLE` has it.
    Sql,
}

pub fn declared_type(column: &StructField, style: Style) -> String {
    spell(&column.data_type, &mut lengths(&column.metadata).into_iter(), style)
}

fn spell(data_type: &SparkType, lengths: &mut dyn Iterator<Item = Length>, style: Style) -> String {
    let (gap, collation) = if style == Style::Sql { (" ", " COLLATE UTF8_BINARY") } else { ("", "") };
    let cased = |word: &str| if style == Style::Sql { word.to_uppercase() } else { word.to_owned() };
    match data_type {
        SparkType::String => match lengths.next() {
            Some(Length::Char(length)) => format!("{}({length}){collation}", cased("char")),
            Some(Length::Varchar(length)) => format!("{}({length}){collation}", cased("varchar")),
            _ => format!("{}{collation}", cased("string")),
        },
        SparkType::Array { element, .. } => format!("{}<{}>", cased("array"), spell(element, lengths, style)),
        SparkType::Map { key, value, .. } => {
            format!("{}<{},{gap}{}>", cased("map"), spell(key, lengths, style), spell(value, lengths, style))
        }
        SparkType::Struct(fields) => {
            let field = |field: &StructField| {
                let name = if style == Style::Sql { quote_if_needed(&field.name) } else { field.name.clone() };
                format!("{name}:{gap}{}", spell(&field.data_type, lengths, style))
            };
            format!("{}<{}>", cased("struct"), fields.iter().map(field).join(&format!(",{gap}")))
        }
        other if style == Style::Sql => other.sql(),
        other => other.to_string(),
    }
}

/// Files promise nothing about nulls, at any depth.
pub fn nullable(column: StructField) -> StructField {
    StructField { data_type: nullable_inside(&column.data_type), nullable: true, ..column }
}

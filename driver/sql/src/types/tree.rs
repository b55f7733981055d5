//! The text of `printSchema`.

use ferro_functions::{SparkType, StructField};

/// With a positive `level`, shows only that many levels.
pub fn tree_string(columns: &[StructField], level: Option<i32>) -> String {
    let levels = level.and_then(|level| usize::try_from(level).ok()).filter(|level| *level > 0).unwrap_or(usize::MAX);
    let mut tree = Tree { text: "root\n".to_owned(), levels };
    tree.fields(columns, 0);
    tree.text
}

struct Tree {
    text: String,
    levels: usize,
}

impl Tree {
    fn fields(&mut self, fields: &[StructField], depth: usize) {
        for field in fields {
            let name = crate::show::escape_controls(&field.name);
            self.node(&name, &field.data_type, &format!(" (nullable = {})", field.nullable), depth);
        }
    }

    fn node(&mut self, label: &str, data_type: &SparkType, remark: &str, depth: usize) {
        if depth >= self.levels {
            return;
        }
        self.text += &format!(" |{}-- {label}: {}{remark}\n", "    |".repeat(depth), type_name(data_type));
        match data_type {
            SparkType::Struct(fields) => self.fields(fields, depth + 1),
            SparkType::Array { element, contains_null } => {
                self.node("element", element, &format!(" (containsNull = {contains_null})"), depth + 1);
            }
            SparkType::Map { key, value, value_contains_null } => {
                self.node("key", key, "", depth + 1);
                self.node("value", value, &format!(" (valueContainsNull = {value_contains_null})"), depth + 1);
            }
            _ => {}
        }
    }
}

fn type_name(data_type: &SparkType) -> String {
    let name = match data_type {
        SparkType::Byte => "byte",
        SparkType::Short => "short",
        SparkType::Int => "integer",
        SparkType::Long => "long",
        SparkType::Array { .. } => "array",
        SparkType::Spatial { is_geography: true, .. } => "geography",
        SparkType::Spatial { .. } => "geometry",
        SparkType::Map { .. } => "map",
        SparkType::Struct(_) => "struct",
        other => return other.to_string(),
    };
    name.to_owned()
}

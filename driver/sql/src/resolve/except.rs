//! `* EXCEPT`, which may name columns and the fields inside them.

use ferro_functions::{Result, SparkError, SparkType, Typed, extract_value};
use itertools::Itertools;

use super::Resolver;
use super::expr::Item;
use super::lookup::{find, unresolved_column};
use crate::name::quoted;

impl Resolver<'_> {
    pub(super) fn except(&self, items: Vec<Item>, paths: &[&[String]]) -> Result<Vec<Item>> {
        if paths.is_empty() {
            return Ok(items);
        }
        let column = |item: &Item| item.source.clone().unwrap_or_else(|| self.new_column(&item.value));
        let columns = items.iter().map(column).collect_vec();
        let mut unwanted = Vec::new();
        for path in paths {
            let found = find(&columns, path)?.ok_or_else(|| unresolved_column(path, &columns))?;
            unwanted.push((found.column.id, &path[found.parts..]));
        }
        let mut kept = Vec::new();
        for (item, column) in items.into_iter().zip(&columns) {
            let inside = unwanted.iter().filter(|(id, _)| *id == column.id).map(|(_, rest)| *rest).collect_vec();
            match inside[..] {
                [] => kept.push(item),
                [[]] => {}
                _ if inside.iter().any(|rest| rest.is_empty()) => {
                    let message = format!("EXCEPT names {} twice, or also a part of it.", quoted([&column.name]));
                    return Err(SparkError::analysis("EXCEPT_OVERLAPPING_COLUMNS", message));
                }
                _ => {
                    let others =
                        self.except(self.fields_of(&item.value)?, &inside)?.into_iter().map(|field| field.value);
                    kept.push(self.apply("struct", others.collect_vec())?.named(item.value.name).into());
                }
            }
        }
        Ok(kept)
    }

    pub(super) fn fields_of(&self, base: &Typed) -> Result<Vec<Item>> {
        let SparkType::Struct(fields) = &base.data_type else {
            let message =
                format!("Can only star expand structs, but \"{}\" is \"{}\".", base.name, base.data_type.sql());
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1050", message));
        };
        let field = |name: &str| Ok(extract_value(base.clone(), name.into(), &self.context)?.named(name).into());
        fields.iter().map(|each| field(&each.name)).collect()
    }
}

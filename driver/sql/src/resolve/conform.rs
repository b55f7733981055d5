//! `DataFrame.to` and `na.replace`, which change values and keep their places.

use ferro_functions::{CastMode, Result, SparkError, SparkType, StructField, Typed, cast, extract_value};
use itertools::Itertools;

use super::expr::{Item, null};
use super::lookup::unresolved_column;
use super::scope::Column;
use super::select::Selection;
use super::set::field_names;
use super::{Relation, Resolver};
use crate::error::refuse;
use crate::name::{quoted, same};
use crate::tree::{ColumnRef, Expr};

/// Whether a value may be stored as the other type: an `INSERT` would allow it.
pub fn is_assignable(from: &SparkType, to: &SparkType) -> bool {
    use SparkType::{Array, Map, Null, String, Struct};
    match (from, to) {
        (Array { element: from, .. }, Array { element: to, .. }) => is_assignable(from, to),
        (Map { key, value, .. }, Map { key: to_key, value: to_value, .. }) => {
            is_assignable(key, to_key) && is_assignable(value, to_value)
        }
        (Struct(from), Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to).all(|(a, b)| is_assignable(&a.data_type, &b.data_type))
        }
        (Null, _) => true,
        (_, String) => !from.is_nested(),
        _ => from == to || (from.is_numeric() && to.is_numeric()) || (from.is_datetime() && to.is_datetime()),
    }
}

impl Resolver<'_> {
    pub(super) fn conform(&self, input: Relation, fields: &[StructField]) -> Result<Relation> {
        let (values, mut selection) =
            (input.scope.columns.iter().map(Column::value).collect_vec(), Selection::default());
        for field in fields {
            let value = self.conformed(&values, field)?;
            let value =
                value.ok_or_else(|| unresolved_column(std::slice::from_ref(&field.name), &input.scope.columns))?;
            let own = input.scope.named(&field.name).next().map(|column| &column.metadata);
            let metadata = own.filter(|_| field.metadata.0.is_none()).unwrap_or(&field.metadata).clone();
            selection.push(self, Item { source: Some(Column { metadata, ..self.new_column(&value) }), value });
        }
        self.finish_selection(input, selection)
    }

    /// The one of `values` that has `field`'s name, in its type. One that is missing is null, if it may be.
    fn conformed(&self, values: &[Typed], field: &StructField) -> Result<Option<Typed>> {
        let invalid = |condition: &str, problem: &str| {
            SparkError::analysis(condition, format!("Column or field {} {problem}.", quoted([&field.name])))
        };
        let found = values.iter().filter(|value| same(&value.name, &field.name)).at_most_one();
        let Some(value) = found.map_err(|_| invalid("AMBIGUOUS_COLUMN_OR_FIELD", "is ambiguous"))? else {
            return Ok(field.nullable.then(|| null(field.data_type.clone()).named(&field.name)));
        };
        if value.nullable && !field.nullable {
            return Err(invalid("NULLABLE_COLUMN_OR_FIELD", "is nullable while it's required to be non-nullable"));
        }
        let converted = match (&value.data_type, &field.data_type) {
            (from, to) if from == to => value.clone(),
            (SparkType::Struct(from), SparkType::Struct(to)) => {
                let part = |part: &StructField| {
                    let extracted = extract_value(value.clone(), part.name.as_str().into(), &self.context)?;
                    Ok::<_, SparkError>(Typed { nullable: part.nullable, ..extracted.named(&part.name) })
                };
                let parts: Vec<_> = from.iter().map(part).try_collect()?;
                let missing = |part: &StructField| {
                    invalid("UNRESOLVED_FIELD.WITH_SUGGESTION", &format!("has no field {}", quoted([&part.name])))
                };
                let parts: Vec<_> =
                    to.iter().map(|part| self.conformed(&parts, part)?.ok_or_else(|| missing(part))).try_collect()?;
                let rebuilt =
                    self.apply("when", [self.apply("isnotnull", [value.clone()])?, self.apply("struct", parts)?])?;
                Typed { nullable: value.nullable, ..rebuilt }
            }
            (from, to) => {
                refuse([(
                    field_names(from) != field_names(to) && from.is_nested() && to.is_nested(),
                    "`to` on collections of differing structs",
                )])?;
                if !is_assignable(from, to) {
                    let problem = format!("is of type \"{}\" while it's required to be \"{}\"", from.sql(), to.sql());
                    return Err(invalid("INVALID_COLUMN_OR_FIELD_DATA_TYPE", &problem));
                }
                cast(value.clone(), to, CastMode::Ansi, &self.context)?
            }
        };
        Ok(Some(converted.named(&field.name)))
    }

    /// Only columns of the old values' kind change: numbers, strings or booleans.
    pub(super) fn replace(&self, input: Relation, names: &[ColumnRef], pairs: &[(Expr, Expr)]) -> Result<Relation> {
        let pair =
            |(old, new): &(Expr, Expr)| Ok::<_, SparkError>((self.without_input(old)?, self.without_input(new)?));
        let pairs: Vec<_> = pairs.iter().map(pair).try_collect()?;
        let chosen = self.top_level_ids(&input.scope, names)?;
        let mut selection = Selection::default();
        for column in input.scope.columns.iter() {
            let is_alike = |(old, _): &(Typed, Typed)| {
                old.data_type == column.data_type || (old.data_type.is_numeric() && column.data_type.is_numeric())
            };
            if !pairs.first().is_some_and(is_alike) || !(names.is_empty() || chosen.contains(&column.id)) {
                selection.push(self, column.into());
                continue;
            }
            let mut branches = Vec::new();
            for (old, new) in pairs.iter().cloned() {
                branches.push(self.apply("=", [column.value(), old])?);
                branches.push(cast(new, &column.data_type, self.context.mode(), &self.context)?);
            }
            branches.push(column.value());
            selection.push(self, self.apply("when", branches)?.named(&*column.name).into());
        }
        self.finish_selection(input, selection)
    }
}

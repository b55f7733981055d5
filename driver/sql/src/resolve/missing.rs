//! `na.fill` and `na.drop`, for which NaN is as missing as null.

use ferro_functions::{Result, SparkError, SparkType, Typed, cast};
use itertools::Itertools;

use super::expr::{Reach, null};
use super::scope::{Column, Scope};
use super::select::Selection;
use super::{Relation, Resolver};
use crate::tree::{ColumnRef, Expr};

impl Resolver<'_> {
    /// One value goes to every chosen column of its kind. Several go to the columns in order, whatever their types.
    pub(super) fn fill_nulls(&self, input: Relation, names: &[ColumnRef], values: &[Expr]) -> Result<Relation> {
        let values: Vec<_> = values.iter().map(|value| self.without_input(value)).try_collect()?;
        let chosen = self.top_level_ids(&input.scope, names)?;
        let replacement = |column: &Column| match values.as_slice() {
            [value] => {
                let (from, to) = (&value.data_type, &column.data_type);
                let is_chosen = names.is_empty() || chosen.contains(&column.id);
                (is_chosen && (from == to || (from.is_numeric() && to.is_numeric()))).then_some(value)
            }
            _ => values.get(chosen.iter().position(|id| *id == column.id)?),
        };
        let mut selection = Selection::default();
        for column in input.scope.columns.iter() {
            let Some(value) = replacement(column) else {
                selection.push(self, column.into());
                continue;
            };
            let value = cast(value.clone(), &column.data_type, self.context.mode(), &self.context)?;
            let filled = self.apply("coalesce", [self.nan_as_null(column.value())?, value])?;
            selection.push(self, filled.named(&*column.name).into());
        }
        self.finish_selection(input, selection)
    }

    pub(super) fn top_level_ids(&self, scope: &Scope, names: &[ColumnRef]) -> Result<Vec<u64>> {
        let id = |name: &ColumnRef| {
            let found = scope.find(name, false)?.ok_or_else(|| scope.unresolved(name))?;
            if found.parts < name.parts.len() {
                return Err(SparkError::unsupported("filling or replacing the fields of a struct"));
            }
            Ok(found.column.id)
        };
        names.iter().map(id).collect()
    }

    pub(super) fn drop_nulls(
        &self,
        input: Relation,
        names: &[ColumnRef],
        min_present: Option<i32>,
    ) -> Result<Relation> {
        let values: Vec<_> = if names.is_empty() {
            input.scope.columns.iter().map(Column::value).collect()
        } else {
            let value = |name: &ColumnRef| self.names(&input.scope, Reach::Input).value(&Expr::Column(name.clone()));
            names.iter().map(value).try_collect()?
        };
        let present = values.into_iter().map(|value| self.apply("isnotnull", [self.nan_as_null(value)?]));
        let condition = match min_present {
            None => self.combine("and", present.try_collect()?)?.unwrap_or_else(|| true.into()),
            Some(minimum) => {
                let ones = present.map(|present| self.apply("int", [present?])).try_collect()?;
                self.apply(">=", [self.combine("+", ones)?.unwrap_or_else(|| 0.into()), minimum.into()])?
            }
        };
        self.keep_rows(input, condition)
    }

    fn nan_as_null(&self, value: Typed) -> Result<Typed> {
        if !value.data_type.is_floating() {
            return Ok(value);
        }
        self.apply("when", [self.apply("isnan", [value.clone()])?, null(SparkType::Null), value])
    }
}

//! DataFrame calls that change some columns and keep the others.

use ferro_functions::{Result, SparkError, Typed};
use itertools::Itertools;

use super::scope::Column;
use super::select::Selection;
use super::{Relation, Resolver};

use crate::tree::Expr;

impl Resolver<'_> {
    fn renamed(&self, column: &Column, name: &str) -> Column {
        Column {
            metadata: column.metadata.clone(),
            ..self.new_column(&Typed { name: name.to_owned(), ..column.value() })
        }
    }

    pub(super) fn rename_all(&self, input: Relation, names: &[String]) -> Result<Relation> {
        let (columns, given) = (input.scope.columns.len(), names.len());
        if columns != given {
            let message = format!("The number of names, {given}, does not match the number of columns, {columns}.");
            return Err(SparkError::analysis("ASSIGNMENT_ARITY_MISMATCH", message));
        }
        let columns =
            input.scope.columns.iter().zip(names).map(|(column, name)| self.renamed(column, name)).collect_vec();
        Ok(input.map_scope(|scope| scope.projected(columns)))
    }

    /// Each renaming sees the ones before it.
    pub(super) fn rename(&self, input: Relation, renames: &[(String, String)]) -> Relation {
        let rename = |column: Column, (from, to): &(String, String)| {
            if column.is_named(from) { self.renamed(&column, to) } else { column }
        };
        let columns =
            input.scope.columns.iter().map(|column| renames.iter().fold(column.clone(), rename)).collect_vec();
        input.map_scope(|scope| scope.projected(columns))
    }

    pub(super) fn with_columns(&self, input: Relation, columns: &[(String, Expr)]) -> Result<Relation> {
        self.require_distinct(columns.iter().map(|(name, _)| name.as_str()))?;
        if columns.iter().any(|(_, value)| super::generate::as_generator(value).is_some()) {
            return self.with_generated_columns(input, columns);
        }
        let mut selection = Selection::default();
        for column in input.scope.columns.iter() {
            match columns.iter().find(|(name, _)| column.is_named(name)) {
                Some((name, value)) => selection.push_aliased(self, &input.scope, value, name)?,
                None => selection.push(self, column.into()),
            }
        }
        for (name, value) in columns.iter().filter(|(name, _)| input.scope.named(name).next().is_none()) {
            selection.push_aliased(self, &input.scope, value, name)?;
        }
        self.finish_selection(input, selection)
    }

    /// What names no column is ignored, as in Spark.
    pub(super) fn drop_columns(&self, input: Relation, names: &[String], columns: &[Expr]) -> Result<Relation> {
        let mut ids = Vec::new();
        for column in columns {
            if let Expr::Column(name) = column {
                let found = input.scope.find(name, false)?.filter(|found| found.parts == name.parts.len());
                ids.extend(found.map(|found| found.column.id));
            }
        }
        let is_kept = |column: &&Column| !ids.contains(&column.id) && !names.iter().any(|name| column.is_named(name));
        let kept = input.scope.columns.iter().filter(is_kept).cloned().collect_vec();
        Ok(input.map_scope(|scope| scope.projected(kept)))
    }
}

//! The default values of columns.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use ferro_engine::source::Backfill;
use ferro_functions::assignment::fit_lengths;
use ferro_functions::{CastMode, Context, Result, SparkError, SparkType, StructField, Typed, cast, literal};

use super::column::{DEFAULT, lengths, note};
use super::entry::Table;
use crate::error::refuse;
use crate::name::{quoted, same};
use crate::resolve::{is_assignable, resolve_value};
use crate::session::Session;
use crate::text::{Lowering, Parameters};
use crate::tree::{Expr, FileSources, Plan, Source, Step};
use crate::view::Views;

/// The column's default, or else null.
pub fn default_value(column: &StructField, context: &Context) -> Result<Typed> {
    let Some(text) = note(&column.metadata, DEFAULT) else {
        return Ok(literal(ScalarValue::Null, column.data_type.clone()));
    };
    let invalid = |reason: &str, problem: &str| {
        let message = format!("The column {} has the DEFAULT value {text}, which {problem}.", quoted([&column.name]));
        SparkError::analysis(format!("INVALID_DEFAULT_VALUE.{reason}"), message)
    };
    let expr = Lowering::new(&mut FileSources::default(), &Parameters::default()).expression(&text)?;
    if matches!(expr, Expr::Subquery(..)) {
        return Err(invalid("SUBQUERY_EXPRESSION", "is a subquery"));
    }
    let not_constant = || invalid("NOT_CONSTANT", "is not a constant");
    let value = resolve_value(&expr, &Views::default(), *context).map_err(|_| not_constant())?;
    if value.expr.is_volatile() {
        return Err(invalid("NON_DETERMINISTIC", "is not deterministic"));
    }
    let to = &column.data_type;
    let misfit = || invalid("DATA_TYPE", &format!("is no \"{}\"", to.sql()));
    if value.data_type != SparkType::String && !is_assignable(&value.data_type, to) {
        return Err(misfit());
    }
    let value = cast(value, to, CastMode::Ansi, context).and_then(|value| value.constant()).map_err(|_| misfit())?;
    let value = fit_lengths(literal(value.ok_or_else(not_constant)?, to.clone()), &lengths(&column.metadata), true)?;
    Ok(literal(value.constant()?.ok_or_else(not_constant)?, to.clone()))
}

pub fn check_defaults(columns: &[StructField], format: &str, context: &Context) -> Result<()> {
    for column in columns.iter().filter(|column| note(&column.metadata, DEFAULT).is_some()) {
        if !["csv", "json", "orc", "parquet"].iter().any(|known| same(known, format)) {
            return Err(SparkError::analysis(
                "DEFAULT_UNSUPPORTED",
                format!("A {format} table cannot have DEFAULT values."),
            ));
        }
        default_value(column, context)?;
    }
    Ok(())
}

/// Replaces each `DEFAULT` in the rows or the select list of `plan`, whose values are for `targets`.
pub fn fill_in(plan: &mut Plan, targets: &[StructField], context: &Context) -> Result<()> {
    let is_keyword =
        |expr: &Expr| matches!(expr, Expr::Column(name) if matches!(&name.parts[..], [only] if same(only, "default")));
    let mut steps =
        plan.steps.iter_mut().rev().filter(|step| !matches!(step, Step::Alias(_) | Step::Limit(_) | Step::Sort { .. }));
    let rows = match (steps.next(), &mut plan.source) {
        (Some(Step::Select(items)), _) => std::slice::from_mut(items),
        (None, Source::Values { rows, .. }) => rows.as_mut_slice(),
        (None, Source::With { body, .. }) => return fill_in(body, targets, context),
        _ => return Ok(()),
    };
    for (cell, column) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(targets)) {
        if is_keyword(cell) {
            let value = default_value(column, context)?.constant()?.unwrap_or(ScalarValue::Null);
            *cell = if value.is_null() { Expr::null() } else { Expr::Literal(value, column.data_type.clone()) };
        } else if matches!(cell, Expr::Call(call) if call.args.iter().any(is_keyword)) {
            return Err(SparkError::analysis("DEFAULT_PLACEMENT_INVALID", "DEFAULT cannot be part of an expression."));
        }
    }
    Ok(())
}

impl Table {
    /// Makes the present defaults of the data columns from `first` on the values of the rows whose files lack them.
    pub(super) fn backfill(&mut self, first: usize, files: &Arc<BTreeSet<String>>, context: &Context) -> Result<()> {
        for (column, field) in self.data_columns().to_vec().iter().enumerate().skip(first) {
            if let Some(value) = default_value(field, context)?.constant()?.filter(|value| !value.is_null()) {
                let value = RecordBatch::try_from_iter([("default", value.to_array()?)])?;
                self.backfills.push(Backfill { column, value, files: files.clone() });
            }
        }
        Ok(())
    }
}

impl Session {
    /// The names of the files that will lack the `added` columns, if they cannot tell so themselves.
    pub(super) fn files_without(&self, table: &Table, added: &[StructField]) -> Result<BTreeSet<String>> {
        if same(&table.format, "parquet") || added.iter().all(|column| note(&column.metadata, DEFAULT).is_none()) {
            return Ok(BTreeSet::new());
        }
        let listed = self.catalog.files_of(&table.clone())?;
        let files = listed.files().into_iter().flat_map(|set| &set.files);
        let names: BTreeSet<_> = files.map(|file| file.path.name().to_owned()).collect();
        // Others' files may have the column after all.
        refuse([(table.external && !names.is_empty(), "a new column's DEFAULT in an external table of CSV or JSON")])?;
        Ok(names)
    }
}

//! Rows to columns.

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr::NullTreatment;
use datafusion::logical_expr::{Expr as DfExpr, lit};
use ferro_functions::{CallOptions, Result, SparkError, SparkType, Typed, cast, literal};
use itertools::Itertools;

use super::aggregate::has_aggregate;
use super::call::function;
use super::expr::{Item, Reach};
use super::scope::Scope;
use super::select::Selection;
use super::{Relation, Resolver, build};
use crate::tree::{Expr, GroupKeys, Pivot, PivotValues};

impl Resolver<'_> {
    pub(super) fn pivot(&self, input: Relation, pivot: &Pivot) -> Result<Relation> {
        let names = self.names(&input.scope, Reach::Input);
        let items =
            |exprs: &[Expr]| exprs.iter().map(|expr| names.items(expr)).flatten_ok().collect::<Result<Vec<_>>>();
        let column = names.value(&pivot.column)?;
        let aggregates = items(&pivot.aggregates)?.into_iter().map(|item| item.value).collect_vec();
        aggregates.iter().try_for_each(require_aggregate)?;
        if !column.data_type.is_orderable() {
            let message = format!("Invalid pivot column `{}`. Pivot columns must be comparable.", column.name);
            return Err(SparkError::analysis("INCOMPARABLE_PIVOT_COLUMN", message));
        }
        let keys = match &pivot.keys {
            Some(keys) => items(keys)?,
            None => {
                let read = aggregates.iter().chain([&column]).map(|value| build::fields_read(&value.expr));
                let read: Vec<_> = read.flatten_ok().try_collect()?;
                input.scope.columns.iter().filter(|column| !read.contains(&column.field)).map(Item::from).collect()
            }
        };
        let values = self.pivot_values(&input.scope, &pivot.values, &column.data_type)?;
        let (key_count, mut selection) = (keys.len(), Selection::default());
        keys.into_iter().for_each(|key| selection.push(self, key));

        // As in Spark, numbers are aggregated once for each group and value, so a cell with no rows is null.
        let in_two_phases =
            aggregates.iter().all(|value| value.data_type.is_numeric() || value.data_type == SparkType::Boolean);
        let (input, column, cells) = if in_two_phases {
            [&column].into_iter().chain(&aggregates).for_each(|value| selection.push(self, value.clone().into()));
            let groups = self.aggregate(input, std::mem::take(&mut selection), &GroupKeys::All)?;
            let columns = groups.scope.columns.clone();
            columns[..key_count].iter().for_each(|key| selection.push(self, key.into()));
            let first = |cell: &super::scope::Column| {
                function("first")?.call(vec![cell.value()], CallOptions::default(), &self.context)
            };
            (groups, columns[key_count].value(), columns[key_count + 1..].iter().map(first).try_collect()?)
        } else {
            (input, column, aggregates.clone())
        };
        for value in values {
            let is_value = self.apply("<=>", [column.clone(), value.clone()])?.expr;
            for (cell, aggregate) in cells.iter().zip(&aggregates) {
                let name =
                    if cells.len() == 1 { value.name.clone() } else { format!("{}_{}", value.name, aggregate.name) };
                selection
                    .push(self, Typed { expr: only_where(cell.expr.clone(), &is_value)?, name, ..cell.clone() }.into());
            }
        }
        Ok(self
            .aggregate(input, selection, &GroupKeys::All)?
            .map_scope(|scope| Scope::new(scope.columns.to_vec(), scope.frames)))
    }

    /// Each value in the type of the pivot column, under the name that it gives its columns.
    fn pivot_values(&self, scope: &Scope, values: &PivotValues, to: &SparkType) -> Result<Vec<Typed>> {
        let convert = |value: Typed, alias: Option<&str>| {
            if value.constant()?.is_none() {
                let message = format!("Literal expressions required for pivot values, found \"{}\".", value.name);
                return Err(SparkError::analysis("NON_LITERAL_PIVOT_VALUES", message));
            }
            let text = cast(value.clone(), &SparkType::String, self.context.mode(), &self.context)?.constant()?;
            let name = alias.or(text.as_ref().and_then(|text| text.try_as_str().flatten())).unwrap_or("null");
            let message = format!("Invalid pivot value '{name}': its type does not match the column's, {}.", to.sql());
            let converted = cast(value, to, self.context.mode(), &self.context);
            Ok(converted.map_err(|_| SparkError::analysis("PIVOT_VALUE_DATA_TYPE_MISMATCH", message))?.named(name))
        };
        match values {
            PivotValues::Listed(values) => {
                let names = self.names(scope, Reach::Input);
                let listed = |value: &Expr| match value {
                    Expr::Alias(value, alias) => convert(names.value(value)?, Some(alias)),
                    _ => convert(names.value(value)?, None),
                };
                values.iter().map(listed).collect()
            }
            PivotValues::Discovered(discovery) => {
                let (_, rows) = discovery.rows()?;
                let found = |row| convert(literal(ScalarValue::try_from_array(rows.column(0), row)?, to.clone()), None);
                (0..rows.num_rows()).map(found).collect()
            }
        }
    }
}

fn require_aggregate(value: &Typed) -> Result<()> {
    let hide = |node| {
        Ok(if matches!(node, DfExpr::AggregateFunction(_)) {
            Transformed::yes(lit(true))
        } else {
            Transformed::no(node)
        })
    };
    if has_aggregate(&value.expr) && !value.expr.clone().transform_down(hide)?.data.any_column_refs() {
        return Ok(());
    }
    let message = format!("Aggregate expression required for pivot, but '{}' has a column outside any.", value.name);
    Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1006", message))
}

/// Makes each aggregate in `expr` see only the rows that meet `condition`.
fn only_where(expr: DfExpr, condition: &DfExpr) -> Result<DfExpr> {
    let restrict = |mut node: DfExpr| {
        let DfExpr::AggregateFunction(call) = &mut node else { return Ok(Transformed::no(node)) };
        let own = call.params.filter.take();
        call.params.filter = Some(Box::new(own.into_iter().fold(condition.clone(), |all, own| all.and(*own))));
        if matches!(call.func.name(), "first" | "last" | "first_value" | "last_value") {
            call.params.null_treatment = Some(NullTreatment::IgnoreNulls);
        }
        Ok(Transformed::yes(node))
    };
    Ok(expr.transform_up(restrict)?.data)
}

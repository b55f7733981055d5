//! Steps that filter, order or move rows, and leave the columns as they are.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr as DfExpr, Filter, LogicalPlan, Sort};
use ferro_engine::logical;
use ferro_functions::{Result, SparkError, SparkType, Typed, cast, normalize_key, sort_key};
use itertools::Itertools;

use super::aggregate::{at_position, has_aggregate};
use super::expr::Reach;
use super::lookup::unresolved_column;
use super::subquery::as_filter_condition;
use super::window::forbid_windows;
use super::{Relation, Resolver, build};
use crate::tree::{Expr, SortKeys};

impl Resolver<'_> {
    pub(super) fn filter(&self, input: Relation, condition: &Expr) -> Result<Relation> {
        let condition = self.names(&input.scope, Reach::Dropped).value(condition)?;
        forbid_windows(&condition, MISPLACED_WINDOW)?;
        self.keep_true_rows(input, condition)
    }

    pub(super) fn keep_true_rows(&self, input: Relation, condition: Typed) -> Result<Relation> {
        if condition.data_type != SparkType::Boolean {
            let (name, data_type) = (&condition.name, condition.data_type.sql());
            let message = format!("Filter expression \"{name}\" of type \"{data_type}\" is not a boolean.");
            return Err(SparkError::analysis("DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", message));
        }
        self.keep_rows(input, condition)
    }

    pub(super) fn having(&self, mut input: Relation, condition: &Expr) -> Result<Relation> {
        if let Some(groups) = input.scope.grouping.as_mut().and_then(|grouping| grouping.before_windows.take()) {
            return self.having_before_windows(*groups, input.scope, condition);
        }
        let condition = self.names(&input.scope, Reach::KeysFirst).value(condition)?;
        forbid_windows(&condition, MISPLACED_WINDOW)?;
        self.keep_rows(input, cast(condition, &SparkType::Boolean, self.context.mode(), &self.context)?)
    }

    pub(super) fn keep_rows(&self, input: Relation, mut condition: Typed) -> Result<Relation> {
        let input = self.supply(input, [&mut condition], "INVALID_WHERE_CONDITION")?;
        input.map_plan(|plan| {
            let (plan, condition) = self.expose_correlated_keys(plan, as_filter_condition(condition.expr))?;
            Ok(LogicalPlan::Filter(Filter::try_new(condition, Arc::new(plan))?))
        })
    }

    /// As `supply_columns`, where no window function may be.
    fn supply<'v>(
        &self,
        input: Relation,
        values: impl IntoIterator<Item = &'v mut Typed>,
        misuse: &str,
    ) -> Result<Relation> {
        let values = Vec::from_iter(values);
        values.iter().try_for_each(|value| forbid_windows(value, MISPLACED_AGGREGATE))?;
        self.supply_columns(input, values, misuse)
    }

    /// Makes the plan produce all that `values` read: dropped columns, and further aggregates. `misuse` is the
    /// condition for an aggregate with no aggregation below it.
    pub(super) fn supply_columns<'v>(
        &self,
        Relation { plan, scope }: Relation,
        values: impl IntoIterator<Item = &'v mut Typed>,
        misuse: &str,
    ) -> Result<Relation> {
        let mut wanted = HashSet::new();
        for value in values {
            match &scope.grouping {
                Some(grouping) => {
                    value.expr = grouping.lift(self, std::mem::take(&mut value.expr))?;
                    if let Some(column) = grouping.ungrouped(&value.expr)? {
                        return Err(unresolved_column(&[column.name.to_string()], &scope.columns));
                    }
                }
                None if has_aggregate(&value.expr) => forbid_aggregates(value, misuse)?,
                None => {}
            }
            wanted.extend(build::fields_read(&value.expr)?);
        }
        let calls = scope.grouping.as_ref().map(|grouping| grouping.calls.borrow().clone()).unwrap_or_default();
        Ok(Relation { plan: build::expose(plan, wanted, &calls)?, scope })
    }

    pub(super) fn sort(&self, input: Relation, keys: &SortKeys, global: bool) -> Result<Relation> {
        let columns = &input.scope.columns;
        let mut keys = match keys {
            SortKeys::All(direction) => columns.iter().map(|column| (column.value(), *direction)).collect(),
            SortKeys::Listed(keys) => {
                let value = |key: &Expr| match key {
                    Expr::Ordinal(position) if self.context.order_by_ordinal => {
                        Ok(at_position(columns, *position, "ORDER")?.value())
                    }
                    _ => self.names(&input.scope, Reach::Unambiguous).value(key),
                };
                keys.iter().map(|(key, direction)| Ok((value(key)?, *direction))).collect::<Result<Vec<_>>>()?
            }
        };
        let input = self.supply(input, keys.iter_mut().map(|(key, _)| key), MISPLACED_AGGREGATE)?;
        let mut order = Vec::new();
        for (key, direction) in keys {
            if !key.data_type.is_orderable() {
                let message = format!("Cannot sort by \"{}\", whose type is \"{}\".", key.name, key.data_type.sql());
                return Err(SparkError::analysis("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message));
            }
            super::unnest::forbid_outer_references([&key.expr], "ORDER BY")?;
            super::unnest::forbid_joined_subqueries(&key.expr, "ORDER BY")?;
            if key.expr.as_literal().is_none() {
                order.push(sort_key(key, SortOptions::new(!direction.ascending, direction.nulls_first))?);
            }
        }
        input.map_plan(|plan| {
            Ok(match (order.is_empty(), global) {
                (true, _) => plan,
                (false, true) => LogicalPlan::Sort(Sort { expr: order, input: Arc::new(plan), fetch: None }),
                (false, false) => logical::sort_within_partitions(plan, order),
            })
        })
    }

    /// The operand of `LIMIT` or `OFFSET`.
    pub(super) fn row_count(&self, count: &Expr, clause: &str) -> Result<i64> {
        let invalid = |reason: &str, must_be: &str| {
            let message = format!("The {clause} expression must be {must_be}.");
            SparkError::analysis(format!("INVALID_LIMIT_LIKE_EXPRESSION.{reason}"), message)
        };
        let constant = match count {
            Expr::Column(_) => self.without_input(count).map_or(Ok(None), |variable| variable.constant())?,
            _ => self.without_input(count)?.constant()?,
        };
        match constant {
            Some(ScalarValue::Int32(Some(count))) if count >= 0 => Ok(count.into()),
            Some(ScalarValue::Int32(Some(count))) => {
                Err(invalid("IS_NEGATIVE", &format!("0 or more, but got {count}")))
            }
            Some(ScalarValue::Int32(None)) => Err(invalid("IS_NULL", "a number, but got null")),
            Some(_) => Err(invalid("DATA_TYPE", "of the type \"INT\"")),
            None => Err(invalid("IS_UNFOLDABLE", "a constant")),
        }
    }

    pub(super) fn repartition(&self, input: Relation, partitions: Option<i32>, keys: &[Expr]) -> Result<Relation> {
        let partitions = partitions.map(partition_count).transpose()?;
        let names = self.names(&input.scope, Reach::Dropped);
        let mut keys: Vec<_> = keys.iter().map(|key| names.value(key)).try_collect()?;
        if let Some(key) = keys.iter().find(|key| key.data_type.has_variant()) {
            let message = format!("Cannot partition by \"{}\", whose type is \"{}\".", key.name, key.data_type.sql());
            return Err(SparkError::analysis("UNSUPPORTED_FEATURE.PARTITION_BY_VARIANT", message));
        }
        let input = self.supply(input, &mut keys, MISPLACED_AGGREGATE)?;
        let keys: Vec<DfExpr> = keys.into_iter().map(|key| normalize_key(key).map(|key| key.expr)).try_collect()?;
        input.map_plan(|plan| Ok(logical::repartition(plan, partitions, keys)))
    }
}

const MISPLACED_WINDOW: &str = "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE";
pub const MISPLACED_AGGREGATE: &str = "UNSUPPORTED_EXPR_FOR_OPERATOR";

pub fn forbid_aggregates(value: &Typed, condition: &str) -> Result<()> {
    if !has_aggregate(&value.expr) {
        return forbid_windows(value, MISPLACED_AGGREGATE);
    }
    Err(SparkError::analysis(condition, format!("An aggregate function is not allowed here: \"{}\".", value.name)))
}

pub(super) fn coalesce(input: Relation, partitions: i32) -> Result<Relation> {
    input.map_plan(|plan| Ok(logical::coalesce(plan, partition_count(partitions)?)))
}

pub fn partition_count(count: impl Into<i64>) -> Result<usize> {
    let count = count.into();
    usize::try_from(count).ok().filter(|count| *count > 0).ok_or_else(|| {
        SparkError::analysis("INVALID_PARTITION_COUNT", format!("Number of partitions ({count}) must be positive."))
    })
}

//! `GROUP BY`, and the removal of duplicates.

use std::cell::RefCell;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan};
use ferro_functions::{Result, SparkError, Typed, grouping_key};
use itertools::Itertools;

use super::build::{self, Output};
use super::expr::{Item, Names, Reach};
use super::grouping_sets::{Expansion, GROUPING, GROUPING_ID, lift_grouping};
use super::lookup::{require_comparable, unresolved_column};
use super::rows::MISPLACED_AGGREGATE;
use super::scope::{Column, Field, Scope};
use super::select::Selection;
use super::window::{forbid_windows, has_window};
use super::{Relation, Resolver};
use crate::name::quoted;
use crate::tree::{Expr, GroupKeys};

pub fn has_aggregate(expr: &DfExpr) -> bool {
    expr.exists(|node| Ok(matches!(node, DfExpr::AggregateFunction(_)))).unwrap_or(false)
}

/// An aggregation, as the expressions above it see it.
pub struct Grouping {
    pub input: Box<Scope>,
    /// Each key as the query wrote it, and the field that holds it above the aggregation.
    keys: Vec<Output>,
    /// What must be computed below the aggregation.
    computed_first: Vec<Output>,
    pub calls: RefCell<Vec<Output>>,
    expansion: Option<Expansion>,
    /// The groups and the select list, if it has windows. `HAVING` goes between the two.
    pub before_windows: Option<Box<(LogicalPlan, Selection)>>,
}

impl Grouping {
    fn new(resolver: &Resolver, input: Scope, keys: Vec<Typed>) -> Result<Self> {
        let mut grouping = Self {
            input: Box::new(input),
            keys: Vec::new(),
            computed_first: Vec::new(),
            calls: RefCell::default(),
            expansion: None,
            before_windows: None,
        };
        for key in keys.into_iter().unique_by(|key| key.expr.clone()) {
            if key.data_type.has_variant() {
                let message = format!("Cannot group by \"{}\", whose type is \"{}\".", key.name, key.data_type.sql());
                return Err(SparkError::analysis("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", message));
            }
            let written = key.expr.clone();
            let key = grouping_key(key)?;
            let field = Field::of(&key.expr).unwrap_or_else(|| {
                let field = resolver.new_field(&key.name);
                grouping.computed_first.push((field.clone(), key.expr));
                field
            });
            grouping.keys.push((field, written));
        }
        Ok(grouping)
    }

    pub fn has_key(&self, field: &Field) -> bool {
        self.keys.iter().any(|(_, key)| Field::of(key).as_ref() == Some(field))
    }

    /// Rewrites an expression over the input as one over the keys and aggregates, and notes the aggregates it needs.
    pub(super) fn lift(&self, resolver: &Resolver, expr: DfExpr) -> Result<DfExpr> {
        let lifted = expr.transform_down(|node| {
            let holder = |outputs: &[Output]| {
                outputs
                    .iter()
                    .find(|(_, value)| super::equivalence::equivalent(value, &node))
                    .map(|(field, _)| field.clone())
            };
            let field = match (holder(&self.keys), &node) {
                (Some(key), _) => key,
                (None, DfExpr::AggregateFunction(call)) if [GROUPING, GROUPING_ID].contains(&call.func.name()) => {
                    return Ok(Transformed::new(
                        lift_grouping(self.expansion.as_ref(), call)?,
                        true,
                        TreeNodeRecursion::Jump,
                    ));
                }
                (None, DfExpr::AggregateFunction(call)) => {
                    let mut calls = self.calls.borrow_mut();
                    holder(&calls).unwrap_or_else(|| {
                        let field = resolver.new_field(call.func.name());
                        calls.push((field.clone(), node.clone()));
                        field
                    })
                }
                (None, _) => return Ok(Transformed::no(node)),
            };
            Ok(Transformed::new(field.expr(), true, TreeNodeRecursion::Jump))
        })?;
        Ok(lifted.data)
    }

    /// A column of the input that a lifted expression still reads, though it is no key.
    pub fn ungrouped(&self, lifted: &DfExpr) -> Result<Option<&Column>> {
        let is_key = |field: &Field| self.keys.iter().any(|(key, _)| key == field);
        let of_input = |field: &Field| self.input.columns.iter().chain(&self.input.hidden).find(|c| c.field == *field);
        Ok(build::fields_read(lifted)?.iter().filter(|field| !is_key(field)).find_map(of_input))
    }

    fn build(&mut self, resolver: &Resolver, input: LogicalPlan) -> Result<LogicalPlan> {
        if self.keys.is_empty() && self.calls.borrow().is_empty() {
            // DataFusion has no aggregation of nothing.
            self.lift(resolver, resolver.apply("count", [1.into()])?.expr)?;
        }
        // DataFusion turns a subquery into a join in a projection, but not in an aggregate's argument.
        let mut hoist = |node: DfExpr| {
            if build::as_subquery(&node).is_none() || !build::needs_join(&node) {
                return Ok(Transformed::no(node));
            }
            let field = resolver.new_field("subquery");
            self.computed_first.push((field.clone(), node));
            Ok(Transformed::yes(field.expr()))
        };
        for (_, call) in self.calls.get_mut() {
            *call = std::mem::take(call).transform_down(&mut hoist)?.data;
        }
        let input = build::extend(input, self.computed_first.drain(..))?;
        let input = self.expansion.iter().try_fold(input, |input, expansion| expansion.build(input))?;
        build::aggregate(Arc::new(input), self.keys.iter().map(|(key, _)| key.expr()).collect(), &self.calls.borrow())
    }
}

impl Resolver<'_> {
    pub(super) fn aggregate(&self, input: Relation, mut selection: Selection, keys: &GroupKeys) -> Result<Relation> {
        let mut sets = None;
        let values: Vec<_> = match keys {
            GroupKeys::All => selection.values.iter().filter(|value| !has_aggregate(&value.expr)).cloned().collect(),
            GroupKeys::Listed(keys) => self.listed_keys(&input.scope, &selection, keys)?,
            GroupKeys::Sets(written) => sets.insert(self.sets(&input.scope, &selection, written)?).keys.clone(),
        };
        super::unnest::forbid_outer_references(
            values.iter().chain(&selection.values).map(|value: &Typed| &value.expr),
            "an aggregation",
        )?;
        values.iter().try_for_each(|key| forbid_windows(key, MISPLACED_AGGREGATE))?;
        let mut scope = input.scope;
        let frames = scope.frames.clone();
        scope.grouping = None;
        let mut grouping = Grouping::new(self, scope, values)?;
        if let Some(sets) = sets {
            grouping.expansion = Some(sets.expand(self, &mut grouping.keys));
            for (column, value) in selection.columns.iter_mut().zip(&selection.values) {
                column.nullable |= sets.rolled_up().any(|key| key.expr == value.expr);
            }
        }
        let lifted = selection.values.iter().map(|value| grouping.lift(self, value.expr.clone()));
        let lifted: Vec<_> = lifted.try_collect()?;
        let mut below = grouping.keys.iter().map(|(_, key)| (key, "GROUP_BY")).collect_vec();
        let calls = grouping.calls.borrow().clone();
        below.extend(calls.iter().map(|(_, call)| (call, "AGGREGATE_FUNC")));
        for (expr, place) in below {
            if build::fields_read(expr)?.iter().any(|field| selection.computes(field)) {
                let message = "A lateral column alias cannot be used in a grouping key or in an aggregate function.";
                return Err(SparkError::analysis(
                    format!("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_{place}"),
                    message,
                ));
            }
        }
        for ((column, value), lifted) in selection.columns.iter_mut().zip(&mut selection.values).zip(lifted) {
            if let Some(ungrouped) = grouping.ungrouped(&lifted)? {
                return Err(missing_aggregation(&ungrouped.name, keys, grouping.keys.is_empty()));
            }
            if selection.spells_subquery && super::placement::has_correlated_scalar(&lifted) {
                let message = "A correlated scalar subquery must be a grouping key, or inside an aggregate function.";
                return Err(SparkError::analysis("SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION", message));
            }
            if let (Some(_), Some(key)) = (Field::of(&value.expr), Field::of(&lifted)) {
                column.field = key;
            }
            value.expr = lifted;
        }
        let plan = grouping.build(self, input.plan)?;
        if selection.values.iter().any(|value| has_window(&value.expr)) {
            grouping.before_windows = Some(Box::new((plan.clone(), selection.clone())));
        }
        let plan = self.select_windows(plan, &mut selection)?;
        let (plan, columns) = selection.project(plan, &[])?;
        Ok(Relation { plan, scope: Scope { grouping: Some(grouping), ..Scope::new(columns, frames) } })
    }

    /// `HAVING` sees the columns that need no window.
    pub(super) fn having_before_windows(
        &self,
        (mut plan, mut selection): (LogicalPlan, Selection),
        scope: Scope,
        condition: &Expr,
    ) -> Result<Relation> {
        let read: Vec<_> =
            selection.values.iter().map(|value| build::fields_read(&value.expr)).flatten_ok().try_collect()?;
        if read.iter().any(|field| selection.computes(field)) {
            let condition = "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_WITH_WINDOW_AND_HAVING";
            return Err(SparkError::analysis(
                condition,
                "A lateral column alias cannot be used with windows and HAVING.",
            ));
        }
        let mut visible = Vec::new();
        for (column, value) in selection.columns.iter().zip(&mut selection.values) {
            let is_known = |field: &Field| plan.schema().has_column_with_unqualified_name(field.name());
            if !has_window(&value.expr) {
                let computed = (!is_known(&column.field)).then(|| (column.field.clone(), value.expr.clone()));
                (plan, value.expr) = (build::extend(plan, computed)?, column.field.expr());
                visible.push(column.clone());
            }
        }
        let groups = Relation { plan, scope: Scope { columns: visible.into(), ..scope } };
        let Relation { plan, scope } = self.having(groups, condition)?;
        let plan = self.select_windows(plan, &mut selection)?;
        let (plan, columns) = selection.project(plan, &[])?;
        Ok(Relation { plan, scope: Scope { columns: columns.into(), ..scope } })
    }

    pub(super) fn listed_keys(&self, input: &Scope, selection: &Selection, keys: &[Expr]) -> Result<Vec<Typed>> {
        let aliases = selection.values.iter().map(|value| (value.name.clone(), value.clone()));
        let aliases = aliases
            .filter(|_| self.context.group_by_aliases)
            .unique_by(|(name, _)| self.context.name_key(name))
            .collect_vec();
        let names = Names { aliases: &aliases, ..self.names(input, Reach::Input) };
        let mut values = Vec::new();
        for key in keys {
            let (items, misuse) = match key {
                Expr::Ordinal(position) if self.context.group_by_ordinal => {
                    (vec![at_position(&selection.values, *position, "GROUP")?.clone().into()], "GROUP_BY_POS_AGGREGATE")
                }
                _ => (names.items(key)?, "GROUP_BY_AGGREGATE"),
            };
            for Item { value, .. } in items {
                if has_aggregate(&value.expr) {
                    let message = format!("Aggregate functions are not allowed in GROUP BY, but found {}.", value.name);
                    return Err(SparkError::analysis(misuse, message));
                }
                values.push(value);
            }
        }
        Ok(values)
    }

    pub(super) fn deduplicate(&self, input: Relation, names: Option<&[String]>) -> Result<Relation> {
        let Relation { plan, scope } = input;
        if let Some(missing) = names.into_iter().flatten().find(|name| scope.named(name).next().is_none()) {
            return Err(unresolved_column(std::slice::from_ref(missing), &scope.columns));
        }
        let is_key = |column: &&Column| names.is_none_or(|names| names.iter().any(|name| column.is_named(name)));
        let keys = scope.columns.iter().filter(is_key).map(Column::value).collect_vec();
        keys.iter().try_for_each(|key| require_comparable(&key.name, &key.data_type))?;
        if keys.is_empty() {
            return Ok(Relation { plan: build::limit(plan, 0, Some(1)), scope });
        }
        let mut grouping = Grouping::new(self, Scope::default(), keys)?;
        let mut selection = Selection::default();
        for column in scope.columns.iter() {
            let value =
                if grouping.has_key(&column.field) { column.value() } else { self.apply("first", [column.value()])? };
            let value = Typed { expr: grouping.lift(self, value.expr)?, ..column.value() };
            let source = Column { field: self.new_column(&value).field, ..column.clone() };
            selection.push(self, Item { value, source: Some(source) });
        }
        let (plan, columns) = selection.project(grouping.build(self, plan)?, &[])?;
        Ok(Relation { plan, scope: Scope::new(columns, scope.frames) })
    }
}

/// The item that an ordinal of `GROUP BY` or `ORDER BY` stands for.
pub fn at_position<'a, T>(items: &'a [T], position: i32, clause: &str) -> Result<&'a T> {
    usize::try_from(position).ok().and_then(|position| items.get(position.checked_sub(1)?)).ok_or_else(|| {
        let message =
            format!("{clause} BY position {position} is not in select list (valid range is [1, {}]).", items.len());
        SparkError::analysis(format!("{clause}_BY_POS_OUT_OF_RANGE"), message)
    })
}

fn missing_aggregation(column: &str, keys: &GroupKeys, has_none: bool) -> SparkError {
    let (condition, advice) = match keys {
        GroupKeys::All if has_none => {
            ("UNRESOLVED_ALL_IN_GROUP_BY", "List the grouping columns instead of GROUP BY ALL.")
        }
        GroupKeys::Listed(keys) if keys.is_empty() => ("MISSING_GROUP_BY", "Add a GROUP BY clause."),
        _ => ("MISSING_AGGREGATION", "Add it to GROUP BY, or wrap it in an aggregate function."),
    };
    SparkError::analysis(
        condition,
        format!("The column {} is neither grouped nor aggregated. {advice}", quoted([column])),
    )
}

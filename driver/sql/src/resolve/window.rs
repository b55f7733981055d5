//! Window functions and `QUALIFY`.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, SortExpr, Window as WindowNode};
use ferro_functions::python::Role;
use ferro_functions::window::{Window, over, python_over, row_number};
use ferro_functions::{Result, SparkError, Typed};
use itertools::Itertools;

use super::aggregate::has_aggregate;
use super::build::{self, Output};
use super::call::function;
use super::expr::{Names, Reach};
use super::lookup::unresolved_column;
use super::scope::Field;
use super::select::Selection;
use super::{Relation, Resolver};
use crate::limits::PLAN_COLUMNS;
use crate::name::{quoted, same};
use crate::tree::{Direction, Expr, InlineCall, Windowed};

pub fn has_window(expr: &DfExpr) -> bool {
    expr.exists(|node| Ok(matches!(node, DfExpr::WindowFunction(_)))).unwrap_or(false)
}

pub fn forbid_windows(value: &Typed, condition: &str) -> Result<()> {
    if !has_window(&value.expr) {
        return Ok(());
    }
    Err(SparkError::analysis(condition, format!("A window function is not allowed here: \"{}\".", value.name)))
}

impl Names<'_> {
    pub fn windowed(&self, Windowed { function: call, partition, order, frame }: &Windowed) -> Result<Typed> {
        if matches!(call, Expr::Call(call) if self.resolver.sql_function(&call.name).is_some()) {
            return Err(SparkError::analysis(
                "UNSUPPORTED_SQL_UDF_USAGE",
                "A SQL function cannot have an OVER clause.",
            ));
        }
        let window = Window {
            partition: partition.iter().map(|key| self.value(key)).try_collect()?,
            order: self.ordering(order)?,
            frame: frame.as_ref().map(|frame| frame.try_map(|offset| self.value(offset))).transpose()?,
        };
        let python = match call {
            Expr::Call(call) => match self.resolver.registered(&call.name, &call.args, false) {
                None => {
                    let (args, options) = (self.arguments(call)?, self.options(call)?);
                    return over(function(&call.name)?, args, options, window, &self.resolver.context);
                }
                registered => registered,
            },
            Expr::Python(call) => Some(InlineCall::clone(call)),
            _ => None,
        };
        let Some(python) = python.filter(|call| call.function.eval_type.role == Role::Aggregate) else {
            let message = format!("\"{}\" is not supported within a window function.", self.value(call)?.name);
            return Err(SparkError::analysis("UNSUPPORTED_EXPR_FOR_WINDOW", message));
        };
        let (bound, name, args) = self.named_python_call(&python)?;
        python_over(bound, name, args, window, &self.resolver.context)
    }

    pub fn ordering(&self, keys: &[(Expr, Direction)]) -> Result<Vec<(Typed, SortOptions)>> {
        let options = |direction: &Direction| SortOptions::new(!direction.ascending, direction.nulls_first);
        keys.iter().map(|(key, direction)| Ok((self.value(key)?, options(direction)))).collect()
    }
}

impl Resolver<'_> {
    /// Numbers the rows of each partition from 1, in a new field of integers.
    pub(super) fn numbered(
        &self,
        plan: LogicalPlan,
        partition: Vec<DfExpr>,
        order: Vec<SortExpr>,
    ) -> Result<(LogicalPlan, Field)> {
        let field = self.new_field("row_number");
        Ok((self.add_windows(plan, vec![(field.clone(), row_number(partition, order))])?, field))
    }

    /// Computes the window functions of a select list above `plan`.
    pub(super) fn select_windows(&self, plan: LogicalPlan, selection: &mut Selection) -> Result<LogicalPlan> {
        let uses_alias = |node: &DfExpr| match node {
            DfExpr::WindowFunction(_) => Ok(build::fields_read(node)?.iter().any(|field| selection.computes(field))),
            _ => Ok(false),
        };
        if let Some(value) = selection.values.iter().find(|value| value.expr.exists(uses_alias).unwrap_or(false)) {
            let message = format!("A lateral column alias cannot be used in a window: \"{}\".", value.name);
            return Err(SparkError::analysis("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW", message));
        }
        self.windows(plan, selection.values.iter_mut().map(|value| &mut value.expr))
    }

    /// Computes the window functions in `exprs` above `plan`, innermost first, and puts their fields in their place.
    pub(super) fn windows<'e>(
        &self,
        mut plan: LogicalPlan,
        exprs: impl IntoIterator<Item = &'e mut DfExpr>,
    ) -> Result<LogicalPlan> {
        let mut exprs = exprs.into_iter().collect_vec();
        while exprs.iter().any(|expr| has_window(expr)) {
            let mut calls = Vec::new();
            let mut take_innermost = |node: DfExpr| {
                let mut has_inner = false;
                node.apply_children(|child| {
                    has_inner |= has_window(child);
                    Ok(datafusion::common::tree_node::TreeNodeRecursion::Continue)
                })?;
                Ok(match node {
                    DfExpr::WindowFunction(_) if !has_inner => Transformed::yes(self.field_for(node, &mut calls)),
                    other => Transformed::no(other),
                })
            };
            for expr in &mut exprs {
                **expr = std::mem::take(*expr).transform_down(&mut take_innermost)?.data;
            }
            plan = self.add_windows(plan, calls)?;
        }
        Ok(plan)
    }

    /// The field that holds `value` among `outputs`, which get one if they lack it.
    fn field_for(&self, value: DfExpr, outputs: &mut Vec<Output>) -> DfExpr {
        let known = outputs.iter().position(|(_, known)| *known == value).unwrap_or(outputs.len());
        if known == outputs.len() {
            outputs.push((self.new_field("window"), value));
        }
        outputs[known].0.expr()
    }

    /// One node for each distinct window. Those that can share a shuffle are neighbours, the longest sort first.
    fn add_windows(&self, plan: LogicalPlan, calls: Vec<Output>) -> Result<LogicalPlan> {
        let (mut computed_first, mut nodes) = (Vec::new(), Vec::<(Vec<DfExpr>, Vec<SortExpr>, Vec<DfExpr>)>::new());
        for (field, call) in calls {
            let DfExpr::WindowFunction(mut call) = call else { continue };
            let WindowFunction { params, .. } = &mut *call;
            let keys = params.partition_by.iter_mut().chain(params.order_by.iter_mut().map(|key| &mut key.expr));
            for operand in keys.chain(params.args.iter_mut().filter(|arg| build::has_subquery(arg))) {
                if Field::of(operand).is_none() {
                    *operand = self.field_for(std::mem::take(operand), &mut computed_first);
                }
            }
            let (partition, order) = (params.partition_by.clone(), params.order_by.clone());
            let call = DfExpr::WindowFunction(call).alias(field.name());
            match nodes.iter_mut().find(|node| node.0 == partition && node.1 == order) {
                Some((.., calls)) => calls.push(call),
                None => nodes.push((partition, order, vec![call])),
            }
        }
        PLAN_COLUMNS.check(nodes.len() * (plan.schema().fields().len() + computed_first.len() + nodes.len()))?;
        // Fewer partition keys serve more windows, but none at all would put every later window in one task.
        nodes.sort_by_cached_key(|(partition, order, _)| {
            (partition.is_empty(), partition.len(), partition.iter().join(","), Reverse(order.iter().join(",")))
        });
        nodes.into_iter().try_fold(build::extend(plan, computed_first)?, |input, (.., calls)| {
            Ok(LogicalPlan::Window(WindowNode::try_new(calls, Arc::new(input))?))
        })
    }

    pub(super) fn qualify(&self, input: Relation, condition: &Expr) -> Result<Relation> {
        let mut condition = self.names(&input.scope, Reach::Dropped).value(condition)?;
        if has_aggregate(&condition.expr) {
            return Err(unresolved_column(&[condition.name], &input.scope.columns));
        }
        let (read, older) = (build::fields_read(&condition.expr)?, input.scope.beneath.last());
        let shadows = |alias: &&super::scope::Column| {
            let mut namesakes =
                older.into_iter().flat_map(|older| older.iter()).filter(|old| same(&old.name, &alias.name));
            read.contains(&alias.field)
                && namesakes.next().is_some_and(|old| old.field != alias.field)
                && alias.qualifier.is_none()
        };
        if let Some(alias) = input.scope.columns.iter().find(shadows) {
            let message = format!("Reference {} is ambiguous: it is an alias and a column.", quoted([&alias.name]));
            return Err(SparkError::analysis("AMBIGUOUS_REFERENCE", message));
        }
        if !has_window(&condition.expr) && !ends_in_windows(&input.plan) {
            let message = "QUALIFY needs a window function, in the select list or in its own condition.";
            return Err(SparkError::analysis("QUALIFY_REQUIRES_WINDOW_FUNCTION", message));
        }
        let input = self.supply_columns(input, [&mut condition], super::rows::MISPLACED_AGGREGATE)?;
        let input = input.map_plan(|plan| self.windows(plan, [&mut condition.expr]))?;
        self.keep_true_rows(input.map_scope(|scope| super::scope::Scope { grouping: None, ..scope }), condition)
    }
}

fn ends_in_windows(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Projection(projection) => ends_in_windows(&projection.input),
        other => matches!(other, LogicalPlan::Window(_)),
    }
}

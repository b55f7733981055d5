//! Python aggregates over a window: the window makes a feed for each, and a worker right above it reads the feeds.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::common::{Column, DFSchema};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, Projection, Window};
use ferro_functions::python::{Operation, PythonNode};
use ferro_functions::window::split_python;

use super::extract::from_node;

pub(super) fn from_window(node: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let LogicalPlan::Window(Window { input, window_expr, schema }) = &node else { return Ok(Transformed::no(node)) };
    let mut outputs: Vec<_> = schema.columns().into_iter().map(Expr::Column).collect();
    let (mut exprs, mut sent, mut calls, mut results) = (window_expr.clone(), Vec::new(), Vec::new(), Vec::new());
    for (index, expr) in window_expr.iter().enumerate() {
        let Some((call, feed)) = split_python(expr) else { continue };
        let (name, place) = (format!("feed#{index}"), input.schema().fields().len() + index);
        sent.push(Expr::Column(Column::new_unqualified(&name)));
        exprs[index] = feed.alias(name);
        calls.push((call.clone(), (0..call.keywords.len()).collect()));
        results.push(schema.field(place).clone());
        outputs[place] = Expr::Column(Column::new_unqualified(schema.field(place).name()));
    }
    if calls.is_empty() {
        return Ok(Transformed::no(node));
    }
    let fed = from_node(LogicalPlan::Window(Window::try_new(exprs, input.clone())?))?.data;
    let all = fed.schema().join(&DFSchema::from_unqualified_fields(results.into(), HashMap::new())?)?;
    let worker = PythonNode { input: Arc::new(fed), operation: Operation::Window, sent, calls, schema: Arc::new(all) };
    let restored = Projection::try_new_with_schema(outputs, Arc::new(worker.into_plan()), schema.clone())?;
    Ok(Transformed::yes(LogicalPlan::Projection(restored)))
}

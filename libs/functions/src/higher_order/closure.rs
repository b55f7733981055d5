//! A lambda function, cut loose from the query around it.
//!
//! Whatever its body reads from outside becomes a further argument of the call. So DataFusion sees an ordinary function
//! of ordinary expressions, and its rewrites cannot reach a variable.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, RecordBatch, UInt32Array, new_empty_array};
use arrow::compute::take_arrays;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::physical_expr::{PhysicalExprRef, create_physical_expr};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::python::PythonCall;
use crate::random::{for_task, is_series};
use crate::{Result, SparkError, SparkType, Typed};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Closure {
    /// Reads the columns `$0`, `$1`, ... for its variables, and `^0`, `^1`, ... for what it captured.
    #[serde(with = "super::wire")]
    pub body: Expr,
    captures: usize,
    result: SparkType,
    #[serde(skip)]
    compiled: OnceLock<PhysicalExprRef>,
}

fn input(prefix: char, position: usize) -> String {
    format!("{prefix}{position}")
}

impl Closure {
    /// The closure, and the expressions that it captured. A `function` that is no lambda ignores its variables.
    pub fn new(function: Typed) -> Result<(Self, Vec<Expr>)> {
        let (variables, body) = match function.expr {
            Expr::Lambda(lambda) => (lambda.params, *lambda.body),
            other => (Vec::new(), other),
        };
        if PythonCall::occurs_in(&body) {
            let message = "A Python function cannot be called inside a lambda function.";
            return Err(SparkError::analysis("UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF", message));
        }
        let variable = |column: &Column| variables.iter().position(|name| *name == column.name);
        let mut captured: Vec<Expr> = Vec::new();
        let body = body.transform_down(|node| {
            let name = match node.try_as_col().and_then(variable) {
                Some(position) => input('$', position),
                None if !comes_from_outside(&node)? => return Ok(Transformed::no(node)),
                None if node.column_refs().into_iter().any(|column| variable(column).is_some()) => {
                    return Err(SparkError::unsupported("a lambda variable inside an aggregate or window").into());
                }
                None => {
                    let known = captured.iter().position(|other| *other == node);
                    let position = known.unwrap_or(captured.len());
                    captured.extend(known.is_none().then_some(node));
                    input('^', position)
                }
            };
            Ok(Transformed::new(Expr::Column(Column::new_unqualified(name)), true, TreeNodeRecursion::Jump))
        })?;
        let result = function.data_type;
        Ok((Self { body: body.data, captures: captured.len(), result, compiled: OnceLock::new() }, captured))
    }

    /// A copy whose series start afresh for the task of this partition.
    pub fn for_task(&self, partition: u32) -> Option<Self> {
        let body = self.body.clone().transform_up(|node| match node {
            Expr::ScalarFunction(call) if let Some(fresh) = for_task(&call.func, partition) => {
                Ok(Transformed::yes(fresh.call(call.args)))
            }
            other => Ok(Transformed::no(other)),
        });
        Some(Self {
            body: body.ok()?.data,
            captures: self.captures,
            result: self.result.clone(),
            compiled: OnceLock::new(),
        })
    }

    pub fn captures(&self) -> usize {
        self.captures
    }
}

fn comes_from_outside(node: &Expr) -> Result<bool> {
    match node {
        Expr::ScalarSubquery(_) | Expr::Exists(_) | Expr::InSubquery(_) => Err(SparkError::analysis(
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION",
            "Subquery expressions are not supported within higher-order functions.",
        )),
        _ if is_series(node) => Ok(false),
        Expr::Column(_) | Expr::OuterReferenceColumn(..) | Expr::AggregateFunction(_) | Expr::WindowFunction(_) => {
            Ok(true)
        }
        Expr::ScalarFunction(call) => Ok(call.args.is_empty()),
        _ => Ok(false),
    }
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        self.body == other.body
    }
}

impl Eq for Closure {}

impl Hash for Closure {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.body.hash(state);
    }
}

/// A closure with the values that it captured from a batch of rows.
pub(super) struct Lambda<'a> {
    pub closure: &'a Closure,
    pub captured: Vec<ArrayRef>,
}

impl Lambda<'_> {
    /// The body's value for each set of `variables`. `owners` has the row to which each set belongs.
    pub fn call(&self, variables: &[ArrayRef], owners: &UInt32Array) -> Result<ArrayRef> {
        if owners.is_empty() {
            return Ok(new_empty_array(&self.closure.result.to_arrow()));
        }
        let named = |prefix, columns: Vec<ArrayRef>| {
            columns
                .into_iter()
                .enumerate()
                .map(|(position, column)| (input(prefix, position), column, true))
                .collect_vec()
        };
        let columns = [named('$', variables.to_vec()), named('^', take_arrays(&self.captured, owners, None)?)].concat();
        let batch = RecordBatch::try_from_iter_with_nullable(columns)?;
        let body = match self.closure.compiled.get() {
            Some(body) => Arc::clone(body),
            None => {
                let schema = DFSchema::try_from(batch.schema())?;
                let body =
                    create_physical_expr(&self.closure.body, &schema, &ExecutionProps::new(), &Default::default())?;
                self.closure.compiled.get_or_init(|| body).clone()
            }
        };
        Ok(body.evaluate(&batch)?.into_array(owners.len())?)
    }
}

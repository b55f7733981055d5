//! The plan node whose rows go through a Python worker.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use datafusion::common::{DFSchemaRef, Result, internal_datafusion_err};
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::PythonCall;

/// What the worker does, and so how it reads the columns that it is sent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Operation {
    /// Gives a column for each call. The node has them after its input's.
    Scalar,
    /// Takes a [`crate::group_key`] and the keys. Gives the keys and a column for each call.
    Aggregate { keys: usize },
    /// As `Scalar`, but takes a feed of frames for each call, whose columns are the fields of the frame's rows.
    Window,
    /// Takes columns of these names.
    Partition { names: Vec<String> },
    /// Takes a [`crate::group_key`], the keys, the number of the row's side, and the columns of each side. Grouped
    /// functions have one side, and cogrouped ones two.
    Groups { keys: usize, sides: Vec<Vec<String>> },
    /// Repeats the first `carried` columns before each row that the function gives. `returns` is a schema in JSON.
    /// If `keyed`, the first column is a [`crate::group_key`], and each run of it gets an object of its own.
    Table { carried: usize, keyed: bool, returns: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PythonNode {
    pub input: Arc<LogicalPlan>,
    pub operation: Operation,
    /// The columns that the worker is sent.
    pub sent: Vec<Expr>,
    /// Each call, and which of those columns are its arguments.
    pub calls: Vec<(PythonCall, Vec<usize>)>,
    pub schema: DFSchemaRef,
}

impl PythonNode {
    /// `leading` are the columns that the operation takes before the calls' arguments.
    pub fn new<'a>(
        input: Arc<LogicalPlan>,
        operation: Operation,
        leading: Vec<Expr>,
        calls: impl IntoIterator<Item = (&'a PythonCall, &'a [Expr])>,
        schema: DFSchemaRef,
    ) -> Self {
        let mut sent = leading;
        let mut position = |arg: &Expr| {
            sent.iter().position(|known| known == arg).unwrap_or_else(|| {
                sent.push(arg.clone());
                sent.len() - 1
            })
        };
        let calls = calls.into_iter().map(|(call, args)| (call.clone(), args.iter().map(&mut position).collect()));
        Self { calls: calls.collect(), input, operation, sent, schema }
    }

    pub fn into_plan(self) -> LogicalPlan {
        LogicalPlan::Extension(Extension { node: Arc::new(self) })
    }

    /// What `ferro_spark.worker.udf` needs besides the pickles. `settings` are the session's, by key.
    pub fn spec(&self, settings: &[(&str, String)]) -> String {
        let describe = |(call, columns): &(PythonCall, Vec<usize>)| {
            let function = &call.function;
            json!({
                "name": function.name,
                "values": function.eval_type.values,
                "iterates": function.eval_type.iterates,
                "columns": columns,
                "keywords": call.keywords,
                "site": call.site,
            })
        };
        let spec = json!({
            "module": "udf",
            "python": self.calls.first().map(|(call, _)| &call.function.python),
            "operation": self.operation,
            "calls": self.calls.iter().map(describe).collect::<Value>(),
            "settings": settings.iter().cloned().collect::<Value>(),
        });
        spec.to_string()
    }
}

impl fmt::Display for PythonNode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let spell = |(call, columns): &(PythonCall, Vec<usize>)| {
            format!("{}({})", call.function.name, columns.iter().filter_map(|&at| self.sent.get(at)).join(", "))
        };
        write!(formatter, "Python {}", self.calls.iter().map(spell).join(", "))
    }
}

impl PartialOrd for PythonNode {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (&self.input, &self.sent)
            .partial_cmp(&(&other.input, &other.sent))
            .filter(|order| order.is_ne() || self == other)
    }
}

impl UserDefinedLogicalNodeCore for PythonNode {
    fn name(&self) -> &str {
        "Python"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        self.sent.clone()
    }

    fn fmt_for_explain(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{self}")
    }

    fn with_exprs_and_inputs(&self, sent: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        let input = inputs.pop().ok_or_else(|| internal_datafusion_err!("a Python node has one input"))?;
        Ok(Self { input: Arc::new(input), sent, ..self.clone() })
    }

    /// Only a scalar operation needs more of its input than what it sends.
    fn necessary_children_exprs(&self, _: &[usize]) -> Option<Vec<Vec<usize>>> {
        (self.operation != Operation::Scalar).then(|| vec![Vec::new()])
    }
}

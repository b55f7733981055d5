//! Aggregation: in place when each group is whole in one task, and otherwise in two phases around a shuffle.

use datafusion::common::internal_err;
use datafusion::error::Result;
use datafusion::logical_expr::expr::NullTreatment;
use datafusion::logical_expr::{Aggregate, Expr, UserDefinedLogicalNodeCore};
use ferro_engine::batch::{positional, types};
use ferro_engine::expand::Expand;
use ferro_engine::plan::{AggregateCall, Aggregation, Expressions, Kind, Phase};
use ferro_functions::SparkError;
use itertools::Itertools;

use crate::fragment::Fragment;
use crate::planner::Planner;

impl Planner<'_> {
    pub async fn aggregate(&self, input: Fragment, node: &Aggregate) -> Result<Fragment> {
        let keys = self.compile(&node.group_expr, &input.schema)?;
        let mut values = Vec::new();
        let calls: Vec<_> = node.aggr_expr.iter().map(|expr| call(expr, &mut values)).try_collect()?;
        let values = self.compile(&values, &input.schema)?;
        let apply = |input: Fragment, phase| -> Result<Fragment> {
            let aggregation = Aggregation { phase, keys: keys.clone(), values: values.clone(), calls: calls.clone() };
            let schema = aggregation.schema(&input.root.schema)?;
            let (keys, calls) = (node.group_expr.iter().join(", "), node.aggr_expr.iter().join(", "));
            let label = format!("HashAggregate {phase:?} by [{keys}] of [{calls}]");
            let rows = if keys.is_empty() { input.splits.len() as f64 } else { input.rows };
            Ok(Fragment { rows, ..input.then(Kind::Aggregate(aggregation), schema, label) })
        };

        let sources = node.group_expr.iter().map(|key| input.position(key)).collect_vec();
        if input.keeps_together(&sources) {
            return Ok(apply(input, Phase::Complete)?.follow_clustering(&sources));
        }
        let partial = Fragment { clustered_by: None, ..apply(input, Phase::Partial)? };
        if keys.is_empty() {
            return apply(self.gather(partial).await?, Phase::Final);
        }
        let key_columns = Expressions::columns(&partial.root.schema, 0..keys.len());
        let merged = self.by_keys(partial, key_columns, |states| apply(states, Phase::Final)).await?;
        Ok(Fragment { clustered_by: Some((0..keys.len()).collect()), ..merged })
    }

    pub fn expand(&self, input: Fragment, node: &Expand) -> Result<Fragment> {
        let passed = input.schema.columns().into_iter().map(Expr::Column).collect_vec();
        let lists = node.lists.iter().map(|list| self.compile(&[&passed[..], list].concat(), &input.schema));
        let (lists, rows) = (lists.try_collect()?, input.rows * node.lists.len() as f64);
        let (schema, label) =
            (positional(types(node.schema().as_arrow())), format!("Expand {} times", node.lists.len()));
        Ok(Fragment { rows, ..input.then(Kind::Expand(lists), schema, label) })
    }
}

/// Adds what the call reads to `values`.
fn call(expr: &Expr, values: &mut Vec<Expr>) -> Result<AggregateCall> {
    let mut add = |value: &Expr| {
        values.push(value.clone());
        values.len() - 1
    };
    match expr {
        Expr::Alias(alias) => call(&alias.expr, values),
        Expr::AggregateFunction(call) if call.params.order_by.is_empty() => Ok(AggregateCall {
            function: call.func.clone(),
            arguments: call.params.args.iter().map(&mut add).collect(),
            filter: call.params.filter.as_deref().map(add),
            distinct: call.params.distinct,
            ignore_nulls: call.params.null_treatment == Some(NullTreatment::IgnoreNulls),
        }),
        Expr::AggregateFunction(_) => Err(SparkError::unsupported("ordered aggregates").into()),
        other => internal_err!("{other} is not an aggregate"),
    }
}

/// Drops the copies of a row that one task sees, as far as memory allows and while it finds any.
pub(crate) fn without_local_copies(input: Fragment) -> Fragment {
    let schema = &input.root.schema;
    let is_distinct = |keys: usize| keys == schema.fields().len();
    // An aggregate that runs in pieces has whole groups in each.
    let last = match (&input.root.kind, &input.root.inputs[..]) {
        (Kind::Concat, [pieces]) => pieces,
        _ => &input.root,
    };
    if matches!(&last.kind, Kind::Aggregate(earlier) if is_distinct(earlier.keys.len())) {
        return input;
    }
    let (keys, values) = (Expressions::columns(schema, 0..schema.fields().len()), Expressions::none(schema));
    let aggregation = Aggregation { phase: Phase::Partial, keys, values, calls: Vec::new() };
    input.pipe(Kind::Aggregate(aggregation), "HashAggregate Partial by every column".into())
}

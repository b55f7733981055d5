//! Windows: a shuffle by the partition keys, a sort and the window operator. A window keeps the shuffle and the sort of
//! the one before it where they serve.

use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::{Expr, SortExpr, Window};
use ferro_engine::batch::{positional, types};
use ferro_engine::plan::{self, Direction, Kind, Operator};
use ferro_functions::window::WindowCall;
use itertools::Itertools;

use crate::fragment::Fragment;
use crate::planner::Planner;

impl Planner<'_> {
    /// All the calls of a node have the same partitions and order.
    pub async fn window(&self, input: Fragment, node: &Window) -> Result<Fragment> {
        let functions: Vec<_> = node.window_expr.iter().map(function).try_collect()?;
        let Some((first, _)) = functions.first() else { return Ok(input) };
        let (partition, order) = (&first.params.partition_by, &first.params.order_by);
        let input = self.bring_together(input, partition, |rows| self.sort_partitions(rows, partition, order)).await?;
        let compile = |(function, call): &(&WindowFunction, &WindowCall)| {
            Ok(((*call).clone(), self.compile(&function.params.args, &input.schema)?))
        };
        let window = plan::Window {
            partition: self.compile(partition, &input.schema)?,
            order: self.order(order, &input.schema)?,
            calls: functions.iter().map(compile).collect::<Result<_>>()?,
        };
        let calls = functions.iter().map(|(call, _)| format!("{}({})", call.fun, call.params.args.iter().join(", ")));
        let (partition, order) = (partition.iter().join(", "), order.iter().join(", "));
        let label = format!("Window by [{partition}] in order [{order}] of [{}]", calls.format(", "));
        Ok(input.then(Kind::Window(Box::new(window)), positional(types(node.schema.as_arrow())), label))
    }

    async fn bring_together(
        &self,
        input: Fragment,
        keys: &[Expr],
        sort: impl FnOnce(Fragment) -> Result<Fragment>,
    ) -> Result<Fragment> {
        let sources = keys.iter().map(|key| input.position(key)).collect_vec();
        if input.keeps_together(&sources) {
            return sort(input);
        }
        if keys.is_empty() {
            return sort(self.gather(input).await?);
        }
        let keys = self.compile(keys, &input.schema)?;
        Ok(Fragment { clustered_by: sources.into_iter().collect(), ..self.by_keys(input, keys, sort).await? })
    }

    fn sort_partitions(&self, input: Fragment, partition: &[Expr], order: &[SortExpr]) -> Result<Fragment> {
        let keys = partition.iter().map(|key| key.clone().sort(true, true)).chain(order.iter().cloned()).collect_vec();
        let wanted = self.order(&keys, &input.schema)?;
        let wanted: Option<Vec<_>> = wanted.keys.sources().into_iter().zip(wanted.directions).map(known).collect();
        if wanted.is_some_and(|wanted| sorted_by(&input.root).starts_with(&wanted)) {
            return Ok(input);
        }
        self.sort_each_task(input, &keys, None)
    }
}

fn function(expr: &Expr) -> Result<(&WindowFunction, &WindowCall)> {
    match expr {
        Expr::Alias(alias) => function(&alias.expr),
        Expr::WindowFunction(function) if let Some(call) = WindowCall::of(function) => Ok((function, call)),
        other => Err(internal_datafusion_err!("{other} is not a window function")),
    }
}

fn known((column, direction): (Option<usize>, Direction)) -> Option<(usize, Direction)> {
    Some((column?, direction))
}

/// The columns by which each task's output, or each of the pieces that [`Planner::by_keys`] cut it into, is sorted.
#[recursive::recursive]
fn sorted_by(operator: &Operator) -> Vec<(usize, Direction)> {
    let moved = |input: &Operator, sources: Vec<Option<usize>>| {
        let place = |(column, direction)| (sources.iter().position(|&source| source == Some(column)), direction);
        sorted_by(input).into_iter().map(place).map_while(known).collect()
    };
    match (&operator.kind, operator.inputs.as_slice()) {
        (Kind::Sort { order, .. }, _) => {
            order.keys.sources().into_iter().zip(order.directions.iter().copied()).map_while(known).collect()
        }
        (Kind::Window(_), [input]) => sorted_by(input),
        (Kind::Concat, [input]) if operator.label.is_empty() => sorted_by(input),
        (Kind::Project(exprs), [input]) => moved(input, exprs.sources()),
        (Kind::Filter { columns, .. }, [input]) => moved(input, columns.iter().copied().map(Some).collect()),
        _ => Vec::new(),
    }
}

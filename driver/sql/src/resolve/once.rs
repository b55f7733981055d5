//! Rows that are computed once and read twice, where computing them again could give others.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::logical_expr::{JoinType, LogicalPlan};
use ferro_engine::source;
use ferro_functions::window::{Bound, Frame};
use ferro_functions::{Result, SparkError, Typed};

use super::expr::Reach;
use super::join::side_by_side;
use super::scope::Scope;
use super::{Relation, Resolver, build};
use crate::output::Observation;
use crate::tree::{Direction, Expr, GroupKeys, Step, Windowed};

/// The bits of `monotonically_increasing_id` that count the rows of a partition.
const ROW_BITS: i32 = 33;

/// Whether `plan` may give other rows each time, and can run by itself.
pub fn varies(plan: &LogicalPlan) -> Result<bool> {
    let (mut is_volatile, mut is_recursive_step) = (false, false);
    plan.apply_with_subqueries(|node| {
        is_recursive_step |=
            matches!(node, LogicalPlan::TableScan(scan) if scan.table_name.table().starts_with("round#"));
        node.apply_expressions(|expr| {
            is_volatile |= expr.is_volatile();
            Ok(TreeNodeRecursion::Continue)
        })
    })?;
    Ok(is_volatile && !is_recursive_step && plan.all_out_ref_exprs().is_empty())
}

/// Whether this entry of a select list is the one that the client's `zipWithIndex` adds.
pub fn is_index(entry: &Expr) -> bool {
    matches!(entry, Expr::Alias(value, _) if matches!(&**value, Expr::Call(call) if call.name == "distributed_sequence_id"))
}

impl Resolver<'_> {
    /// The executors keep these rows for as long as the query lasts.
    pub(super) fn keep(&self, rows: &Relation) -> Result<Arc<dyn TableProvider>> {
        Ok(source::cached(self.finish(rows.copy())?.plan))
    }

    /// `kept` in place of `rows`.
    pub(super) fn read_kept(&self, rows: Relation, kept: Arc<dyn TableProvider>) -> Result<Relation> {
        let scope = Scope::new(rows.scope.columns.iter().cloned(), rows.scope.frames);
        Ok(Relation { plan: self.read_into(&scope, "kept", kept)?, scope })
    }

    pub(super) fn observe(
        &self,
        input: Relation,
        name: &str,
        frame: Option<i64>,
        metrics: &[Expr],
    ) -> Result<Relation> {
        let kept = self.keep(&input)?;
        let input = self.read_kept(input, kept)?;
        let observed = self.select(input.copy(), metrics, Some(&GroupKeys::Listed(Vec::new()))).map_err(|error| {
            let condition = "INVALID_OBSERVED_METRICS.NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE".into();
            if error.condition == "MISSING_GROUP_BY" { SparkError { condition, ..error } } else { error }
        })?;
        let observation = Observation { name: name.to_owned(), frame, query: self.finish(observed)? };
        self.shared.observations.borrow_mut().push(observation);
        Ok(input)
    }

    /// A row's index is its place in its partition, after the rows of all earlier partitions.
    pub(super) fn select_with_index(&self, input: Relation, entries: &[Expr]) -> Result<Relation> {
        let [place, part, rows, before] =
            ["\0place", "\0part", "\0rows", "\0before"].map(|name| Expr::column(vec![name.to_owned()]));
        let numbered =
            self.with_columns(input, &[("\0place".to_owned(), Expr::call("monotonically_increasing_id", []))])?;
        let kept = self.keep(&numbered)?;
        let numbered = self.read_kept(numbered, kept.clone())?;

        let partition = Expr::call("shiftright", [place.clone(), Expr::int(ROW_BITS)]);
        let earlier = Frame { is_range: false, bounds: [Bound::UnboundedPreceding, Bound::CurrentRow] };
        let (function, order) = (Expr::call("sum", [rows.clone()]), vec![(part.clone(), Direction::new(true, None))]);
        let so_far = Expr::Window(Box::new(Windowed { function, partition: Vec::new(), order, frame: Some(earlier) }));
        let steps = [
            Step::Aggregate {
                keys: GroupKeys::Listed(vec![partition.clone()]),
                items: vec![partition.clone().alias("\0part"), Expr::call("count", [Expr::int(1)]).alias("\0rows")],
            },
            Step::Select(vec![part.clone(), Expr::call("-", [so_far, rows]).alias("\0before")]),
            Step::Hint { name: "broadcast".to_owned(), args: Vec::new() },
        ];
        let columns = self.finish(numbered.copy())?.columns;
        let offsets = steps.iter().try_fold(self.scan("kept", kept, columns)?, |rows, step| self.step(rows, step))?;

        let both = side_by_side(&numbered.scope, &offsets.scope);
        let names = self.names(&both, Reach::Input);
        let condition = names.value(&Expr::call("=", [partition, part]))?;
        let index =
            names.value(&Expr::call("+", [before, Expr::call("&", [place, Expr::long((1 << ROW_BITS) - 1)])]))?;
        let column = self.new_column(&Typed { nullable: false, ..index.clone() });
        let plan = build::join(numbered.plan, offsets.plan, JoinType::Inner, Some(condition.expr))?;
        let plan = build::extend(plan, [(column.field.clone(), index.expr)])?;
        let own = numbered.scope.columns.iter().filter(|column| !column.is_handle()).cloned();
        let mut scope = Scope::new(own, numbered.scope.frames);
        let index = scope.handle(&column);
        let entry = |entry: &Expr| match entry {
            Expr::Alias(_, name) if is_index(entry) => index.clone().alias(name),
            other => other.clone(),
        };
        let entries: Vec<_> = entries.iter().map(entry).collect();
        Ok(self.select(Relation { plan, scope }, &entries, None)?.map_scope(Scope::without_handles))
    }
}

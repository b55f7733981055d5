//! `WITH RECURSIVE`.

use datafusion::common::TableReference;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{JoinType, LogicalPlan, SkipType};
use ferro_engine::batch::positional;
use ferro_engine::nodes::{Recursion, as_node, into_plan};
use ferro_engine::source;
use ferro_functions::{Result, SparkError, StructField, coerce};

use super::scope::Scope;
use super::{Relation, Resolver};
use crate::name::quoted;
use crate::tree::{Plan, Recursive, SetOperator, Source, Step};

/// The two sides of the union that `body` is, each with any `WITH` that comes before it, and whether it is `ALL`.
fn sides(body: &Plan) -> Option<([Plan; 2], bool)> {
    match &body.source {
        _ if !body.steps.is_empty() => None,
        Source::Set(set) if set.operator == SetOperator::Union => {
            Some(([set.left.clone(), set.right.clone()], set.all))
        }
        Source::With { tables, body } => {
            let within = |side| Source::With { tables: tables.clone(), body: Box::new(side) }.into();
            sides(body).map(|(sides, all)| (sides.map(within), all))
        }
        _ => None,
    }
}

fn reads(plan: &LogicalPlan, table: &TableReference) -> bool {
    let is_read = |node: &LogicalPlan| matches!(node, LogicalPlan::TableScan(scan) if scan.table_name == *table);
    let search = plan.apply_with_subqueries(|node| {
        Ok(if is_read(node) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    });
    matches!(search, Ok(TreeNodeRecursion::Stop))
}

/// Whether `node` could give rows because the table lacks some.
fn misuses(node: &LogicalPlan, table: &TableReference) -> bool {
    match node {
        LogicalPlan::Aggregate(aggregate) => !aggregate.aggr_expr.is_empty() && reads(&aggregate.input, table),
        LogicalPlan::Join(join) => match join.join_type {
            JoinType::Inner => false,
            JoinType::Right => reads(&join.left, table),
            JoinType::Full => reads(node, table),
            _ => reads(&join.right, table),
        },
        _ => false,
    }
}

/// Tells the recursions whose rows all reach the top of `plan` that so many are enough.
pub fn stop_after(plan: LogicalPlan, rows: u64) -> Result<LogicalPlan> {
    let rows = match &plan {
        LogicalPlan::Projection(_) | LogicalPlan::Union(_) => rows,
        LogicalPlan::Limit(limit) if let SkipType::Literal(skip) = limit.get_skip_type()? => rows + skip as u64,
        _ if let Some(node) = as_node::<Recursion>(&plan) => {
            let mut node = node.clone();
            node.wanted = Some(rows.min(node.wanted.unwrap_or(rows)));
            return Ok(into_plan(node));
        }
        _ => return Ok(plan),
    };
    Ok(plan.map_children(|input| Ok(Transformed::yes(stop_after(input, rows)?)))?.data)
}

impl Resolver<'_> {
    pub(super) fn recursive(&self, Recursive { name, columns, body, max_levels }: &Recursive) -> Result<Relation> {
        let named = |plan: &Plan| columns.clone().map(Step::RenameAll).into_iter().fold(plan.clone(), Plan::then);
        let resolve = |plan: &Plan, itself| self.with(&[(name.clone(), Source::Round(itself).into())], plan);
        let Some(([anchor, step], all)) = sides(body) else { return resolve(&named(body), None) };
        let anchor = resolve(&named(&anchor), None)?;
        let table = format!("round#{}", self.new_id());
        let fields =
            anchor.scope.columns.iter().map(|column| StructField::new(&*column.name, column.data_type.clone(), true));
        let step = resolve(&named(&step), Some((table.clone(), fields.collect())))?;
        let table = TableReference::bare(table);
        if !reads(&step.plan, &table) {
            return resolve(&named(body), None);
        }
        let invalid = |condition: &str, problem: &str| {
            Err(SparkError::analysis(condition, format!("The recursive query {} {problem}.", quoted([name]))))
        };
        if !all {
            return invalid("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "needs UNION ALL");
        }
        if step.plan.exists(|node| Ok(misuses(node, &table)))? {
            return invalid(
                "INVALID_RECURSIVE_REFERENCE.PLACE",
                "reads itself in an aggregation, or on a join's optional side",
            );
        }
        if step.scope.columns.len() != anchor.scope.columns.len() {
            return invalid("NUM_COLUMNS_MISMATCH", "has sides with different numbers of columns");
        }
        let (mut firsts, mut laters) = (Vec::new(), Vec::new());
        for (first, later) in anchor.scope.columns.iter().zip(&*step.scope.columns) {
            let (mut widened, later) = self.widen((first.value(), later.value()), "UNION")?;
            if widened.data_type.to_arrow() != first.data_type.to_arrow() {
                return invalid(
                    "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
                    &format!("widens the type of {}", quoted([&first.name])),
                );
            }
            laters.push(coerce(later.clone(), &widened.data_type, &self.context)?);
            (widened.nullable, widened.name) = (widened.nullable || later.nullable, first.name.to_string());
            firsts.push(widened);
        }
        let ((anchor, columns), (step, _)) = (self.side(anchor.plan, firsts)?, self.side(step.plan, laters)?);
        self.shared.has_recursion.set(true);
        let node = Recursion::new(anchor, step, table, *max_levels)?;
        Ok(Relation { plan: into_plan(node), scope: Scope::new(columns, Vec::new()) })
    }

    /// Where a recursive query reads itself. The planner puts each round's rows in place of these, which are none.
    pub(super) fn round(&self, round: Option<&(String, Vec<StructField>)>) -> Result<Relation> {
        let message = "A recursive query must be a UNION ALL whose second side alone reads it.";
        let (table, columns) = round.ok_or_else(|| SparkError::analysis("INVALID_RECURSIVE_CTE", message))?;
        let rows = source::local(positional(columns.iter().map(|column| column.data_type.to_arrow())), Vec::new());
        let scope = Scope::new(self.new_columns(columns.clone()), Vec::new());
        Ok(Relation { plan: super::source::read_named(&scope, table.clone(), rows)?, scope })
    }
}

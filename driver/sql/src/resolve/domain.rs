//! Runs a correlated subquery once for all the values that it takes from the outer query, which are its domain. This
//! follows Neumann and Kemper, "Unnesting Arbitrary Queries".
//!
//! The domain is joined in at the subquery's leaves. Its fields then ride up with every row, and each node that looks
//! at several rows together, such as an aggregation or a limit, is made to tell them apart by those fields.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{
    Aggregate, EmptyRelation, Expr, FetchType, Join, JoinType, Limit, LogicalPlan, Operator, Projection, SkipType,
    Sort, SortExpr, Window, binary_expr, lit, when,
};
use ferro_engine::logical::Arrange;
use ferro_engine::nodes::{Generate, as_node};
use ferro_functions::{Result, SparkError};
use itertools::Itertools;
use recursive::recursive;

use super::Resolver;
use super::build::{self, Output};
use super::scope::Field;
use super::set::union;

pub struct Domain<'a> {
    resolver: &'a Resolver<'a>,
    rows: LogicalPlan,
    /// Each field of the outer query that is read, and the field of `rows` that stands for it.
    pub fields: Vec<(Field, Field)>,
}

/// Whether `plan` treats each row by itself, so that the outer rows can serve as they are, duplicates and all.
pub fn is_row_by_row(plan: &LogicalPlan) -> bool {
    let is_plain =
        matches!(plan, LogicalPlan::Projection(_) | LogicalPlan::Filter(_)) || as_node::<Generate>(plan).is_some();
    if is_plain { plan.inputs().into_iter().all(is_row_by_row) } else { plan.all_out_ref_exprs().is_empty() }
}

fn outer_field(expr: &Expr) -> Option<Field> {
    if let Expr::OuterReferenceColumn(_, column) = expr { Some(column.name.as_str().into()) } else { None }
}

pub fn all_same(pairs: impl IntoIterator<Item = (Expr, Expr)>) -> Option<Expr> {
    conjunction(pairs.into_iter().map(|(left, right)| binary_expr(left, Operator::IsNotDistinctFrom, right)))
}

impl<'a> Domain<'a> {
    pub(super) fn distinct(resolver: &'a Resolver<'a>, outer: &LogicalPlan, subquery: &LogicalPlan) -> Result<Self> {
        let read = subquery.all_out_ref_exprs().iter().filter_map(outer_field).unique().collect_vec();
        let fields = read.into_iter().map(|field| (field, resolver.new_field("outer"))).collect_vec();
        let rows = if fields.is_empty() {
            build::no_columns(true)
        } else {
            let values =
                build::project(outer.clone(), fields.iter().map(|(outer, own)| (own.clone(), outer.expr())).collect())?;
            build::aggregate(Arc::new(values), fields.iter().map(|(_, own)| own.expr()).collect(), &[])?
        };
        Ok(Self { resolver, rows, fields })
    }

    pub(super) fn every_row(resolver: &'a Resolver<'a>, outer: LogicalPlan) -> Self {
        let fields = build::passed_through(&outer).into_iter().map(|(field, _)| (field.clone(), field)).collect();
        Self { resolver, rows: outer, fields }
    }

    pub fn keys(&self) -> impl Iterator<Item = Expr> {
        self.fields.iter().map(|(_, own)| own.expr())
    }

    /// What pairs an outer row with its rows of the subquery.
    pub fn link(&self) -> Option<Expr> {
        all_same(self.fields.iter().map(|(outer, own)| (outer.expr(), own.expr())))
    }

    fn own(&self, expr: &Expr) -> Option<Expr> {
        let read = outer_field(expr)?;
        self.fields.iter().find(|(outer, _)| *outer == read).map(|(_, own)| own.expr())
    }

    fn bind(&self, expr: Expr) -> Result<Expr> {
        Ok(expr.transform_up(|node| Ok(self.own(&node).map_or(Transformed::no(node), Transformed::yes)))?.data)
    }

    fn is_read_by(&self, plan: &LogicalPlan) -> bool {
        plan.all_out_ref_exprs().iter().any(|read| self.own(read).is_some())
    }

    /// The rows of `plan` for each row of the domain, with its fields.
    #[recursive]
    pub fn evaluate(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        if self.fields.is_empty() && matches!(self.rows, LogicalPlan::EmptyRelation(_)) {
            return Ok(plan);
        }
        let below = |input: Arc<LogicalPlan>| self.evaluate(Arc::unwrap_or_clone(input));
        let bound = |exprs: Vec<Expr>| exprs.into_iter().map(|expr| self.bind(expr)).collect::<Result<Vec<_>>>();
        match plan {
            LogicalPlan::EmptyRelation(one) if one.produce_one_row => Ok(self.rows.clone()),
            _ if !self.is_read_by(&plan) => build::join(self.rows.clone(), plan, JoinType::Inner, None),
            LogicalPlan::Filter(filter) => build::filter(below(filter.input)?, Some(self.bind(filter.predicate)?)),
            LogicalPlan::Projection(Projection { expr, input, schema, .. }) => {
                let fields = schema.fields().iter().map(|field| Field::from(field.name().as_str()));
                let outputs = fields.zip(bound(expr)?.into_iter().map(Expr::unalias));
                build::project(below(input)?, outputs.chain(self.outputs()).collect())
            }
            LogicalPlan::Aggregate(Aggregate { input, group_expr, aggr_expr, .. }) => {
                let (input, keys, calls) = (Arc::new(below(input)?), bound(group_expr)?, bound(aggr_expr)?);
                if keys.is_empty() {
                    return self.single_groups(input, calls);
                }
                Ok(LogicalPlan::Aggregate(Aggregate::try_new(
                    input,
                    keys.into_iter().chain(self.keys()).collect(),
                    calls,
                )?))
            }
            LogicalPlan::Window(Window { input, window_expr, .. }) => {
                let partitioned = |mut node: Expr| {
                    let Expr::WindowFunction(call) = &mut node else { return Ok(Transformed::no(node)) };
                    call.params.partition_by.extend(self.keys());
                    Ok(Transformed::new(node, true, TreeNodeRecursion::Jump))
                };
                let calls =
                    bound(window_expr)?.into_iter().map(|call| call.transform_down(partitioned).map(|call| call.data));
                Ok(LogicalPlan::Window(Window::try_new(calls.try_collect()?, Arc::new(below(input)?))?))
            }
            LogicalPlan::Sort(Sort { input, .. }) => below(input),
            LogicalPlan::Limit(limit) => self.limit(limit),
            LogicalPlan::Join(join) if join.join_type != JoinType::Full => self.join(join),
            LogicalPlan::Union(branches) => {
                let branch = |input: Arc<LogicalPlan>| {
                    let outputs = build::passed_through(&input).into_iter().chain(self.outputs()).collect();
                    build::project(below(input)?, outputs)
                };
                let branches = branches.inputs.into_iter().map(branch).reduce(|left, right| union(left?, right?));
                branches.unwrap_or_else(|| Err(SparkError::internal("a union has no inputs")))
            }
            _ if let Some(node) = as_node::<Arrange>(&plan) => below(node.input.clone()),
            _ if let Some(node) = as_node::<Generate>(&plan) => {
                Ok(plan.with_new_exprs(plan.expressions(), vec![below(node.input.clone())?])?)
            }
            _ => Err(SparkError::unsupported(format_args!("columns of the outer query beneath `{}`", plan.display()))),
        }
    }

    fn outputs(&self) -> impl Iterator<Item = Output> {
        self.fields.iter().map(|(_, own)| (own.clone(), own.expr()))
    }

    /// `plan` with new names for the domain's fields, and each old name with its new one.
    fn renamed(&self, plan: LogicalPlan) -> Result<(LogicalPlan, Vec<(Expr, Expr)>)> {
        let (mut outputs, mut pairs) = (build::passed_through(&plan), Vec::new());
        for (field, value) in outputs.iter_mut().filter(|(field, _)| self.fields.iter().any(|(_, own)| own == field)) {
            *field = self.resolver.new_field("outer");
            pairs.push((value.clone(), field.expr()));
        }
        Ok((build::project(plan, outputs)?, pairs))
    }

    /// An aggregation with no keys has a row even for a value of the domain that has no rows.
    fn single_groups(&self, input: Arc<LogicalPlan>, calls: Vec<Expr>) -> Result<LogicalPlan> {
        let anew = || calls.iter().map(|call| (self.resolver.new_field("group"), call.clone().unalias())).collect_vec();
        let (of_some, of_none, found) = (anew(), anew(), self.resolver.new_field("found"));
        let empty =
            LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema: input.schema().clone() });
        let nothing = build::aggregate(Arc::new(empty), Vec::new(), &of_none)?;
        let (groups, pairs) = self.renamed(build::aggregate(input, self.keys().collect(), &of_some)?)?;
        let groups = build::extend(groups, [(found.clone(), lit(true))])?;
        let joined = build::join(self.rows.clone(), groups, JoinType::Left, all_same(pairs))?;
        let mut outputs = self.outputs().collect_vec();
        for ((call, (some, _)), (none, _)) in calls.iter().zip(&of_some).zip(&of_none) {
            outputs.push((
                call.qualified_name().1.as_str().into(),
                when(found.expr(), some.expr()).otherwise(none.expr())?,
            ));
        }
        build::project(build::join(joined, nothing, JoinType::Inner, None)?, outputs)
    }

    fn limit(&self, limit: Limit) -> Result<LogicalPlan> {
        let (SkipType::Literal(skip), FetchType::Literal(fetch)) = (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Err(SparkError::internal("a limit is no constant"));
        };
        let (skip, fetch, input) = match Arc::unwrap_or_clone(limit.input) {
            LogicalPlan::Limit(offset)
                if let (SkipType::Literal(more), None) = (offset.get_skip_type()?, &offset.fetch) =>
            {
                (skip + more, fetch, Arc::unwrap_or_clone(offset.input))
            }
            input => (skip, fetch, input),
        };
        let (input, order) = self.without_sort(input)?;
        let order =
            order.into_iter().map(|key| self.bind(key.expr.clone()).map(|expr| key.with_expr(expr))).try_collect()?;
        let (numbered, number) = self.resolver.numbered(self.evaluate(input)?, self.keys().collect(), order)?;
        let bound = |rows: usize| lit(i32::try_from(rows).unwrap_or(i32::MAX));
        let last = fetch.map(|fetch| number.expr().lt_eq(bound(skip + fetch)));
        build::filter(numbered, conjunction([number.expr().gt(bound(skip))].into_iter().chain(last)))
    }

    /// Takes the sort from beneath any projections and filters, and brings its keys up instead.
    fn without_sort(&self, plan: LogicalPlan) -> Result<(LogicalPlan, Vec<SortExpr>)> {
        match plan {
            LogicalPlan::Sort(Sort { expr, input, .. }) => {
                let keys = expr.iter().map(|key| (self.resolver.new_field("order"), key.expr.clone())).collect_vec();
                let order = expr.iter().zip(&keys).map(|(key, (field, _))| key.with_expr(field.expr())).collect();
                Ok((build::extend(Arc::unwrap_or_clone(input), keys)?, order))
            }
            LogicalPlan::Projection(Projection { mut expr, input, .. }) => {
                let (input, order) = self.without_sort(Arc::unwrap_or_clone(input))?;
                expr.extend(order.iter().map(|key| key.expr.clone()));
                Ok((LogicalPlan::Projection(Projection::try_new(expr, Arc::new(input))?), order))
            }
            LogicalPlan::Filter(filter) => {
                let (input, order) = self.without_sort(Arc::unwrap_or_clone(filter.input))?;
                Ok((build::filter(input, Some(filter.predicate))?, order))
            }
            other => Ok((other, Vec::new())),
        }
    }

    /// The side whose every row counts gets the domain. The other gets it too only if it reads it.
    fn join(&self, Join { left, right, join_type, filter, .. }: Join) -> Result<LogicalPlan> {
        let (mut main, mut other, mut kind) = (Arc::unwrap_or_clone(left), Arc::unwrap_or_clone(right), join_type);
        if kind == JoinType::Right || (kind == JoinType::Inner && !self.is_read_by(&main)) {
            (main, other, kind) = (other, main, kind.swap());
        }
        let (other, pairs) =
            if self.is_read_by(&other) { self.renamed(self.evaluate(other)?)? } else { (other, Vec::new()) };
        let filter = filter.map(|filter| self.bind(filter)).transpose()?;
        build::join(self.evaluate(main)?, other, kind, conjunction(filter.into_iter().chain(all_same(pairs))))
    }
}

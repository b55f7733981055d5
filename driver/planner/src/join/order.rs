//! The order of inner joins.
//!
//! Filtered relations are run and measured first, smallest first, and each passes its keys on to those it is joined
//! with. Then the two parts with the smallest join are joined, again and again.

use std::collections::HashSet;

use datafusion::common::{Column, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use itertools::Itertools;

use super::graph::{Graph, members};
use super::{Condition, Side};
use crate::estimate::joined_rows;
use crate::fragment::Fragment;
use crate::planner::Planner;
use crate::selectivity::UNKNOWN;

impl Planner<'_> {
    /// The result has at least the `output` columns.
    pub(super) async fn join_in_order(&self, mut graph: Graph<'_>, output: &[Column]) -> Result<Fragment> {
        while let Some(index) = graph.next_to_measure(self.limits.broadcast_bytes as f64) {
            let side = graph.sides.remove(index);
            let (estimate, hint) = (side.estimate.clone(), side.hint);
            let mut measured = Side::planned(self.measured(side.plan(self).await?).await?, estimate);
            measured.hint = hint;
            graph.add_measured(measured);
        }
        while let Some((first, second, rows)) = graph.smallest_join() {
            let (right, left) = (graph.sides.remove(second), graph.sides.remove(first));
            let condition = graph.take_condition(&left, &right);
            let mut estimate = left.estimate.clone().beside(right.estimate.clone());
            for (a, b) in condition.keys.iter().filter_map(|(a, b)| a.try_as_col().zip(b.try_as_col())) {
                let domain = estimate.domain(a).min(estimate.domain(b));
                [a, b].into_iter().for_each(|key| estimate.shrink_domain(key, domain));
            }
            let joined = self.join_sides(left, right, condition).await?;
            let needed = graph.still_needed(&joined, output);
            graph.sides.push(Side::planned(Fragment { rows, ..joined.select_named(needed)? }, estimate));
        }
        graph.sides.pop().ok_or_else(|| internal_datafusion_err!("a join has no inputs"))?.plan(self).await
    }
}

impl<'p> Graph<'p> {
    /// The largest relation is left to stream through the joins.
    fn next_to_measure(&self, most_bytes: f64) -> Option<usize> {
        let by_rows =
            self.sides.iter().enumerate().sorted_by(|(_, a), (_, b)| a.estimate.rows.total_cmp(&b.estimate.rows));
        let worthwhile =
            |side: &Side| side.fragment().is_none() && side.estimate.filtered && side.bytes() <= most_bytes;
        by_rows.dropping_back(1).find(|(_, side)| worthwhile(side)).map(|(index, _)| index)
    }

    fn add_measured(&mut self, mut source: Side<'p>) {
        for class in &self.classes {
            let Some((key, fragment)) = members(class, &source).next().zip(source.fragment()) else { continue };
            let mut filtered = false;
            for side in &mut self.sides {
                filtered |= members(class, side).next().is_some_and(|target| side.filter_by(target, fragment, key));
            }
            if filtered {
                source.estimate.shrink_domain(key, source.estimate.rows);
            }
        }
        self.sides.push(source);
    }

    /// Two positions in `sides`, and the size of their join. A cross join comes last.
    fn smallest_join(&self) -> Option<(usize, usize, f64)> {
        let pairs = self.sides.iter().enumerate().array_combinations().map(|[(first, left), (second, right)]| {
            let (keys, others) = self.connection(left, right);
            let domains = keys.iter().map(|(a, b)| left.estimate.domain_of(a).max(right.estimate.domain_of(b)));
            let rows =
                joined_rows(left.estimate.rows, right.estimate.rows, domains) * UNKNOWN.powi(others.len() as i32);
            (keys.is_empty(), first, second, rows)
        });
        pairs
            .min_by(|a, b| a.0.cmp(&b.0).then(a.3.total_cmp(&b.3)))
            .map(|(_, first, second, rows)| (first, second, rows))
    }

    /// The keys of the join of two sides, and the other predicates that it can decide.
    fn connection(&self, left: &Side, right: &Side) -> (Vec<(Expr, Expr)>, Vec<Expr>) {
        let key = |class: &Vec<Column>| {
            Some((members(class, left).next()?.clone().into(), members(class, right).next()?.clone().into()))
        };
        let (mut keys, mut others) = (self.classes.iter().filter_map(key).collect_vec(), Vec::new());
        for predicate in self.predicates.iter().filter(|predicate| decides(left, right, predicate)) {
            match predicate {
                Expr::BinaryExpr(BinaryExpr { left: a, op: Operator::Eq, right: b }) if !predicate.is_volatile() => {
                    match [(a, b), (b, a)].into_iter().find(|(a, b)| left.covers(a) && right.covers(b)) {
                        Some((a, b)) => keys.push(((**a).clone(), (**b).clone())),
                        None => others.push(predicate.clone()),
                    }
                }
                _ => others.push(predicate.clone()),
            }
        }
        (keys, others)
    }

    fn take_condition(&mut self, left: &Side, right: &Side) -> Condition {
        let (keys, others) = self.connection(left, right);
        self.predicates.retain(|predicate| !decides(left, right, predicate));
        Condition::inner(keys, conjunction(others))
    }

    /// The columns of `joined` that the output or a later join reads.
    fn still_needed(&self, joined: &Fragment, output: &[Column]) -> Vec<Column> {
        let open =
            self.classes.iter().filter(|class| self.sides.iter().any(|side| members(class, side).next().is_some()));
        let keys = open.filter_map(|class| class.iter().find(|column| joined.schema.has_column(column)));
        let needed: HashSet<_> = self.predicates.iter().flat_map(Expr::column_refs).chain(output).chain(keys).collect();
        joined.schema.columns().into_iter().filter(|column| needed.contains(column)).collect()
    }
}

fn decides(left: &Side, right: &Side, predicate: &Expr) -> bool {
    predicate.column_refs().into_iter().all(|column| left.has(column) || right.has(column))
}

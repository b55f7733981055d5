//! Carries the keys of a finished stage down to the scans that are joined with it.

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, LogicalPlan};
use ferro_engine::plan::{KeyFilter, Lease};

use crate::estimate::Estimate;
use crate::fragment::{Fragment, as_column};

/// A filter that is expected to keep more than this share is not worth testing.
const MAX_SHARE: f64 = 0.7;
/// Every executor reads all the keys.
const MAX_SOURCE_BYTES: u64 = 128 << 20;

/// Rows whose `column` is not among the keys will find no partner in a join further up, and may be dropped.
#[derive(Clone, Debug)]
pub(crate) struct Pushed {
    pub column: Column,
    pub shuffle: u64,
    pub lease: Lease,
    /// The keys' column in the shuffle.
    pub key: usize,
    pub keys: f64,
    /// The share of rows that is expected to pass.
    pub share: f64,
}

impl Pushed {
    /// The filter that `source`'s column `key` gives for the column `target` of `rows`, if it is worth having.
    pub fn new(source: &Fragment, key: &Column, target: &Column, rows: &Estimate) -> Option<Self> {
        let stored = source.stored.as_ref().filter(|stored| stored.bytes <= MAX_SOURCE_BYTES)?;
        let key = source.schema.maybe_index_of_column(key)?;
        let (keys, share) = (stored.rows as f64, stored.rows as f64 / rows.domain(target));
        let worthwhile = KeyFilter::supports(source.root.schema.field(key).data_type()) && share <= MAX_SHARE;
        worthwhile.then(|| Self {
            column: target.clone(),
            shuffle: stored.id,
            lease: stored.lease.clone(),
            key,
            keys,
            share,
        })
    }

    pub fn on(&self, column: &Column) -> Self {
        Self { column: column.clone(), ..self.clone() }
    }
}

/// Restates filters on `plan`'s columns as filters on those of its `input`, where dropping rows early is the same.
pub(crate) fn descend(plan: &LogicalPlan, input: &LogicalPlan, pushed: &[Pushed]) -> Vec<Pushed> {
    let source = |position: usize| {
        let copied = |exprs: &[Expr]| as_column(exprs.get(position)?).cloned();
        match plan {
            LogicalPlan::Projection(projection) => copied(&projection.expr),
            LogicalPlan::Aggregate(aggregate) => copied(&aggregate.group_expr),
            LogicalPlan::Filter(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Union(_) => {
                Some(Column::from(input.schema().qualified_field(position)))
            }
            _ => None,
        }
    };
    let restate = |filter: &Pushed| Some(filter.on(&source(plan.schema().maybe_index_of_column(&filter.column)?)?));
    pushed.iter().filter_map(restate).collect()
}

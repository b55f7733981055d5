//! Guesses how many rows a plan gives. A guess only decides what to measure first, and the order of joins.

use std::collections::HashMap;

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::{cast, max, min};
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::stats::Precision;
use datafusion::common::{Column, JoinType, ScalarValue, Statistics};
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::logical_expr::{Expr, FetchType, Join, LogicalPlan, TableScan};
use ferro_engine::nodes::{Generate, as_node};
use ferro_engine::plan::{KeyFilter, Origin};
use ferro_engine::source::{Contents, Table};
use itertools::Itertools;

use crate::cache;
use crate::fragment::as_column;
use crate::reshape::ELEMENTS_PER_ROW;
use crate::selectivity::{UNKNOWN, as_number, selectivity};

const BYTES_PER_LINE: f64 = 40.0;
/// Nothing is known of an RDD until it has run.
const ROWS_PER_RDD_PARTITION: f64 = 100_000.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Estimate {
    pub rows: f64,
    /// Whether something drops rows, so that `rows` is unsure and the keys that are left may filter other tables.
    pub filtered: bool,
    pub columns: HashMap<Column, Values>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Values {
    /// How many different values the column is drawn from. A filter on another column leaves this as it is.
    pub domain: f64,
    pub range: Option<(f64, f64)>,
    /// The part of the domain that filters on the column itself have left.
    pub share: f64,
}

impl Values {
    /// The domain, given the columns that this one is joined with. Keys are taken to refer to the column that has
    /// the fewest of them, as far as its range goes.
    pub fn domain_beside(self, others: &[Self]) -> f64 {
        let span = |values: &Self| values.range.map(|(least, greatest)| greatest - least + 1.0);
        let bound = |other: &Self| match span(&self) {
            Some(own) => Some(other.domain * own / span(other)?),
            None => Some(other.domain),
        };
        others.iter().filter_map(bound).fold(self.domain, f64::min)
    }
}

impl Estimate {
    #[recursive::recursive]
    pub fn of(plan: &LogicalPlan) -> Self {
        let sized = |rows: usize| Self { rows: rows as f64, ..Self::default() };
        match plan {
            LogicalPlan::TableScan(scan) => Self::of_scan(scan),
            LogicalPlan::Values(values) => sized(values.values.len()),
            LogicalPlan::Filter(filter) => Self::of(&filter.input).filter(&filter.predicate),
            LogicalPlan::Projection(projection) => Self::of(&projection.input).renamed(&projection.expr, plan),
            LogicalPlan::SubqueryAlias(alias) => {
                let columns: Vec<_> = alias.input.schema().columns().into_iter().map(Expr::Column).collect();
                Self::of(&alias.input).renamed(&columns, plan)
            }
            LogicalPlan::Aggregate(aggregate) => {
                let input = Self::of(&aggregate.input);
                let distinct = |key| as_column(key).map_or(input.rows, |column| input.distinct(column));
                let groups: f64 = aggregate.group_expr.iter().map(distinct).product();
                input.renamed(&aggregate.group_expr, plan).at_most(groups)
            }
            LogicalPlan::Join(join) => Self::of_join(join),
            _ if let Some(node) = as_node::<Generate>(plan) => {
                let input = Self::of(&node.input);
                Self { rows: input.rows * ELEMENTS_PER_ROW, ..input }
            }
            LogicalPlan::Limit(limit) if let Ok(FetchType::Literal(Some(fetch))) = limit.get_fetch_type() => {
                Self { filtered: true, ..Self::of(&limit.input).at_most(fetch as f64) }
            }
            _ => {
                let sum = |a: Self, b: Self| Self { rows: a.rows + b.rows, filtered: a.filtered || b.filtered, ..a };
                plan.inputs().into_iter().map(Self::of).reduce(sum).unwrap_or(sized(1))
            }
        }
    }

    fn of_scan(scan: &TableScan) -> Self {
        let Ok(table) = Table::of(scan) else { return Self::default() };
        let rows = table_rows(&table);
        let values = |column: &Column| {
            let (index, field) = table.schema.fields().find(&column.name)?;
            if let Some(set) = table.files()
                && let Some(&Origin::Partition(partition)) = set.origins.get(index)
            {
                let values = set.partitions.values.column(partition);
                let range = range_of_keys(values);
                return Some((column.clone(), Values { domain: values.len() as f64, range, share: 1.0 }));
            }
            let range = table.files().and_then(|set| range_of(&set.samples, index));
            let discrete = field.data_type().is_integer() || *field.data_type() == DataType::Date32;
            let span = range.filter(|_| discrete).map_or(rows, |(least, greatest)| greatest - least + 1.0);
            Some((column.clone(), Values { domain: span.min(rows), range, share: 1.0 }))
        };
        Self { rows, filtered: false, columns: scan.projected_schema.columns().iter().filter_map(values).collect() }
    }

    fn of_join(join: &Join) -> Self {
        let (left, right) = (Self::of(&join.left), Self::of(&join.right));
        // Keys are taken to refer to the side with the fewer of them.
        let domains = join.on.iter().map(|(a, b)| left.domain_of(a).min(right.domain_of(b)));
        let residual = if join.filter.is_some() { UNKNOWN } else { 1.0 };
        let matches = joined_rows(left.rows, right.rows, domains) * residual;
        let rows = match join.join_type {
            JoinType::Inner => matches,
            JoinType::Left => matches.max(left.rows),
            JoinType::Right => matches.max(right.rows),
            JoinType::Full => matches.max(left.rows + right.rows),
            JoinType::LeftSemi => matches.min(left.rows),
            JoinType::RightSemi => matches.min(right.rows),
            JoinType::LeftAnti | JoinType::LeftMark => left.rows,
            JoinType::RightAnti | JoinType::RightMark => right.rows,
        };
        Self { rows, ..left.beside(right) }
    }

    /// The columns of both. The caller sets the rows.
    pub fn beside(mut self, other: Self) -> Self {
        self.columns.extend(other.columns);
        Self { filtered: self.filtered || other.filtered, ..self }
    }

    pub fn filter(mut self, predicate: &Expr) -> Self {
        let rows = self.rows * selectivity(predicate, &self);
        let own = |part: &Expr| Some((part.column_refs().into_iter().exactly_one().ok()?.clone(), part.clone()));
        for (column, parts) in split_conjunction(predicate).into_iter().filter_map(own).into_group_map() {
            let share = conjunction(parts).map_or(1.0, |own| selectivity(&own, &self));
            self.columns.entry(column).and_modify(|values| values.share *= share);
        }
        Self { rows, filtered: true, ..self }
    }

    /// Keeps the rows whose `column` is one of so many keys.
    pub fn restrict(&mut self, column: &Column, keys: f64) {
        let before = self.domain(column);
        self.shrink_domain(column, keys);
        self.rows *= self.domain(column) / before;
        self.filtered = true;
    }

    pub fn shrink_domain(&mut self, column: &Column, most: f64) {
        let domain = self.domain(column).min(most);
        self.columns.insert(column.clone(), Values { domain, ..self.values(column) });
    }

    pub fn values(&self, column: &Column) -> Values {
        self.columns.get(column).copied().unwrap_or(Values { domain: self.rows, range: None, share: 1.0 })
    }

    pub fn domain(&self, column: &Column) -> f64 {
        self.values(column).domain.max(1.0)
    }

    /// How many different values the column is expected to have.
    pub fn distinct(&self, column: &Column) -> f64 {
        (self.domain(column) * self.values(column).share).max(1.0)
    }

    pub fn domain_of(&self, expr: &Expr) -> f64 {
        as_column(expr).map_or(self.rows.max(1.0), |column| self.domain(column))
    }

    fn at_most(self, rows: f64) -> Self {
        Self { rows: self.rows.min(rows), ..self }
    }

    /// For `plan`, whose first columns are `exprs`.
    fn renamed(self, exprs: &[Expr], plan: &LogicalPlan) -> Self {
        let values = |(expr, column)| Some((column, *self.columns.get(as_column(expr)?)?));
        Self { columns: exprs.iter().zip(plan.schema().columns()).filter_map(values).collect(), ..self }
    }
}

/// The size of an inner join whose keys are drawn from these domains.
pub(crate) fn joined_rows(left: f64, right: f64, domains: impl Iterator<Item = f64>) -> f64 {
    let (product, largest) =
        domains.fold((1.0, 1.0_f64), |(product, largest), domain| (product * domain, largest.max(domain)));
    // The parts of a composite key are seldom independent.
    (left * right / f64::min(product, largest.max(left.min(right)))).min(1e30)
}

pub(crate) fn table_rows(table: &Table) -> f64 {
    match &table.contents {
        Contents::Files { set, .. } if set.samples.is_empty() => {
            set.files.iter().map(|file| file.size as f64 / BYTES_PER_LINE).sum()
        }
        Contents::Files { set, .. } => {
            set.samples.iter().filter_map(|sample| sample.num_rows.get_value()).sum::<usize>() as f64 * set.scale
        }
        Contents::Range { count, .. } => *count as f64,
        Contents::Computed(dataset) => dataset.splits.len() as f64 * ROWS_PER_RDD_PARTITION,
        Contents::Cached(cached) => cache::rows(cached).unwrap_or_else(|| Estimate::of(&cached.plan).rows),
        Contents::Rows(batches) => batches.iter().map(|batch| batch.num_rows() as f64).sum(),
    }
}

fn range_of_keys(values: &ArrayRef) -> Option<(f64, f64)> {
    let keys = KeyFilter::supports(values.data_type()).then(|| cast(values, &DataType::Int64))?.ok()?;
    let keys = keys.as_primitive::<Int64Type>();
    Some((min(keys)? as f64, max(keys)? as f64))
}

fn range_of(samples: &[Statistics], column: usize) -> Option<(f64, f64)> {
    let number = |bound: &Precision<ScalarValue>| as_number(bound.get_value()?);
    let ranges = samples.iter().filter_map(|sample| {
        let statistics = sample.column_statistics.get(column)?;
        number(&statistics.min_value).zip(number(&statistics.max_value))
    });
    ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

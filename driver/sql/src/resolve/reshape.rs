//! Samples, ranges and observations, and the way to the other reshaping steps.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion::logical_expr::{LogicalPlan, SortExpr};
use ferro_engine::logical::{self, Arrangement};
use ferro_engine::nodes::{Pick, Picking, into_plan};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, Typed, literal, normalize_key, sort_key};
use itertools::Itertools;

use super::expr::Reach;
use super::rows::{MISPLACED_AGGREGATE, forbid_aggregates, partition_count};
use super::scope::Scope;
use super::{Relation, Resolver, build};

use crate::tree::{Direction, Expr, Reshape, Sample, Sampling};

fn pick(input: LogicalPlan, how: Picking) -> LogicalPlan {
    into_plan(Pick { input: Arc::new(input), how })
}

impl Resolver<'_> {
    pub(super) fn reshape(&self, input: Relation, step: &Reshape) -> Result<Relation> {
        match step {
            Reshape::LateralView { call, outer, table, names } => {
                self.lateral_view(input, call, *outer, table.as_deref(), names.as_deref())
            }
            Reshape::Pivot(pivot) => self.pivot(input, pivot),
            Reshape::Unpivot(unpivot) => self.unpivot(input, unpivot),
            Reshape::Transposable(index) => self.transposable(input, index.as_ref()),
            Reshape::Sample(sample) => self.sample(input, sample),
            Reshape::Tail(count) => {
                input.map_plan(|plan| Ok(pick(plan, Picking::Last(self.row_count(&Expr::int(*count), "tail")? as u64))))
            }
            Reshape::Ranges { partitions, keys } => self.ranges(input, *partitions, keys),
            Reshape::Replace { columns, pairs } => self.replace(input, columns, pairs),
            Reshape::ToSchema(fields) => self.conform(input, fields),
            Reshape::Assign(name, value) => {
                self.names(&input.scope, Reach::Input).value(&Expr::column(vec![name.clone()]))?;
                self.with_columns(input, &[(name.clone(), value.clone())])
            }
            Reshape::Summary(statistics) => self.summary(input, statistics),
            Reshape::FrequentItems { columns, support } => self.frequent_items(&input, columns, *support),
            Reshape::Observe { name, frame, metrics } => self.observe(input, name, *frame, metrics),
            Reshape::Seal => Ok(input.map_scope(|scope| Scope { beneath: Vec::new(), grouping: None, ..scope })),
            Reshape::Nullable => Ok(input.map_scope(|scope| super::join::padded(scope, true))),
            Reshape::ById { partitions, id } => self.by_id(input, *partitions, id),
        }
    }

    fn by_id(&self, input: Relation, partitions: i32, id: &Expr) -> Result<Relation> {
        let (partitions, id) = (partition_count(partitions)?, self.names(&input.scope, Reach::Input).value(id)?);
        forbid_aggregates(&id, MISPLACED_AGGREGATE)?;
        if id.data_type != SparkType::Int {
            let message =
                format!("A partition's id must be an \"INT\", but \"{}\" is \"{}\".", id.name, id.data_type.sql());
            return Err(SparkError::analysis("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
        }
        let id = self.apply("coalesce", [id, 0_i64.into()])?.expr;
        input.map_plan(|plan| Ok(logical::arrange(plan, Arrangement::ById { partitions, id })))
    }

    fn sample(&self, input: Relation, Sample { seed, how, sorted }: &Sample) -> Result<Relation> {
        let seed = seed.unwrap_or_else(|| std::hash::RandomState::new().hash_one(()) as i64);
        let orderable = input.scope.columns.iter().filter(|column| *sorted && column.data_type.is_orderable());
        let order: Vec<_> = orderable
            .map(|column| normalize_key(column.value()).map(|key| SortExpr::new(key.expr, true, true)))
            .try_collect()?;
        let plan = if order.is_empty() { input.plan } else { logical::sort_within_partitions(input.plan, order) };
        let double = |value: f64| literal(value.into(), SparkType::Double);
        let invalid = |fraction: f64, range: &str| {
            let message = format!("requirement failed: Sampling fraction ({fraction}) must be {range}");
            Err(SparkError::new(ErrorKind::IllegalArgument, "INVALID_SAMPLING_FRACTION", message))
        };
        let (lower, upper) = match how {
            &Sampling::WithReplacement(mean) if (0.0..=1e6).contains(&mean) => {
                return Ok(Relation {
                    plan: pick(plan, Picking::WithReplacement { mean: mean.to_bits(), seed }),
                    ..input
                });
            }
            &Sampling::WithReplacement(mean) => return invalid(mean, "from 0 to a million with replacement"),
            &Sampling::Between(lower, upper) if (-1e-6..=1.0 + 1e-6).contains(&(upper - lower)) => {
                (lower, double(upper))
            }
            Sampling::Between(lower, upper) => return invalid(upper - lower, "on interval [0, 1] without replacement"),
            Sampling::Below(upper) => (0.0, self.names(&input.scope, Reach::Input).value(upper)?),
        };
        let random = self.without_input(&Expr::call("rand", [Expr::long(seed)]))?;
        let field = self.new_field("drawn");
        let drawn = Typed { expr: field.expr(), ..random.clone() };
        let bounds = [self.apply(">=", [drawn.clone(), double(lower)])?, self.apply("<", [drawn, upper])?];
        // Only the pick keeps later filters from moving beneath the draw, so the sample's own filter goes above it.
        let plan = pick(build::extend(plan, [(field, random.expr)])?, Picking::Drawn);
        let plan = build::filter(plan, Some(self.apply("and", bounds)?.expr))?;
        Ok(Relation { plan, scope: Scope { grouping: None, ..input.scope } })
    }

    pub(super) fn ranges(
        &self,
        input: Relation,
        partitions: Option<i32>,
        keys: &[(Expr, Direction)],
    ) -> Result<Relation> {
        let partitions = partitions.map(partition_count).transpose()?;
        let key = |(key, direction): &(Expr, Direction)| {
            let key = self.names(&input.scope, Reach::Input).value(key)?;
            forbid_aggregates(&key, MISPLACED_AGGREGATE)?;
            if !key.data_type.is_orderable() {
                let message = format!("Cannot partition by ranges of \"{}\", whose type has no order.", key.name);
                return Err(SparkError::analysis("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message));
            }
            sort_key(key, SortOptions::new(!direction.ascending, direction.nulls_first))
        };
        let order = keys.iter().map(key).try_collect()?;
        input.map_plan(|plan| Ok(logical::arrange(plan, Arrangement::Ranges { partitions, order })))
    }
}

//! Pivots, samples, and the `stat` calls.

use ferro_functions::{ErrorKind, Result, SparkError, SparkType};
use itertools::Itertools;
use proto::expression::ExprType;
use proto::relation::RelType;
use spark_connect_proto as proto;

use super::literal::literal;
use super::relation::{Input, column_names};
use super::{Conversion, required};
use crate::error::invalid_plan;
use crate::name::split;
use crate::tree::{
    Direction, Expr, Pivot, PivotValues, Plan, Purpose, Reshape, Sample, Sampling, SortKeys, Source, Step, Unpivot,
};
use crate::types::from_proto;

fn column(name: &str) -> Result<Expr> {
    split(name).map(Expr::column)
}

fn as_double(name: &str) -> Result<Expr> {
    Ok(column(name)?.cast(SparkType::Double, None))
}

fn or_else(value: Expr, fallback: Expr) -> Expr {
    Expr::call("coalesce", [value, fallback])
}

fn illegal(problem: impl std::fmt::Display) -> SparkError {
    SparkError::new(ErrorKind::IllegalArgument, "INVALID_PARAMETER_VALUE", format!("requirement failed: {problem}"))
}

/// Nulls count as zeros, and no rows give `fallback`.
fn pair_statistic(function: &str, name: &str, columns: [&str; 2], fallback: f64) -> Result<Step> {
    let args: Vec<_> =
        columns.iter().map(|name| as_double(name).map(|value| or_else(value, Expr::double(0.0)))).try_collect()?;
    Ok(Step::Select(vec![or_else(Expr::call(function, args), Expr::double(fallback)).alias(name)]))
}

fn quantiles(asked: &proto::StatApproxQuantile) -> Result<Step> {
    if asked.relative_error < 0.0 || asked.probabilities.iter().any(|share| !(0.0..=1.0).contains(share)) {
        return Err(illegal("the relative error must not be negative, and each probability must be in [0, 1]"));
    }
    let shares = Expr::call("array", asked.probabilities.iter().copied().map(Expr::double).collect_vec());
    let none = Expr::call("array", []).cast(SparkType::array(SparkType::Double, false), None);
    let of = |name: &String| {
        let value = Expr::call("nanvl", [as_double(name)?, Expr::null()]);
        let accuracy = Expr::int((1.0 / asked.relative_error).ceil().max(1.0) as i32);
        Ok(or_else(Expr::call("percentile_approx", [value, shares.clone(), accuracy]), none.clone()))
    };
    Ok(Step::Select(vec![
        Expr::call("array", asked.cols.iter().map(of).collect::<Result<Vec<_>>>()?).alias("approx_quantile"),
    ]))
}

fn summary(statistics: &[&str]) -> Step {
    Reshape::Summary(statistics.iter().map(ToString::to_string).collect()).into()
}

impl<'a> Conversion<'a> {
    pub(super) fn reshaping_step(
        &mut self,
        kind: &'a RelType,
        frame: Option<i64>,
    ) -> Result<Option<(&'a Input, Step)>> {
        let (input, step) = match kind {
            RelType::Sample(sample) => {
                let (lower, upper) = (sample.lower_bound, sample.upper_bound);
                let how = if sample.with_replacement() {
                    Sampling::WithReplacement(upper - lower)
                } else {
                    Sampling::Between(lower, upper)
                };
                (&sample.input, Reshape::Sample(Sample { seed: sample.seed, how, sorted: sample.deterministic_order }))
            }
            RelType::SampleBy(sample) => (&sample.input, self.stratified(sample)?),
            RelType::Tail(tail) => (&tail.input, Reshape::Tail(tail.limit)),
            RelType::Unpivot(unpivot) => {
                let groups = unpivot.values.as_ref().map(|values| self.exprs(&values.values)).transpose()?;
                let step = Unpivot {
                    kept: Some(self.exprs(&unpivot.ids)?),
                    groups: groups.map(|values| values.into_iter().map(|value| (vec![value], None)).collect()),
                    label_name: unpivot.variable_column_name.clone(),
                    value_names: vec![unpivot.value_column_name.clone()],
                    keeps_nulls: true,
                };
                (&unpivot.input, Reshape::Unpivot(step))
            }
            RelType::RepartitionByExpression(moved) if let Some(orders) = sort_orders(&moved.partition_exprs) => {
                let keys = orders.into_iter().map(|order| self.sort_key(order)).try_collect()?;
                (&moved.input, Reshape::Ranges { partitions: moved.num_partitions, keys })
            }
            RelType::RepartitionByExpression(moved)
                if let [key] = &moved.partition_exprs[..]
                    && let Some(ExprType::DirectShufflePartitionId(id)) = &key.expr_type =>
            {
                let (partitions, id) =
                    (*required(&moved.num_partitions, "a number of partitions")?, self.operand(&id.child)?);
                (&moved.input, Reshape::ById { partitions, id })
            }
            RelType::Replace(replace) => {
                let value = |value| literal(required(value, "a value to replace")?);
                let pairs =
                    replace.replacements.iter().map(|pair| Ok((value(&pair.old_value)?, value(&pair.new_value)?)));
                (
                    &replace.input,
                    Reshape::Replace { columns: column_names(&replace.cols)?, pairs: pairs.collect::<Result<_>>()? },
                )
            }
            RelType::ToSchema(to) => match from_proto(required(&to.schema, "a schema")?)? {
                SparkType::Struct(fields) => (&to.input, Reshape::ToSchema(fields)),
                _ => return Err(invalid_plan("a schema is no struct")),
            },
            RelType::FreqItems(asked) => (
                &asked.input,
                Reshape::FrequentItems { columns: column_names(&asked.cols)?, support: asked.support.unwrap_or(0.01) },
            ),
            RelType::CollectMetrics(observed) => (
                &observed.input,
                Reshape::Observe { name: observed.name.clone(), frame, metrics: self.exprs(&observed.metrics)? },
            ),
            RelType::Summary(asked) if !asked.statistics.is_empty() => {
                (&asked.input, Reshape::Summary(asked.statistics.clone()))
            }
            RelType::Summary(asked) => {
                return Ok(Some((
                    &asked.input,
                    summary(&["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]),
                )));
            }
            RelType::Cov(asked) => {
                return Ok(Some((&asked.input, pair_statistic("covar_samp", "cov", [&asked.col1, &asked.col2], 0.0)?)));
            }
            RelType::Corr(asked) => {
                return Ok(Some((&asked.input, pair_statistic("corr", "corr", [&asked.col1, &asked.col2], f64::NAN)?)));
            }
            RelType::ApproxQuantile(asked) => return Ok(Some((&asked.input, quantiles(asked)?))),
            _ => return Ok(None),
        };
        Ok(Some((input, step.into())))
    }

    /// The relations that take several steps, or read their input before they resolve.
    pub(super) fn reshaping_source(&mut self, kind: &'a RelType) -> Result<Option<Plan>> {
        Ok(Some(match kind {
            RelType::Aggregate(aggregate) => {
                let pivot = required(&aggregate.pivot, "a pivot")?;
                let (input, column) =
                    (self.input(&aggregate.input)?, self.expr(required(&pivot.col, "a pivot column")?)?);
                let (keys, aggregates) =
                    (self.exprs(&aggregate.grouping_expressions)?, self.exprs(&aggregate.aggregate_expressions)?);
                self.pivot(kind, input, keys, column, pivot.values.iter().map(literal).try_collect()?, aggregates)
            }
            RelType::Crosstab(asked) => {
                let text = |name| {
                    column(name).map(|value| {
                        Expr::call(
                            "when",
                            [
                                Expr::call("isnull", [value.clone()]),
                                Expr::string("null"),
                                value.cast(SparkType::String, None),
                            ],
                        )
                    })
                };
                let key = text(&asked.col1)?.alias(format!("{}_{}", asked.col1, asked.col2));
                let header = Expr::call("regexp_replace", [text(&asked.col2)?, Expr::string("`"), Expr::string("")]);
                let input = self.input(&asked.input)?;
                let counts =
                    self.pivot(kind, input, vec![key], header, Vec::new(), vec![Expr::call("count", [Expr::int(1)])]);
                counts.then(Step::FillNulls { columns: Vec::new(), values: vec![Expr::long(0)] })
            }
            RelType::Parse(asked) => self.parse(asked)?,
            RelType::Transpose(asked) => {
                let index = self
                    .exprs(&asked.index_columns)?
                    .into_iter()
                    .at_most_one()
                    .map_err(|_| invalid_plan("there are several index columns"))?;
                let rows = self.input(&asked.input)?.then(Reshape::Transposable(index).into());
                Source::Transposed(self.discover_once(kind, rows, Purpose::Transpose)).into()
            }
            RelType::Describe(asked) => {
                let columns: Vec<_> = asked.cols.iter().map(|name| column(name)).try_collect()?;
                let chosen = (!columns.is_empty()).then_some(Step::Select(columns));
                chosen
                    .into_iter()
                    .fold(self.input(&asked.input)?, Plan::then)
                    .then(summary(&["count", "mean", "stddev", "min", "max"]))
            }
            _ => return Ok(None),
        }))
    }

    fn pivot(
        &mut self,
        message: &RelType,
        input: Plan,
        keys: Vec<Expr>,
        column: Expr,
        values: Vec<Expr>,
        aggregates: Vec<Expr>,
    ) -> Plan {
        let values = if values.is_empty() {
            let distinct = input.clone().then(Step::Select(vec![column.clone()])).then(Step::Deduplicate(None));
            let sorted = distinct.then(Step::Sort { keys: SortKeys::All(Direction::new(true, None)), global: true });
            PivotValues::Discovered(self.discover_once(message, sorted, Purpose::Pivot))
        } else {
            PivotValues::Listed(values)
        };
        input.then(Reshape::Pivot(Pivot { keys: Some(keys), column, values, aggregates }).into())
    }

    fn stratified(&mut self, sample: &'a proto::StatSampleBy) -> Result<Reshape> {
        let column = self.expr(required(&sample.col, "a column of strata")?)?;
        let mut branches = vec![Expr::boolean(false), Expr::double(0.0)];
        for proto::stat_sample_by::Fraction { stratum, fraction } in &sample.fractions {
            if !(0.0..=1.0).contains(fraction) {
                return Err(illegal(format_args!("Fractions must be in [0, 1], but got {fraction}.")));
            }
            branches.extend([
                Expr::call("<=>", [column.clone(), literal(required(stratum, "a stratum")?)?]),
                Expr::double(*fraction),
            ]);
        }
        Ok(Reshape::Sample(Sample {
            seed: sample.seed,
            how: Sampling::Below(Expr::call("when", branches)),
            sorted: false,
        }))
    }
}

/// If all of these, and at least one, are sort orders.
fn sort_orders(keys: &[proto::Expression]) -> Option<Vec<&proto::expression::SortOrder>> {
    let orders = keys
        .iter()
        .map(|key| if let Some(ExprType::SortOrder(order)) = &key.expr_type { Some(&**order) } else { None });
    orders.collect::<Option<Vec<_>>>().filter(|orders| !orders.is_empty())
}

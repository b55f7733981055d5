//! What may follow a table: the clauses that [`super::clauses`] has respelled, samples, and hints that name it.

use datafusion::common::ScalarValue;
use ferro_functions::{CastMode, Result, SparkType};
use itertools::Itertools;
use sqlparser::ast;

use super::clauses::as_marker;
use super::from::{aliased, table_alias};
use super::{Lowering, identifier_text, not_spark_sql, parse_error, reject_foreign};
use crate::name::same;
use crate::tree::{Expr, Pivot, PivotValues, Plan, Reshape, Sample, Sampling, Source, Step, Unpivot};

pub fn clause_name(factor: &ast::TableFactor) -> Option<&str> {
    let ast::TableFactor::Table { name, .. } = factor else { return None };
    as_marker(name.0.first()?.as_ident()?)
}

fn parts(expr: ast::Expr) -> Vec<ast::Expr> {
    if let ast::Expr::Tuple(parts) = expr { parts } else { vec![expr] }
}

impl Lowering<'_> {
    pub(super) fn clause(&mut self, input: Plan, name: &str, factor: ast::TableFactor) -> Result<Plan> {
        let malformed = || not_spark_sql(format_args!("this form of {}", name.to_uppercase()));
        let ast::TableFactor::Table { args: Some(mut args), alias, .. } = factor else { return Err(malformed()) };
        let Some(ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(clause))) = args.args.pop() else {
            return Err(malformed());
        };
        if name.ends_with("view") {
            let Expr::Call(call) = self.expr(clause)? else { return Err(malformed()) };
            let (table, names) = alias.map(table_alias).transpose()?.unzip();
            return Ok(input.then(
                Reshape::LateralView { call: *call, outer: name != "view", table, names: names.flatten() }.into(),
            ));
        }
        let (values, columns, listed, keeps_nulls) = parts(clause).into_iter().collect_tuple().ok_or_else(malformed)?;
        let step = if name == "pivot" {
            let column = match <[_; 1]>::try_from(parts(columns)) {
                Ok([column]) => self.expr(column)?,
                Err(several) => self.expr(ast::Expr::Tuple(several))?,
            };
            let (values, aggregates) = (PivotValues::Listed(self.exprs(parts(listed))?), self.exprs(parts(values))?);
            Reshape::Pivot(Pivot { keys: None, column, values, aggregates })
        } else {
            let names = |names| plain_names(parts(names));
            let group = |group| match group {
                ast::Expr::Named { expr, name } => Ok((self.exprs(parts(*expr))?, Some(identifier_text(name)?))),
                other => Ok((self.exprs(parts(other))?, None)),
            };
            Reshape::Unpivot(Unpivot {
                kept: None,
                groups: Some(parts(listed).into_iter().map(group).collect::<Result<_>>()?),
                label_name: names(columns)?.into_iter().exactly_one().map_err(|_| malformed())?,
                value_names: names(values)?,
                keeps_nulls: keeps_nulls == ast::Expr::value(ast::Value::Boolean(true)),
            })
        };
        alias.into_iter().try_fold(input.then(step.into()), aliased)
    }

    pub(super) fn sampled(&mut self, plan: Plan, sample: Option<ast::TableSampleKind>) -> Result<Plan> {
        let Some(ast::TableSampleKind::BeforeTableAlias(sample) | ast::TableSampleKind::AfterTableAlias(sample)) =
            sample
        else {
            return Ok(plan);
        };
        Ok(plan.then(self.sample(*sample)?))
    }

    pub(super) fn sample(&mut self, sample: ast::TableSample) -> Result<Step> {
        let ast::TableSample { modifier: _, name, quantity, seed, bucket, offset } = sample;
        reject_foreign([(name.is_some() || offset.is_some(), "this form of TABLESAMPLE")])?;
        let number = |value: Expr| match crate::command::constant(
            value.cast(SparkType::Double, Some(CastMode::Ansi)),
            self.parameters,
        )? {
            ScalarValue::Float64(Some(number)) => Ok(number),
            _ => Err(not_spark_sql("a sample of null")),
        };
        let literal = |value: ast::ValueWithSpan| number(super::literal::number(&value.to_string())?);
        let fraction = match (quantity, bucket) {
            (Some(ast::TableSampleQuantity { value, unit: Some(ast::TableSampleUnit::Rows), .. }), _) => {
                return self.expr(value).map(Step::Limit);
            }
            (Some(ast::TableSampleQuantity { value: ast::Expr::Value(value), unit: Some(_), .. }), _) => {
                literal(value)? / 100.0
            }
            (_, Some(ast::TableSampleBucket { bucket, total, on: None })) => literal(bucket)? / literal(total)?,
            _ => {
                return Err(parse_error(
                    "_LEGACY_ERROR_TEMP_0015",
                    "TABLESAMPLE takes a PERCENT, ROWS, or a BUCKET without ON.",
                ));
            }
        };
        if !(0.0..=1.0).contains(&fraction) {
            return Err(parse_error(
                "_LEGACY_ERROR_TEMP_0064",
                format!("Sampling fraction ({fraction}) must be on interval [0, 1]."),
            ));
        }
        let seed =
            seed.map(|seed| seed.value.to_string().parse().map_err(|_| not_spark_sql("this seed"))).transpose()?;
        Ok(Reshape::Sample(Sample { seed, how: Sampling::Between(0.0, fraction), sorted: false }).into())
    }
}

fn plain_names(names: Vec<ast::Expr>) -> Result<Vec<String>> {
    let text =
        |name| if let ast::Expr::Identifier(name) = name { identifier_text(name) } else { Err(not_spark_sql(name)) };
    names.into_iter().map(text).collect()
}

/// Adds a hint to `plan`. One about joins goes to the tables that it names, if it names any.
pub fn hinted(mut plan: Plan, hint: Step) -> Plan {
    match &hint {
        Step::Hint { name, args } if crate::resolve::join_hint(name).is_some() && !args.is_empty() => {
            let is_named = |table: &str| {
                args.iter().any(|arg| matches!(arg, Expr::Column(column) if column.parts.last().is_some_and(|last| same(last, table))))
            };
            mark(&mut plan, &is_named, &Step::Hint { name: name.clone(), args: Vec::new() });
            plan
        }
        _ => plan.then(hint),
    }
}

#[recursive::recursive]
fn mark(plan: &mut Plan, is_named: &dyn Fn(&str) -> bool, hint: &Step) {
    let alias = plan
        .steps
        .iter()
        .enumerate()
        .rev()
        .find_map(|(at, step)| if let Step::Alias(name) = step { Some((at + 1, name.clone())) } else { None });
    let (at, name) = match (alias, &mut plan.source) {
        (Some(alias), _) => alias,
        (None, Source::Table(name, _)) => (0, name.last().cloned()),
        (None, Source::Join(join)) => {
            return [&mut join.left, &mut join.right].into_iter().for_each(|side| mark(side, is_named, hint));
        }
        _ => return,
    };
    if name.is_some_and(|name| is_named(&name)) {
        plan.steps.insert(at, hint.clone());
    }
}

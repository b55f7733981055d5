//! `describe`, `summary` and `freqItems`.

use datafusion::logical_expr::JoinType;
use ferro_functions::{CastMode, ErrorKind, Result, SparkError, SparkType};
use itertools::Itertools;

use super::join::side_by_side;
use super::{Relation, Resolver, build};
use crate::tree::{ColumnRef, Direction, Expr, GroupKeys, SortKeys, Step};

const PERCENTILE_ACCURACY: i32 = 10_000;

fn statistic(name: &str, value: &Expr, data_type: &SparkType) -> Result<Expr> {
    let number = match data_type {
        SparkType::String => value.clone().cast(SparkType::Double, Some(CastMode::Try)),
        _ => value.clone(),
    };
    let invalid = |condition, what: &str| {
        SparkError::new(ErrorKind::IllegalArgument, condition, format!("{name} is not {what}."))
    };
    Ok(match name.to_lowercase().as_str() {
        name @ ("count" | "min" | "max" | "approx_count_distinct") => Expr::call(name, [value.clone()]),
        name @ ("mean" | "stddev") => Expr::call(name, [number]),
        "count_distinct" => Expr::Call(Box::new(crate::tree::Call {
            distinct: true,
            ..crate::tree::Call::new("count", vec![value.clone()])
        })),
        other => {
            let percent =
                other.strip_suffix('%').ok_or_else(|| invalid("UNRECOGNIZED_STATISTIC", "a recognised statistic"))?;
            let percent = percent.parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent));
            let percent = percent.ok_or_else(|| invalid("_LEGACY_ERROR_TEMP_2113", "a percentile"))?;
            Expr::call("percentile_approx", [number, Expr::double(percent / 100.0), Expr::int(PERCENTILE_ACCURACY)])
        }
    })
}

impl Resolver<'_> {
    pub(super) fn summary(&self, Relation { plan, mut scope }: Relation, statistics: &[String]) -> Result<Relation> {
        let columns = scope
            .columns
            .iter()
            .filter(|c| c.data_type.is_numeric() || c.data_type == SparkType::String)
            .cloned()
            .collect_vec();
        let handles = columns.iter().map(|column| scope.handle(column)).collect_vec();
        let mut cells = vec![Expr::int(statistics.len() as i32)];
        for name in statistics {
            cells.push(Expr::string(name));
            for (column, value) in columns.iter().zip(&handles) {
                cells.push(statistic(name, value, &column.data_type)?.cast(SparkType::String, None));
            }
        }
        let names = ["summary"].into_iter().chain(columns.iter().map(|column| &*column.name)).map(str::to_owned);
        let table = Expr::Aliases(Box::new(Expr::call("stack", cells)), names.collect());
        self.select(Relation { plan, scope }, &[table], Some(&GroupKeys::Listed(Vec::new())))
    }

    /// The `1 / support` commonest values of each column, among which are all that are as frequent as that.
    pub(super) fn frequent_items(&self, input: &Relation, columns: &[ColumnRef], support: f64) -> Result<Relation> {
        if !(1e-4..=1.0).contains(&support) {
            let message = format!("requirement failed: Support must be in [1e-4, 1], but got {support}.");
            return Err(SparkError::new(ErrorKind::IllegalArgument, "INVALID_PARAMETER_VALUE", message));
        }
        columns.iter().try_fold(Relation::one_row(), |others, column| {
            let (value, named) = (Expr::Column(column.clone()), |name: &str| Expr::column(vec![name.to_owned()]));
            let counts = vec![value.clone().alias("value"), Expr::call("count", [Expr::int(1)]).alias("count")];
            // In a struct, a null is collected like any other value.
            let items =
                Expr::call("collect_list", [Expr::call("struct", [named("value")])]).extract(Expr::string("value"));
            let order = vec![(named("count"), Direction::new(false, None))];
            let steps = [
                Step::Aggregate { keys: GroupKeys::Listed(vec![value]), items: counts },
                Step::Sort { keys: SortKeys::Listed(order), global: true },
                Step::Limit(Expr::int((1.0 / support) as i32)),
                Step::Select(vec![items.alias(format!("{}_freqItems", column.parts.join(".")))]),
            ];
            let own = steps.iter().try_fold(input.copy(), |rows, step| self.step(rows, step))?;
            Ok(Relation {
                plan: build::join(others.plan, own.plan, JoinType::Inner, None)?,
                scope: side_by_side(&others.scope, &own.scope),
            })
        })
    }
}

//! `window` and `session_window`. The span is computed below the select list, as a column that only the call's name finds.

use arrow::compute::SortOptions;
use arrow::datatypes::{DataType, Field as ArrowField};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr as DfExpr, Filter, LogicalPlan, cast, lit, when};
use ferro_engine::expand::Expand;
use ferro_functions::window::{Bound, Frame, Window, over};
use ferro_functions::{CallOptions, Result, SparkError, SparkType, StructField, Typed, coerce, extract_value};
use itertools::Itertools;

use super::call::function;
use super::expr::{Names, Reach};
use super::scope::{Column, Scope};
use super::{Relation, Resolver, build};
use crate::name::same;
use crate::text::interval::amounts_of_units;
use crate::tree::{Call, Expr, GroupKeys, Step};

/// Each window that a row is in costs a copy of the row.
const MOST_OVERLAPS: i64 = 100_000;

pub fn is_time_window(name: &str) -> bool {
    same(name, "window") || same(name, "session_window")
}

#[recursive::recursive]
fn find<'e>(expr: &'e Expr, found: &mut Vec<&'e Call>) {
    match expr {
        Expr::Call(call) if is_time_window(&call.name) => found.push(call),
        Expr::Call(call) => call.args.iter().for_each(|arg| find(arg, found)),
        Expr::Alias(inner, _) | Expr::Cast { value: inner, .. } | Expr::Extract { base: inner, .. } => {
            find(inner, found)
        }
        Expr::Window(call) => call.partition.iter().for_each(|key| find(key, found)),
        _ => {}
    }
}

fn calls<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<&'e Call> {
    let mut found = Vec::new();
    exprs.into_iter().for_each(|expr| find(expr, &mut found));
    found
}

impl Names<'_> {
    pub fn time_window(&self, name: &str) -> Result<Typed> {
        let span = self.of_arguments(true).scope.hidden.iter().rfind(|column| same(&column.name, name));
        span.map(Column::value).ok_or_else(|| SparkError::unsupported(format_args!("{name} in this place")))
    }

    /// The last microsecond of a window.
    pub fn window_time(&self, span: Typed) -> Result<Typed> {
        if !matches!(&span.data_type, SparkType::Struct(fields) if fields.iter().map(|f| &f.name).eq(["start", "end"]))
        {
            let message = format!("\"{}\" is not a window column.", span.name);
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_3101", message));
        }
        let name = format!("window_time({})", span.name);
        let end = extract_value(span, "end".into(), &self.resolver.context)?;
        Ok(Typed { expr: cast(micros(end.expr) - lit(1_i64), end.data_type.to_arrow()), name, ..end })
    }
}

fn micros(value: DfExpr) -> DfExpr {
    cast(value, DataType::Int64)
}

fn long(expr: DfExpr) -> Typed {
    Typed { expr, data_type: SparkType::Long, nullable: true, name: String::new() }
}

fn keep(plan: LogicalPlan, condition: DfExpr) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Filter(Filter::try_new(condition, plan.into())?))
}

impl Resolver<'_> {
    /// Takes a step, with the time window that it uses computed first.
    pub(super) fn step_with_time_window(&self, input: Relation, step: &Step) -> Result<Relation> {
        let (found, keys) = match step {
            Step::Aggregate { keys: GroupKeys::Listed(keys), items } => (calls(keys.iter().chain(items)), &keys[..]),
            Step::Aggregate { keys: GroupKeys::Sets(sets), items } => (calls(sets.keys.iter().chain(items)), &[][..]),
            Step::Select(items) | Step::Aggregate { items, .. } => (calls(items), &[][..]),
            Step::WithColumns(columns) => (calls(columns.iter().map(|(_, value)| value)), &[][..]),
            _ => return self.step(input, step),
        };
        let Some(call) = found.first() else { return self.step(input, step) };
        let names = self.names(&input.scope, Reach::Input);
        let args: Vec<_> = found.iter().map(|call| names.arguments(call)).try_collect()?;
        let Ok(args) = args.into_iter().all_equal_value() else {
            return Err(SparkError::analysis(
                "_LEGACY_ERROR_TEMP_1039",
                "A select list can have only one time window.",
            ));
        };
        let (name, is_session) = (call.name.to_lowercase(), !same(&call.name, "window"));
        let Some((time, lengths)) =
            args.split_first().filter(|_| (2..=if is_session { 2 } else { 4 }).contains(&args.len()))
        else {
            let message = format!("The `{name}` cannot take {} parameters.", args.len());
            return Err(SparkError::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message));
        };
        let time = match &time.data_type {
            SparkType::Struct(_) => names.window_time(time.clone())?,
            SparkType::TimestampNtz => time.clone(),
            SparkType::Timestamp | SparkType::Date | SparkType::String | SparkType::Null => {
                coerce(time.clone(), &SparkType::Timestamp, &self.context)?
            }
            other => return Err(invalid("UNEXPECTED_INPUT_TYPE", &format!("its time is of type \"{}\"", other.sql()))),
        };
        let (plan, [start, end], nullable) = if is_session {
            let others =
                keys.iter().filter(|key| calls([*key]).is_empty()).map(|key| names.value(key)).try_collect()?;
            let merges = keys.iter().any(|key| !calls([key]).is_empty());
            self.sessions(input.plan, micros(time.expr), &lengths[0], merges.then_some(others))?
        } else {
            self.periods(input.plan, micros(time.expr), lengths)?
        };
        let bound = |name: &str, value| Typed {
            expr: cast(value, time.data_type.to_arrow()),
            data_type: time.data_type.clone(),
            nullable: true,
            name: name.to_owned(),
        };
        let fields = ["start", "end"].map(|name| StructField::new(name, time.data_type.clone(), true));
        let span = self.apply("struct", [bound("start", start), bound("end", end)])?;
        let column =
            self.new_column(&Typed { data_type: SparkType::Struct(fields.into()), nullable, name, ..span.clone() });
        let (plan, id) = (build::extend(plan, [(column.field.clone(), span.expr)])?, column.id);
        let hidden = input.scope.hidden.iter().cloned().chain([column]).collect();
        let mut output = self.step(Relation { plan, scope: Scope { hidden, ..input.scope } }, step)?;
        output.scope.hidden.retain(|column| column.id != id);
        Ok(output)
    }

    /// The rows, once for each window that they are in; its start and end; and whether Spark calls it nullable.
    fn periods(&self, plan: LogicalPlan, time: DfExpr, lengths: &[Typed]) -> Result<(LogicalPlan, [DfExpr; 2], bool)> {
        let lengths: Vec<_> = lengths.iter().map(duration).try_collect()?;
        let (length, slide, offset) =
            (lengths[0], *lengths.get(1).unwrap_or(&lengths[0]), *lengths.get(2).unwrap_or(&0));
        if length <= 0 || slide <= 0 {
            return Err(invalid("VALUE_OUT_OF_RANGE", "its duration and slide must be positive"));
        }
        if slide > length || offset.unsigned_abs() >= slide.unsigned_abs() {
            return Err(invalid("PARAMETER_CONSTRAINT_VIOLATION", "it needs start time < slide <= duration"));
        }
        let (overlaps, last) = ((length - 1) / slide + 1, self.new_field("last_start"));
        let remainder = self.apply("pmod", [long(time.clone() - lit(offset)), slide.into()])?.expr;
        let plan = build::extend(keep(plan, time.clone().is_not_null())?, [(last.clone(), time.clone() - remainder)])?;
        if overlaps == 1 {
            return Ok((plan, [last.expr(), last.expr() + lit(length)], false));
        }
        if overlaps > MOST_OVERLAPS {
            return Err(SparkError::unsupported(format_args!("more than {MOST_OVERLAPS} overlapping time windows")));
        }
        let start = self.new_field("start");
        let starts = (0..overlaps).map(|earlier| vec![last.expr() - lit(earlier * slide)]).collect();
        let plan = Expand::plan(plan, vec![ArrowField::new(start.name(), DataType::Int64, true)].into(), starts)?;
        let end = start.expr() + lit(length);
        Ok((keep(plan, time.lt(end.clone()))?, [start.expr(), end], true))
    }

    /// With the other grouping `keys`, spans that touch are merged: one starts where no earlier row's gap reaches.
    fn sessions(
        &self,
        plan: LogicalPlan,
        time: DfExpr,
        gap: &Typed,
        keys: Option<Vec<Typed>>,
    ) -> Result<(LogicalPlan, [DfExpr; 2], bool)> {
        let end = time.clone() + gap_micros(gap)?;
        let plan = keep(plan, end.clone().gt(time.clone()))?;
        let Some(keys) = keys else { return Ok((plan, [time, end], false)) };
        let latest = |value: DfExpr, partition: Vec<Typed>, until: Option<Bound<Typed>>| {
            let order = until.iter().map(|_| (long(time.clone()), SortOptions::default())).collect();
            let frame = until.map(|until| Frame { is_range: false, bounds: [Bound::UnboundedPreceding, until] });
            let window = Window { partition, order, frame };
            over(function("max")?, vec![long(value)], CallOptions::default(), window, &self.context).map(|max| max.expr)
        };
        let reach = latest(end.clone(), keys.clone(), Some(Bound::Preceding(1.into())))?;
        let opening = when(reach.gt_eq(time.clone()).is_not_true(), time.clone()).end()?;
        let start = latest(opening, keys.clone(), Some(Bound::CurrentRow))?;
        let end = latest(end, keys.into_iter().chain([long(start.clone())]).collect(), None)?;
        let mut bounds = [start, end];
        Ok((self.windows(plan, &mut bounds)?, bounds, false))
    }
}

fn invalid(subclass: &str, problem: &str) -> SparkError {
    SparkError::analysis(format!("DATATYPE_MISMATCH.{subclass}"), format!("The time window is invalid: {problem}."))
}

/// A gap may differ from row to row, as an interval or as a choice among strings.
fn gap_micros(gap: &Typed) -> Result<DfExpr> {
    let choice = |text: &DfExpr| gap_micros(&Typed { expr: text.clone(), ..gap.clone() }).map(Box::new);
    match (&gap.data_type, &gap.expr) {
        (SparkType::DayTimeInterval { .. }, interval) => Ok(micros(interval.clone())),
        (SparkType::String, DfExpr::Case(case)) => {
            let mut case = case.clone();
            for text in case.when_then_expr.iter_mut().map(|(_, text)| text).chain(&mut case.else_expr) {
                *text = choice(text)?;
            }
            Ok(DfExpr::Case(case))
        }
        _ if gap.constant()?.is_some() => duration(gap).map(lit),
        _ => Err(SparkError::unsupported("a session's gap that is read from strings in a column")),
    }
}

/// In microseconds.
fn duration(length: &Typed) -> Result<i64> {
    match length.constant()? {
        Some(ScalarValue::Int32(Some(micros))) => Ok(micros.into()),
        Some(ScalarValue::Int64(Some(micros))) => Ok(micros),
        Some(ScalarValue::Utf8View(Some(text))) => match amounts_of_units(&text) {
            Ok(Expr::Literal(ScalarValue::DurationMicrosecond(Some(micros)), _)) => Ok(micros),
            Ok(_) => {
                Err(SparkError::analysis("_LEGACY_ERROR_TEMP_3231", "A time window cannot be measured in months."))
            }
            Err(_) => Err(SparkError::analysis("CANNOT_PARSE_INTERVAL", format!("Unable to parse '{text}'."))),
        },
        _ => Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1207", "A window's lengths must be numbers or strings.")),
    }
}

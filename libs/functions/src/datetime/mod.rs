//! Functions on dates and timestamps.

mod fields;
pub(crate) mod make;
mod steps;
mod text;
mod truncate;

use datafusion::logical_expr::Expr;

use crate::SparkType::{self, Date, Int, Long, Timestamp, TimestampNtz};
use crate::calendar::{Civil, MICROS_PER_SECOND, add_months};
use crate::kernel::Nulls;
use crate::operators::overflow;
use crate::table::param::{DATE, INT, Param};
use crate::table::{Call, Function, custom, scalar};
use crate::{CastMode, ErrorKind, Result, SparkError, Typed, casts, literal};

pub(crate) fn functions() -> Vec<Function> {
    let since_epoch = |name, run| scalar(name, [Param::Exactly(Timestamp)], Long, run);
    let rows = vec![
        custom("current_date", 0..=0, |call| now(call, Date))
            .aliases(&["curdate"])
            .display(|_| "current_date()".into()),
        custom("current_timestamp", 0..=0, |call| now(call, Timestamp)).aliases(&["now"]),
        custom("localtimestamp", 0..=0, |call| now(call, TimestampNtz)),
        custom("current_timezone", 0..=0, |call| Ok(call.context.time_zone.to_string().as_str().into())),
        custom("date_add", 2..=2, resolve_days)
            .kernel(|b| b.map(|(date, days): (i32, i32)| date.wrapping_add(days)))
            .aliases(&["dateadd"])
            .display(|call| format!("date_add({})", call.names(..))),
        custom("date_sub", 2..=2, resolve_days).kernel(|b| b.map(|(date, days): (i32, i32)| date.wrapping_sub(days))),
        scalar("datediff", [DATE, DATE], Int, |b| b.map(|(end, start): (i32, i32)| end.wrapping_sub(start)))
            .aliases(&["date_diff"]),
        scalar("add_months", [DATE, INT], Date, |b| {
            b.map(|(date, months): (i32, i32)| add_months(date, months).ok_or_else(|| overflow(&Int)))
        }),
        scalar("last_day", [DATE], Date, |b| {
            b.map_dense(|days: i32| {
                let date = Civil::from_days(days);
                days.wrapping_add(date.days_in_month() - date.day)
            })
        }),
        scalar("make_date", [INT, INT, INT], Date, |b| {
            b.map(|(year, month, day): (i32, i32, i32)| {
                b.or_fail(Civil { year, month, day }.to_days(), || no_such(format!("{year}-{month}-{day}")))
            })
        })
        .nulls(Nulls::AddsUnlessAnsi),
        scalar("unix_date", [Param::Exactly(Date)], Int, |b| b.map_dense(|days: i32| days)),
        scalar("date_from_unix_date", [INT], Date, |b| b.map_dense(|days: i32| days)),
        since_epoch("unix_seconds", |b| b.map_dense(|micros: i64| micros.div_euclid(MICROS_PER_SECOND))),
        since_epoch("unix_millis", |b| b.map_dense(|micros: i64| micros.div_euclid(1000))),
        since_epoch("unix_micros", |b| b.map_dense(|micros: i64| micros)),
    ];
    [rows, fields::functions(), make::functions(), steps::functions(), text::functions(), truncate::functions()]
        .concat()
}

/// Without ANSI mode, only a constant string can stand for a number of days.
fn resolve_days(call: &mut Call) -> Result<Typed> {
    if call.types[1] == SparkType::String && !call.context.ansi {
        call.args[1].constant()?.ok_or_else(|| call.unexpected_type(1, &Param::Days.describe()))?;
        let days = casts::coerce_in(call.args[1].clone(), &Int, CastMode::Ansi, call.context)?;
        let days = days.constant().ok().flatten().ok_or_else(|| {
            let message = format!("The second argument of `{}` needs to be an integer.", call.spelling);
            SparkError::analysis("SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", message)
        })?;
        call.args[1] = literal(days, Int);
        call.display = format!("{}({})", call.spelling.replace("dateadd", "date_add"), call.names(..));
    }
    let args = call.take([DATE, Param::Days])?;
    call.apply(args, Date)
}

/// Whether this is one of Spark's functions on times of day.
pub fn is_time_function(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let stem = name.trim_start_matches("try_");
    crate::is_spark_function(&name)
        && (matches!(stem, "time" | "current_time" | "make_time" | "to_time") || stem.starts_with("time_"))
}

/// Spark has the type behind `spark.sql.timeType.enabled`, and gives this condition while that is off.
pub fn time_type_is_off() -> SparkError {
    SparkError { condition: "UNSUPPORTED_TIME_TYPE".into(), ..SparkError::unsupported("the TIME type") }
}

/// The start of the query, which is the same for all its rows.
fn now(call: &Call, data_type: SparkType) -> Result<Typed> {
    let value =
        casts::at_instant(call.context.now, call.context.time_zone, &data_type).ok_or_else(|| call.unsupported())?;
    Ok(Typed::new(Expr::Literal(value, None), data_type, false))
}

fn no_such(moment: String) -> SparkError {
    let message = format!("A field of {moment} is out of range.");
    SparkError::new(ErrorKind::DateTime, "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION", message)
}

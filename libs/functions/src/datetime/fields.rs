//! The parts of a date, a timestamp or an interval.

use arrow::array::ArrayRef;

use crate::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, weekday};
use crate::kernel::{Batch, Output, Run};
use crate::table::param::{DATE, Param};
use crate::table::{Call, Function, custom, internal, scalar};
use crate::{IntervalField, Result, Span, SparkError, SparkType, Typed};

const SECONDS: SparkType = SparkType::Decimal { precision: 8, scale: 6 };

pub(super) fn functions() -> Vec<Function> {
    let of_date = |name, run: Run| scalar(name, [DATE], SparkType::Int, run);
    let of_time = |name, run: Run| scalar(name, [Param::AnyTimestamp], SparkType::Int, run);
    vec![
        of_date("year", |b| b.map_dense(|days| Civil::from_days(days).year)),
        of_date("quarter", |b| b.map_dense(|days| (Civil::from_days(days).month + 2) / 3)),
        of_date("month", |b| b.map_dense(|days| Civil::from_days(days).month)),
        of_date("dayofmonth", |b| b.map_dense(|days| Civil::from_days(days).day)).aliases(&["day"]),
        of_date("dayofyear", |b| b.map_dense(|days| Civil::from_days(days).day_of_year())),
        of_date("dayofweek", |b| b.map_dense(|days| (weekday(days) + 1) % 7 + 1)),
        of_date("weekday", |b| b.map_dense(weekday)),
        of_date("weekofyear", |b| b.map_dense(|days| (thursday_of_week(days).day_of_year() + 6) / 7)),
        internal("year_of_week", |b| b.map_dense(|days| thursday_of_week(days).year)),
        internal("iso_day_of_week", |b| b.map_dense(|days| weekday(days) + 1)),
        of_time("hour", |b| time_of_day(b, |time| time / MICROS_PER_HOUR)),
        of_time("minute", |b| time_of_day(b, |time| time / MICROS_PER_MINUTE % 60)),
        of_time("second", |b| time_of_day(b, |time| time / MICROS_PER_SECOND % 60)),
        internal("exact_second", |b| time_of_day(b, |time| i128::from(time % MICROS_PER_MINUTE))),
        internal("interval_field", |b| b.map(|(interval, unit, limit): (i64, i64, i64)| interval / unit % limit)),
        internal("interval_second", |b| b.map(|interval: i64| i128::from(interval % MICROS_PER_MINUTE))),
        internal("span_months", |b| b.map(|span: Span| span.months)),
        internal("span_days", |b| b.map(|span: Span| span.days.wrapping_add((span.micros / MICROS_PER_DAY) as i32))),
        internal("span_micros", |b| b.map(|span: Span| span.micros)),
        custom("extract", 2..=2, extract)
            .aliases(&["datepart"])
            .display(|call| call.prefix(format!("{} FROM {}", call.names(..1), call.names(1..)))),
        custom("date_part", 2..=2, extract),
    ]
}

/// An ISO week belongs to the year that has its Thursday.
fn thursday_of_week(days: i32) -> Civil {
    Civil::from_days(days.saturating_add(3 - weekday(days)))
}

fn time_of_day<T: Output>(b: &Batch, part: impl Fn(i64) -> T) -> Result<ArrayRef> {
    let zone = b.zone_of(0);
    b.map(|instant: i64| part(zone.day_and_time(instant).1))
}

fn extract(call: &mut Call) -> Result<Typed> {
    let [field, source] = call.take([Param::Any, Param::Any])?;
    let is_text = matches!(field.data_type, SparkType::String | SparkType::Null);
    let Some(constant) = field.constant()?.filter(|_| is_text) else {
        let message =
            format!("The function `{}` requires the parameter `field` to be a constant string.", call.spelling);
        return Err(SparkError::analysis("NON_FOLDABLE_ARGUMENT", message));
    };
    if constant.is_null() {
        return Ok(Typed::null(SparkType::Double));
    }
    let field = constant.to_string().to_uppercase();
    let message = format!("Cannot extract `{field}` from \"{}\".", source.name);
    let part = if source.data_type.is_interval() {
        of_interval(call, &field, source)
    } else if source.data_type == SparkType::CalendarInterval {
        of_span(call, &field, source)
    } else {
        of_moment(call, &field, source)
    };
    part?.ok_or_else(|| SparkError::analysis("INVALID_EXTRACT_FIELD", message))
}

fn unit(field: &str) -> Option<IntervalField> {
    Some(match field {
        "YEAR" | "Y" | "YEARS" | "YR" | "YRS" => IntervalField::Year,
        "MONTH" | "MON" | "MONS" | "MONTHS" => IntervalField::Month,
        "DAY" | "D" | "DAYS" => IntervalField::Day,
        "HOUR" | "H" | "HOURS" | "HR" | "HRS" => IntervalField::Hour,
        "MINUTE" | "M" | "MIN" | "MINS" | "MINUTES" => IntervalField::Minute,
        "SECOND" | "S" | "SEC" | "SECONDS" | "SECS" => IntervalField::Second,
        _ => return None,
    })
}

fn of_moment(call: &Call, field: &str, source: Typed) -> Result<Option<Typed>> {
    let (kernel, param, result) = match (unit(field), field) {
        (Some(IntervalField::Second), _) => ("exact_second", Param::AnyTimestamp, SECONDS),
        (Some(unit @ (IntervalField::Hour | IntervalField::Minute)), _) => {
            (unit.name(), Param::AnyTimestamp, SparkType::Int)
        }
        (Some(unit), _) => (unit.name(), DATE, SparkType::Int),
        (_, "YEAROFWEEK") => ("year_of_week", DATE, SparkType::Int),
        (_, "QUARTER" | "QTR") => ("quarter", DATE, SparkType::Int),
        (_, "WEEK" | "W" | "WEEKS") => ("weekofyear", DATE, SparkType::Int),
        (_, "DAYOFWEEK" | "DOW") => ("dayofweek", DATE, SparkType::Int),
        (_, "DAYOFWEEK_ISO" | "DOW_ISO") => ("iso_day_of_week", DATE, SparkType::Int),
        (_, "DOY") => ("dayofyear", DATE, SparkType::Int),
        _ => return Ok(None),
    };
    call.apply_kernel(kernel, [call.accept(1, source, &param)?], result).map(Some)
}

fn of_span(call: &Call, field: &str, source: Typed) -> Result<Option<Typed>> {
    let (kernel, part) = match unit(field) {
        Some(IntervalField::Day) => return call.apply_kernel("span_days", [source], SparkType::Int).map(Some),
        Some(IntervalField::Year | IntervalField::Month) => ("span_months", SparkType::YEAR_TO_MONTH),
        _ => ("span_micros", SparkType::DAY_TO_SECOND),
    };
    of_interval(call, field, call.apply_kernel(kernel, [source], part)?)
}

fn of_interval(call: &Call, field: &str, source: Typed) -> Result<Option<Typed>> {
    let in_type = |unit: &IntervalField| {
        source.data_type.interval_fields().is_some_and(|(start, end)| (start..=end).contains(unit))
    };
    let Some(unit) = unit(field).filter(in_type) else { return Ok(None) };
    let (limit, result) = match unit {
        IntervalField::Second => return call.apply_kernel("interval_second", [source], SECONDS).map(Some),
        IntervalField::Year | IntervalField::Day => (i64::MAX, SparkType::Int),
        IntervalField::Month => (12, SparkType::Byte),
        IntervalField::Hour => (24, SparkType::Byte),
        IntervalField::Minute => (60, SparkType::Byte),
    };
    call.apply_kernel("interval_field", [source, unit.size().into(), limit.into()], result).map(Some)
}

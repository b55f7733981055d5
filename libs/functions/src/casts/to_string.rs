//! Values as text: in a cast, in a cell of `show`, and in a column's name.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use datafusion::common::ScalarValue;
use itertools::Itertools;

use super::{entries, interval_text, struct_children};
use crate::calendar::{Civil, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, split_day};
use crate::kernel::Batch;
use crate::{CastMode, Result, Span, SparkError, SparkType, Zone, decimal, variant};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Cast,
    Show,
}

impl Style {
    fn null(self) -> &'static str {
        if self == Self::Show { "NULL" } else { "null" }
    }
}

pub(super) fn convert(batch: &Batch) -> Result<ArrayRef> {
    format(batch, Style::Cast)
}

pub(super) fn pretty(batch: &Batch) -> Result<ArrayRef> {
    Ok(Arc::new(format_with_nulls(batch, batch.first(), batch.arg_type(0), Style::Show)?))
}

/// How a literal shows in a column's name.
pub(crate) fn literal_name(value: &ScalarValue, data_type: &SparkType, zone: Zone) -> String {
    let settings = Batch { args: Vec::new(), rows: 0, result: &SparkType::String, mode: CastMode::Legacy, zone };
    let texts =
        value.to_array().ok().and_then(|array| format_with_nulls(&settings, array, data_type, Style::Cast).ok());
    let text = texts.as_ref().map_or("", |texts| texts.value(0));
    match (data_type, value) {
        _ if value.is_null() => "NULL".to_owned(),
        (_, ScalarValue::Binary(Some(bytes))) => format!("X'{:02X}'", bytes.iter().format("")),
        _ if data_type.is_datetime() || *data_type == SparkType::CalendarInterval => {
            format!("{} '{text}'", data_type.sql())
        }
        _ => text.to_owned(),
    }
}

fn format(b: &Batch, style: Style) -> Result<ArrayRef> {
    use SparkType::*;
    let from = b.arg_type(0);
    match from {
        String => Ok(b.first()),
        Null => b.map_rows(|_| style.null()),
        Boolean => b.map(|value: bool| if value { "true" } else { "false" }),
        Byte | Short | Int | Long => Ok(arrow::compute::cast(&b.first(), &String.to_arrow())?),
        Float | Double => b.map(|value: f64| format_floating(value, from)),
        Decimal { .. } if b.mode == CastMode::Legacy => b.map(|value: i128| format_scientific(value, from.scale())),
        Decimal { .. } => b.map(|value: i128| decimal::format(value, from.scale())),
        Binary if style == Style::Show => b.map(|bytes: &[u8]| format!("[{:02X}]", bytes.iter().format(" "))),
        Binary => b.map(|bytes: &[u8]| -> Cow<str> { std::string::String::from_utf8_lossy(bytes) }),
        Date => b.map(format_date),
        Timestamp | TimestampNtz => b.map(|micros: i64| format_day_and_time(b.zone_of(0).day_and_time(micros))),
        YearMonthInterval { .. } | DayTimeInterval { .. } => b.map(|value: i64| interval_text::format(value, from)),
        CalendarInterval => b.map(|span: Span| span.to_string()),
        Variant => variant::to_json(b),
        Spatial { .. } => Err(SparkError::unsupported(format!("{} values as text", from.sql()))),
        Array { element, .. } => {
            let (offsets, columns) = entries(&b.first())?;
            let elements = format_with_nulls(b, columns[0].clone(), element, style)?;
            b.map_rows(|row| {
                format!("[{}]", (offsets[row]..offsets[row + 1]).map(|at| elements.value(at as usize)).format(", "))
            })
        }
        Map { key, value, .. } => {
            let (offsets, columns) = entries(&b.first())?;
            let keys = format_with_nulls(b, columns[0].clone(), key, style)?;
            let values = format_with_nulls(b, columns[1].clone(), value, style)?;
            let entry = |at: i32| format!("{} -> {}", keys.value(at as usize), values.value(at as usize));
            b.map_rows(|row| format!("{{{}}}", (offsets[row]..offsets[row + 1]).map(entry).format(", ")))
        }
        Struct(fields) => {
            let children = struct_children(&b.first())?.into_iter().zip(fields);
            let columns: Vec<_> =
                children.map(|(child, field)| format_with_nulls(b, child, &field.data_type, style)).try_collect()?;
            b.map_rows(|row| format!("{{{}}}", columns.iter().map(|column| column.value(row)).format(", ")))
        }
    }
}

/// Formats `array` with the settings of `parent`, spelling out its nulls.
fn format_with_nulls(parent: &Batch, array: ArrayRef, from: &SparkType, style: Style) -> Result<StringViewArray> {
    let texts = format(&parent.nested(array, from, &SparkType::String), style)?;
    let texts = texts.as_string_view();
    if texts.null_count() == 0 {
        return Ok(texts.clone());
    }
    Ok(StringViewArray::from_iter_values(texts.iter().map(|text| text.unwrap_or(style.null()))))
}

/// As Java prints a double or a float: the shortest digits that read back, with an exponent outside 10⁻³ to 10⁷.
pub(crate) fn format_floating(value: f64, data_type: &SparkType) -> String {
    if !value.is_finite() {
        return (if value.is_nan() {
            "NaN"
        } else if value > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        })
        .to_owned();
    }
    let is_float = *data_type == SparkType::Float;
    if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        let mut buffer = ryu::Buffer::new();
        return if is_float { buffer.format_finite(value as f32) } else { buffer.format_finite(value) }.to_owned();
    }
    let shortest = match longer_digits(value, is_float) {
        Some(text) => text,
        None if is_float => format!("{:E}", value as f32),
        None => format!("{value:E}"),
    };
    if shortest.contains('.') { shortest } else { format!("{value:.1E}") }
}

/// Java 17 keeps more digits than it needs of a large whole number, and of a float that is a power of two.
fn longer_digits(value: f64, is_float: bool) -> Option<String> {
    let bits = if is_float { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    if let Some(whole) = decimal::large_whole(value, bits) {
        return Some(format!("{whole:E}"));
    }
    let is_power_of_two = is_float && (value as f32).to_bits().trailing_zeros() >= bits - 1;
    let is_close = |text: &String| text.parse().is_ok_and(|read: f64| (read / value - 1.0).abs() < 0.5_f64.powi(25));
    is_power_of_two.then(|| (0..9).map(|places| format!("{value:.places$E}")).find(is_close))?
}

/// As Java prints a `BigDecimal`: with an exponent when it is below 10⁻⁶.
pub(crate) fn format_scientific(value: i128, scale: i32) -> String {
    let fraction_digits = value.unsigned_abs().checked_ilog10().unwrap_or(0) as i32;
    match fraction_digits - scale {
        exponent @ ..-6 => format!("{}E{exponent}", decimal::format(value, fraction_digits)),
        _ => decimal::format(value, scale),
    }
}

pub(crate) fn format_date(days: i32) -> String {
    let Civil { year, month, day } = Civil::from_days(days);
    let sign = match year {
        ..0 => "-",
        0..10_000 => "",
        _ => "+",
    };
    format!("{sign}{:04}-{month:02}-{day:02}", year.abs())
}

pub(crate) fn format_wall_clock(micros: i64) -> String {
    format_day_and_time(split_day(micros))
}

fn format_day_and_time((days, time): (i32, i64)) -> String {
    let (hour, minute, second) = (time / MICROS_PER_HOUR, time / MICROS_PER_MINUTE % 60, time / MICROS_PER_SECOND % 60);
    format!("{} {hour:02}:{minute:02}:{second:02}{}", format_date(days), format_fraction(time % MICROS_PER_SECOND))
}

/// The point and the digits of a part of a second, without trailing zeros; nothing for a whole second.
pub(super) fn format_fraction(micros: i64) -> String {
    if micros == 0 { String::new() } else { format!(".{micros:06}").trim_end_matches('0').to_owned() }
}

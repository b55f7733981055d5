//! Which casts are allowed, which can give null, and which need no kernel of ours.

use crate::SparkType::{self, *};
use crate::table::mismatch;
use crate::{CastMode, Result, decimal};

/// Fails with Spark's error if `mode` does not allow the cast.
pub(super) fn check(from: &SparkType, to: &SparkType, mode: CastMode, expression: &str) -> Result<()> {
    if is_allowed(from, to, mode) {
        return Ok(());
    }
    let (subclass, advice) = match (from, to) {
        _ if mode == CastMode::Legacy => ("CAST_WITHOUT_SUGGESTION", ""),
        (Date, other) if other.is_numeric() => ("CAST_WITH_FUNC_SUGGESTION", ". Use the function `UNIX_DATE` instead"),
        (other, Date) if other.is_numeric() => {
            ("CAST_WITH_FUNC_SUGGESTION", ". Use the function `DATE_FROM_UNIX_DATE` instead")
        }
        _ if mode == CastMode::Ansi && is_allowed(from, to, CastMode::Legacy) => {
            ("CAST_WITH_CONF_SUGGESTION", " with ANSI mode on. To allow it, set \"spark.sql.ansi.enabled\" to 'false'")
        }
        _ => ("CAST_WITHOUT_SUGGESTION", ""),
    };
    Err(mismatch(expression, subclass, format!("cannot cast \"{}\" to \"{}\"{advice}", from.sql(), to.sql())))
}

pub(crate) fn is_allowed(from: &SparkType, to: &SparkType, mode: CastMode) -> bool {
    let is_number = |data_type: &SparkType| data_type.is_numeric() || *data_type == Boolean;
    let is_exact = |data_type: &SparkType| data_type.decimal_digits().is_some();
    let legacy = mode == CastMode::Legacy;
    // A value inside another must also have room for the nulls that it has, or that the cast adds.
    let inner = |from: &SparkType, from_null: bool, to: &SparkType, to_null: bool| {
        let adds_null = match mode {
            CastMode::Ansi => false,
            CastMode::Legacy => may_give_null(from, to),
            CastMode::Try => !is_upcast(from, to),
        };
        is_allowed(from, to, mode) && (to_null || !from_null && !adds_null)
    };
    match (from, to) {
        _ if from == to => true,
        (Null, _) => true,
        (&Spatial { is_geography: was_geography, srid: old }, &Spatial { is_geography, srid }) => {
            was_geography == is_geography && srid.is_none() || was_geography && !is_geography && old == srid
        }
        (Spatial { .. }, _) | (_, Spatial { .. }) => false,
        (Variant, _) => fits_variant(to),
        (_, Variant) => fits_variant(from) && !from.contains(&|inner| matches!(inner, Struct(_) | Map { .. })),
        (_, String) => true,
        (String, _) => !to.is_nested() && *to != Null,
        _ if is_number(from) && is_number(to) || from.is_datetime() && to.is_datetime() => true,
        (Timestamp, other) | (other, Timestamp) => other.is_numeric() || legacy && *other == Boolean,
        (Date, _) => legacy && is_number(to),
        (_, Binary) => legacy && from.is_integral(),
        (YearMonthInterval { .. }, YearMonthInterval { .. }) | (DayTimeInterval { .. }, DayTimeInterval { .. }) => true,
        _ if from.is_interval() && is_exact(to) || is_exact(from) && to.is_interval() => true,
        (Array { element: a, contains_null: a_null }, Array { element: b, contains_null: b_null }) => {
            inner(a, *a_null, b, *b_null)
        }
        (
            Map { key: a_key, value: a, value_contains_null: a_null },
            Map { key: b_key, value: b, value_contains_null: b_null },
        ) => inner(a_key, false, b_key, false) && inner(a, *a_null, b, *b_null),
        (Struct(a), Struct(b)) => {
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| inner(&a.data_type, a.nullable, &b.data_type, b.nullable))
        }
        _ => false,
    }
}

/// Whether a variant has a form for the values of a type.
pub(crate) fn fits_variant(data_type: &SparkType) -> bool {
    !data_type.contains(&|inner| match inner {
        Map { key, .. } => **key != String,
        _ => inner.is_interval() || matches!(inner, Null | CalendarInterval | Spatial { .. }),
    })
}

/// Whether Spark's schema marks the result of the cast as nullable, whatever its input.
pub(crate) fn may_give_null(from: &SparkType, to: &SparkType) -> bool {
    match (from, to) {
        _ if from == to => false,
        (Variant, _) => true,
        (Null, _) | (_, String) | (String, Binary) | (Timestamp, Date) | (Date, Timestamp) => false,
        (String | Date, _) | (_, Date) | (Timestamp, Byte | Short | Int) | (Float | Double, Timestamp) => true,
        (Boolean, Decimal { precision, scale }) => *precision as i8 == *scale,
        (_, Decimal { .. }) => {
            let ((p1, s1), (p2, s2)) = (decimal::digits(from), decimal::digits(to));
            let has_room_to_round_up = from.is_decimal() && p2 - s2 > p1 - s1;
            !is_lossless(from, to) && !has_room_to_round_up
        }
        _ => (from.is_floating() || from.is_decimal()) && to.is_integral(),
    }
}

/// Whether the cast cannot fail, in Spark's judgement.
pub(super) fn is_upcast(from: &SparkType, to: &SparkType) -> bool {
    is_lossless(from, to)
        || from.is_integral() && to.is_floating()
        || from.is_datetime() && to.is_timestamp()
        || !from.is_nested() && *from != Variant && *to == String
        || match (from, to) {
            (Long, Timestamp) | (Timestamp, Long) | (String, Binary) => true,
            (Array { element: a, .. }, Array { element: b, .. }) => is_upcast(a, b),
            _ => from.is_interval() && to.is_interval(),
        }
}

/// Whether every number of type `from` is also one of type `to`.
pub(crate) fn is_lossless(from: &SparkType, to: &SparkType) -> bool {
    match (from, to) {
        _ if from == to => true,
        (Byte | Short, Float) | (Byte | Short | Int | Float, Double) => true,
        (Decimal { .. }, _) if !to.is_decimal() => false,
        _ => {
            let ((p1, s1), (p2, s2)) = (decimal::digits(from), decimal::digits(to));
            p1 > 0 && s2 >= s1 && p2 - s2 >= p1 - s1
        }
    }
}

/// Whether Arrow's cast gives Spark's answer in every mode. DataFusion can reason about such a cast.
pub(super) fn arrow_agrees(from: &SparkType, to: &SparkType) -> bool {
    is_lossless(from, to) || (from.is_integral() || from.is_floating()) && to.is_floating()
}

/// Whether the two types differ only in what the engine does not store.
pub(super) fn changes_nothing(from: &SparkType, to: &SparkType) -> bool {
    match (from, to) {
        (Array { element: a, .. }, Array { element: b, .. }) => changes_nothing(a, b),
        (Map { key: a_key, value: a, .. }, Map { key: b_key, value: b, .. }) => {
            changes_nothing(a_key, b_key) && changes_nothing(a, b)
        }
        (Struct(a), Struct(b)) => {
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| a.name == b.name && changes_nothing(&a.data_type, &b.data_type))
        }
        (YearMonthInterval { end: a, .. }, YearMonthInterval { end: b, .. })
        | (DayTimeInterval { end: a, .. }, DayTimeInterval { end: b, .. }) => a <= b,
        _ => from == to,
    }
}

//! The type that Spark picks when values of different types meet.

use super::{MAX_PRECISION, SparkType, StructField};
use crate::Context;
use crate::casts::rules::may_give_null;

/// The type to which all of `types` are converted in a `UNION`, a `CASE` or an array.
pub fn common_type(types: &[SparkType], context: &Context) -> Option<SparkType> {
    // Without ANSI a string absorbs types that have nothing else in common, so strings must meet them first.
    let (first, rest): (Vec<_>, Vec<_>) = types.iter().partition(|t| !context.ansi && **t == SparkType::String);
    first.into_iter().chain(rest).try_fold(SparkType::Null, |common, next| wider(&common, next, Strings::of(context)))
}

/// The type of a column of `VALUES` or `UNPIVOT`. In either mode, strings do not mix and a float absorbs integers.
pub fn inline_type<'a>(types: impl IntoIterator<Item = &'a SparkType>) -> Option<SparkType> {
    types.into_iter().try_fold(SparkType::Null, |common, next| {
        wider(&common, next, Strings::DoNotMix).and_then(|_| wider(&common, next, Strings::Absorb))
    })
}

/// What becomes of a string that meets another atomic type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strings {
    AreParsed,
    Absorb,
    DoNotMix,
}

impl Strings {
    fn of(context: &Context) -> Self {
        if context.ansi { Self::AreParsed } else { Self::Absorb }
    }
}

/// The common type of two operands. It differs from `common_type` only in how it treats strings.
pub(crate) fn comparison_type(left: &SparkType, right: &SparkType, context: &Context) -> Option<SparkType> {
    use SparkType::*;
    match (left, right) {
        _ if left.is_nested() && right.is_nested() => {
            wider(left, right, Strings::DoNotMix).filter(|common| keeps_decimals(left, right, common))
        }
        _ if context.ansi => wider(left, right, Strings::AreParsed),
        (String, Decimal { .. }) | (Decimal { .. }, String) => Some(Double),
        (String, other) | (other, String) if *other != Null && !other.is_nested() && !other.is_interval() => {
            Some(other.clone())
        }
        _ => wider(left, right, Strings::DoNotMix).map(|common| legacy_float(common, left, right)),
    }
}

/// Whether `common` leaves every decimal of the two as it is.
pub(crate) fn keeps_decimals(left: &SparkType, right: &SparkType, common: &SparkType) -> bool {
    use SparkType::*;
    match (left, right, common) {
        (Array { element: a, .. }, Array { element: b, .. }, Array { element: c, .. }) => keeps_decimals(a, b, c),
        (Struct(a), Struct(b), Struct(c)) => {
            itertools::izip!(a, b, c).all(|(a, b, c)| keeps_decimals(&a.data_type, &b.data_type, &c.data_type))
        }
        (Decimal { .. }, Decimal { .. }, _) => left == right,
        (decimal @ Decimal { .. }, _, _) | (_, decimal @ Decimal { .. }, _) => decimal == common,
        _ => true,
    }
}

/// Legacy mode lets a float stand for any integer, though that loses digits.
pub(crate) fn legacy_float(common: SparkType, left: &SparkType, right: &SparkType) -> SparkType {
    match (left, right) {
        (SparkType::Float, other) | (other, SparkType::Float) if other.is_integral() => SparkType::Float,
        _ => common,
    }
}

pub(crate) fn wider(left: &SparkType, right: &SparkType, strings: Strings) -> Option<SparkType> {
    use SparkType::*;
    let inner = |left, right| wider(left, right, strings);
    Some(match (left, right) {
        _ if left == right => left.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if left.is_numeric() && right.is_numeric() => match wider_number(left, right) {
            common if strings == Strings::Absorb => legacy_float(common, left, right),
            common => common,
        },
        (Date, TimestampNtz) | (TimestampNtz, Date) => TimestampNtz,
        _ if left.is_datetime() && right.is_datetime() => Timestamp,
        (&YearMonthInterval { start: a, end: b }, &YearMonthInterval { start: c, end: d }) => {
            YearMonthInterval { start: a.min(c), end: b.max(d) }
        }
        (&DayTimeInterval { start: a, end: b }, &DayTimeInterval { start: c, end: d }) => {
            DayTimeInterval { start: a.min(c), end: b.max(d) }
        }
        (&Spatial { is_geography: a, .. }, &Spatial { is_geography: b, .. }) if a == b => {
            Spatial { is_geography: a, srid: None }
        }
        (String, CalendarInterval | Spatial { .. }) | (CalendarInterval | Spatial { .. }, String) => return None,
        (String, other) | (other, String) if !other.is_nested() => match strings {
            Strings::AreParsed if other.is_integral() => Long,
            Strings::AreParsed if other.is_numeric() => Double,
            Strings::AreParsed if !other.is_interval() => other.clone(),
            Strings::Absorb if !matches!(other, Boolean | Binary) => String,
            _ => return None,
        },
        (Array { element: a, contains_null: a_null }, Array { element: b, contains_null: b_null }) => {
            let element = inner(a, b)?;
            let contains_null = *a_null || *b_null || may_give_null(a, &element) || may_give_null(b, &element);
            SparkType::array(element, contains_null)
        }
        (
            Map { key: a_key, value: a, value_contains_null: a_null },
            Map { key: b_key, value: b, value_contains_null: b_null },
        ) => {
            let key = inner(a_key, b_key).filter(|key| !may_give_null(a_key, key) && !may_give_null(b_key, key))?;
            let value = inner(a, b)?;
            let contains_null = *a_null || *b_null || may_give_null(a, &value) || may_give_null(b, &value);
            SparkType::map(key, value, contains_null)
        }
        (Struct(a), Struct(b)) if a.len() == b.len() => {
            let fields = a.iter().zip(b).map(|(a, b)| {
                let common = inner(&a.data_type, &b.data_type).filter(|_| a.name.eq_ignore_ascii_case(&b.name))?;
                let nullable = a.nullable
                    || b.nullable
                    || may_give_null(&a.data_type, &common)
                    || may_give_null(&b.data_type, &common);
                Some(StructField::new(&a.name, common, nullable))
            });
            Struct(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

fn wider_number(left: &SparkType, right: &SparkType) -> SparkType {
    let (Some((p1, s1)), Some((p2, s2))) = (left.decimal_digits(), right.decimal_digits()) else {
        return SparkType::Double;
    };
    if left.is_integral() && right.is_integral() {
        return if p1 > p2 { left.clone() } else { right.clone() };
    }
    // Past 38 digits, the fraction gives way.
    let whole = (p1 as i8 - s1).max(p2 as i8 - s2);
    let scale = s1.max(s2).min(MAX_PRECISION as i8 - whole);
    SparkType::Decimal { precision: (whole + scale) as u8, scale }
}

/// Structs are compared by position.
pub(crate) fn same_but_for_names(left: &SparkType, right: &SparkType) -> bool {
    match (left, right) {
        (SparkType::Struct(a), SparkType::Struct(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_but_for_names(&a.data_type, &b.data_type))
        }
        (SparkType::Array { element: a, .. }, SparkType::Array { element: b, .. }) => same_but_for_names(a, b),
        (SparkType::Map { key: a_key, value: a, .. }, SparkType::Map { key: b_key, value: b, .. }) => {
            same_but_for_names(a_key, b_key) && same_but_for_names(a, b)
        }
        _ => left == right,
    }
}

/// As `common_type`, but two types that need no cast may name their fields differently. The left's names are kept.
pub fn positional_type(left: &SparkType, right: &SparkType, context: &Context) -> Option<SparkType> {
    let right = if same_but_for_names(left, right) { named_like(right, left) } else { right.clone() };
    common_type(&[left.clone(), right], context)
}

fn named_like(own: &SparkType, model: &SparkType) -> SparkType {
    use SparkType::*;
    match (own, model) {
        (Struct(own), Struct(model)) => {
            let rename = |(own, model): (&StructField, &StructField)| {
                StructField::new(&model.name, named_like(&own.data_type, &model.data_type), own.nullable)
            };
            Struct(own.iter().zip(model).map(rename).collect())
        }
        (Array { element, contains_null }, Array { element: model, .. }) => {
            SparkType::array(named_like(element, model), *contains_null)
        }
        (Map { key, value, value_contains_null }, Map { key: model_key, value: model, .. }) => {
            SparkType::map(named_like(key, model_key), named_like(value, model), *value_contains_null)
        }
        _ => own.clone(),
    }
}

pub fn nullable_inside(data_type: &SparkType) -> SparkType {
    match data_type {
        SparkType::Struct(fields) => {
            let relax = |field: &StructField| StructField::new(&field.name, nullable_inside(&field.data_type), true);
            SparkType::Struct(fields.iter().map(relax).collect())
        }
        SparkType::Array { element, .. } => SparkType::array(nullable_inside(element), true),
        SparkType::Map { key, value, .. } => SparkType::map(nullable_inside(key), nullable_inside(value), true),
        other => other.clone(),
    }
}

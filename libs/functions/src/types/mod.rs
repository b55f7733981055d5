//! Spark's data types, their names, their form in Arrow, and the rules for mixing them.

pub(crate) mod arrow_form;
pub(crate) mod coercion;
mod interval_field;

use std::fmt;
use std::ops::RangeInclusive;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use interval_field::IntervalField;

/// The most digits that a decimal can have.
pub const MAX_PRECISION: u8 = 38;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SparkType {
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: i8,
    },
    String,
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    YearMonthInterval {
        start: IntervalField,
        end: IntervalField,
    },
    DayTimeInterval {
        start: IntervalField,
        end: IntervalField,
    },
    /// Months, days and microseconds together, as `make_interval` gives them.
    CalendarInterval,
    Variant,
    /// `GEOGRAPHY` or `GEOMETRY`, in one reference system or in any.
    Spatial {
        is_geography: bool,
        srid: Option<i32>,
    },
    Array {
        element: Box<SparkType>,
        contains_null: bool,
    },
    Map {
        key: Box<SparkType>,
        value: Box<SparkType>,
        value_contains_null: bool,
    },
    Struct(Vec<StructField>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StructField {
    pub name: String,
    pub data_type: SparkType,
    pub nullable: bool,
    pub metadata: Metadata,
}

/// What a user has noted about a field, as a JSON object. Types that differ only in this are equal.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub struct Metadata(pub Option<String>);

impl Metadata {
    pub fn new(json: Option<&str>) -> Self {
        Self(json.filter(|json| !matches!(*json, "" | "{}" | "null")).map(str::to_owned))
    }
}

impl PartialEq for Metadata {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::hash::Hash for Metadata {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl StructField {
    pub fn new(name: impl Into<String>, data_type: SparkType, nullable: bool) -> Self {
        Self { name: name.into(), data_type, nullable, metadata: Metadata::default() }
    }
}

impl SparkType {
    pub const YEAR_TO_MONTH: Self = Self::YearMonthInterval { start: IntervalField::Year, end: IntervalField::Month };
    pub const DAY_TO_SECOND: Self = Self::DayTimeInterval { start: IntervalField::Day, end: IntervalField::Second };

    pub fn array(element: Self, contains_null: bool) -> Self {
        Self::Array { element: Box::new(element), contains_null }
    }

    pub fn map(key: Self, value: Self, value_contains_null: bool) -> Self {
        Self::Map { key: Box::new(key), value: Box::new(value), value_contains_null }
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Int | Self::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self, Self::Decimal { .. })
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || self.is_decimal()
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp | Self::TimestampNtz)
    }

    pub fn is_datetime(&self) -> bool {
        *self == Self::Date || self.is_timestamp()
    }

    pub fn is_interval(&self) -> bool {
        self.interval_fields().is_some()
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array { .. } | Self::Map { .. } | Self::Struct(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::Map { .. })
    }

    /// Whether values have parts that only functions can reach, and no order.
    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::CalendarInterval | Self::Variant | Self::Spatial { .. })
    }

    pub fn has_variant(&self) -> bool {
        self.contains(&|inner| *inner == Self::Variant)
    }

    /// Whether values can be compared and sorted.
    pub fn is_orderable(&self) -> bool {
        !self.contains(&|inner| inner.is_map() || inner.is_opaque())
    }

    /// Whether this type, or one nested in it, passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array { element, .. } => element.contains(test),
                Self::Map { key, value, .. } => key.contains(test) || value.contains(test),
                Self::Struct(fields) => fields.iter().any(|field| field.data_type.contains(test)),
                _ => false,
            }
    }

    /// The first and last field of an interval type.
    pub fn interval_fields(&self) -> Option<(IntervalField, IntervalField)> {
        match *self {
            Self::YearMonthInterval { start, end } | Self::DayTimeInterval { start, end } => Some((start, end)),
            _ => None,
        }
    }

    /// The precision and scale of a decimal, or of the decimal that Spark turns an integral type into.
    pub fn decimal_digits(&self) -> Option<(u8, i8)> {
        match *self {
            Self::Byte => Some((3, 0)),
            Self::Short => Some((5, 0)),
            Self::Int => Some((10, 0)),
            Self::Long => Some((20, 0)),
            Self::Decimal { precision, scale } => Some((precision, scale)),
            _ => None,
        }
    }

    /// The values of an integral type, or the months or microseconds that an interval can hold.
    pub(crate) fn integer_range(&self) -> RangeInclusive<i128> {
        let bits = match self {
            Self::Byte => 8,
            Self::Short => 16,
            Self::Int | Self::YearMonthInterval { .. } => 32,
            _ => 64,
        };
        -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
    }

    /// The scale of a decimal; 0 for any other type.
    pub(crate) fn scale(&self) -> i32 {
        self.decimal_digits().map_or(0, |(_, scale)| scale.into())
    }

    /// The spelling in SQL text and in error messages, such as `ARRAY<BIGINT>`.
    pub fn sql(&self) -> String {
        match self {
            Self::Array { element, .. } => format!("ARRAY<{}>", element.sql()),
            Self::Map { key, value, .. } => format!("MAP<{}, {}>", key.sql(), value.sql()),
            Self::Struct(fields) => {
                let spell = |field: &StructField| {
                    let constraint = if field.nullable { "" } else { " NOT NULL" };
                    format!("{}: {}{constraint}", quote_if_needed(&field.name), field.data_type.sql())
                };
                format!("STRUCT<{}>", fields.iter().map(spell).join(", "))
            }
            _ => self.to_string().to_uppercase(),
        }
    }
}

pub fn quote_if_needed(name: &str) -> String {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if plain { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

/// Spark's `simpleString`, such as `array<bigint>`.
impl fmt::Display for SparkType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("void"),
            Self::Boolean => f.write_str("boolean"),
            Self::Byte => f.write_str("tinyint"),
            Self::Short => f.write_str("smallint"),
            Self::Int => f.write_str("int"),
            Self::Long => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::String => f.write_str("string"),
            Self::Binary => f.write_str("binary"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::TimestampNtz => f.write_str("timestamp_ntz"),
            Self::YearMonthInterval { start, end } | Self::DayTimeInterval { start, end } => {
                write!(f, "interval {}", [start, end].into_iter().dedup().map(|field| field.name()).join(" to "))
            }
            Self::CalendarInterval => f.write_str("interval"),
            Self::Variant => f.write_str("variant"),
            Self::Spatial { is_geography, srid } => {
                let system = srid.map_or_else(|| "any".to_owned(), |srid| srid.to_string());
                write!(f, "{}({system})", arrow_form::spatial_name(*is_geography))
            }
            Self::Array { element, .. } => write!(f, "array<{element}>"),
            Self::Map { key, value, .. } => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let fields = fields.iter().map(|field| format!("{}:{}", field.name, field.data_type)).join(",");
                write!(f, "struct<{fields}>")
            }
        }
    }
}

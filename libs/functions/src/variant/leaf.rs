//! The values in a variant that are neither arrays nor objects, as Spark has them.

use chrono::{DateTime, NaiveDate};
use parquet_variant::{Variant, VariantDecimal4, VariantDecimal8, VariantDecimal16};

use crate::{Result, SparkError, SparkType};

#[derive(Clone, Copy)]
pub(super) enum Leaf<'a> {
    Null,
    Boolean(bool),
    Long(i64),
    Float(f32),
    Double(f64),
    Decimal(i128, u8),
    Text(&'a str),
    Bytes(&'a [u8]),
    Date(i32),
    Instant(i64),
    WallClock(i64),
}

impl<'a> Leaf<'a> {
    /// `None` for an array or an object.
    pub fn of(variant: &'a Variant) -> Result<Option<Self>> {
        Ok(Some(match variant {
            Variant::Object(_) | Variant::List(_) => return Ok(None),
            Variant::Null => Self::Null,
            Variant::BooleanTrue => Self::Boolean(true),
            Variant::BooleanFalse => Self::Boolean(false),
            &Variant::Int8(value) => Self::Long(value.into()),
            &Variant::Int16(value) => Self::Long(value.into()),
            &Variant::Int32(value) => Self::Long(value.into()),
            &Variant::Int64(value) => Self::Long(value),
            &Variant::Float(value) => Self::Float(value),
            &Variant::Double(value) => Self::Double(value),
            Variant::Decimal4(value) => Self::stripped(value.integer().into(), value.scale()),
            Variant::Decimal8(value) => Self::stripped(value.integer().into(), value.scale()),
            Variant::Decimal16(value) => Self::stripped(value.integer(), value.scale()),
            Variant::String(text) => Self::Text(text),
            Variant::ShortString(text) => Self::Text(text.as_str()),
            Variant::Binary(bytes) => Self::Bytes(bytes),
            Variant::Date(date) => Self::Date(date.to_epoch_days()),
            Variant::TimestampMicros(instant) => Self::Instant(instant.timestamp_micros()),
            Variant::TimestampNtzMicros(time) => Self::WallClock(time.and_utc().timestamp_micros()),
            _ => return Err(SparkError::unsupported("UUIDs, times of day and nanoseconds in a variant")),
        }))
    }

    /// Spark reads a decimal without the zeros that end its fraction.
    fn stripped(mut digits: i128, mut scale: u8) -> Self {
        while scale > 0 && digits % 10 == 0 {
            (digits, scale) = (digits / 10, scale - 1);
        }
        Self::Decimal(digits, scale)
    }

    pub fn data_type(self) -> SparkType {
        match self {
            Self::Null => SparkType::Null,
            Self::Boolean(_) => SparkType::Boolean,
            Self::Long(_) => SparkType::Long,
            Self::Float(_) => SparkType::Float,
            Self::Double(_) => SparkType::Double,
            Self::Decimal(digits, scale) => {
                let precision = digits.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1;
                SparkType::Decimal { precision: precision.max(scale), scale: scale as i8 }
            }
            Self::Text(_) => SparkType::String,
            Self::Bytes(_) => SparkType::Binary,
            Self::Date(_) => SparkType::Date,
            Self::Instant(_) => SparkType::Timestamp,
            Self::WallClock(_) => SparkType::TimestampNtz,
        }
    }

    /// In the narrowest encoding. `None` for a decimal of over 38 digits, or a year beyond 262,143.
    pub fn encode(self) -> Option<Variant<'a, 'a>> {
        Some(match self {
            Self::Null => Variant::Null,
            Self::Boolean(value) => value.into(),
            Self::Long(value) => (i8::try_from(value).map(Variant::Int8))
                .or(i16::try_from(value).map(Variant::Int16))
                .or(i32::try_from(value).map(Variant::Int32))
                .unwrap_or(Variant::Int64(value)),
            Self::Float(value) => value.into(),
            Self::Double(value) => value.into(),
            Self::Decimal(digits, scale) => match self.data_type().decimal_digits()?.0 {
                ..=9 => VariantDecimal4::try_new(digits as i32, scale).ok()?.into(),
                10..=18 => VariantDecimal8::try_new(digits as i64, scale).ok()?.into(),
                _ => VariantDecimal16::try_new(digits, scale).ok()?.into(),
            },
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => Variant::Binary(bytes),
            Self::Date(days) => Variant::Date(NaiveDate::from_epoch_days(days)?),
            Self::Instant(micros) => Variant::TimestampMicros(DateTime::from_timestamp_micros(micros)?),
            Self::WallClock(micros) => {
                Variant::TimestampNtzMicros(DateTime::from_timestamp_micros(micros)?.naive_utc())
            }
        })
    }
}

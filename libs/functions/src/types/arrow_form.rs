//! Each Spark type has one Arrow form inside the engine, so that no kernel has to handle two.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields, IntervalUnit, TimeUnit};

use super::{MAX_PRECISION, SparkType, StructField};
use crate::{Result, SparkError};

impl SparkType {
    /// The form inside the engine. Nested values are always nullable there, so that types which differ only in
    /// nullability need no cast.
    pub fn to_arrow(&self) -> DataType {
        match self {
            Self::Null => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::Byte => DataType::Int8,
            Self::Short => DataType::Int16,
            Self::Int => DataType::Int32,
            Self::Long => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale),
            Self::String => DataType::Utf8View,
            Self::Binary => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Self::TimestampNtz => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::YearMonthInterval { .. } => DataType::Interval(IntervalUnit::YearMonth),
            Self::DayTimeInterval { .. } => DataType::Duration(TimeUnit::Microsecond),
            Self::CalendarInterval => DataType::Interval(IntervalUnit::MonthDayNano),
            Self::Variant => DataType::Struct(variant_fields()),
            Self::Spatial { .. } => DataType::Struct(spatial_fields(self)),
            Self::Array { element, .. } => DataType::List(element.element_field()),
            Self::Map { key, value, .. } => DataType::Map(entries_field(key, value), false),
            Self::Struct(fields) => DataType::Struct(struct_fields(fields)),
        }
    }

    /// The child field of an array of this type.
    pub(crate) fn element_field(&self) -> FieldRef {
        Arc::new(Field::new_list_field(self.to_arrow(), true))
    }

    /// The type that Spark gives a column of a file or of a client's data.
    pub fn from_arrow(data_type: &DataType) -> Result<Self> {
        use DataType::*;
        let unsupported = || SparkError::unsupported(format!("the Arrow type {data_type}"));
        Ok(match data_type {
            Null => Self::Null,
            Boolean => Self::Boolean,
            Int8 => Self::Byte,
            Int16 | UInt8 => Self::Short,
            Int32 | UInt16 => Self::Int,
            Int64 | UInt32 => Self::Long,
            UInt64 => Self::Decimal { precision: 20, scale: 0 },
            Float16 | Float32 => Self::Float,
            Float64 => Self::Double,
            &(Decimal32(precision, scale)
            | Decimal64(precision, scale)
            | Decimal128(precision, scale)
            | Decimal256(precision, scale))
                if precision <= MAX_PRECISION && (0..=precision as i8).contains(&scale) =>
            {
                Self::Decimal { precision, scale }
            }
            Utf8 | LargeUtf8 | Utf8View => Self::String,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Self::Binary,
            Date32 | Date64 => Self::Date,
            Timestamp(_, Some(_)) => Self::Timestamp,
            Timestamp(_, None) => Self::TimestampNtz,
            Interval(IntervalUnit::YearMonth) => Self::YEAR_TO_MONTH,
            Interval(IntervalUnit::MonthDayNano) => Self::CalendarInterval,
            Struct(fields) if let Some(tagged) = tagged_type(fields) => tagged,
            Duration(_) => Self::DAY_TO_SECOND,
            List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
                Self::array(Self::from_arrow(item.data_type())?, item.is_nullable())
            }
            Map(entries, _) => match entries.data_type() {
                Struct(pair) if pair.len() == 2 => Self::map(
                    Self::from_arrow(pair[0].data_type())?,
                    Self::from_arrow(pair[1].data_type())?,
                    pair[1].is_nullable(),
                ),
                _ => return Err(unsupported()),
            },
            Struct(fields) => Self::Struct(fields.iter().map(|f| StructField::from_arrow(f)).collect::<Result<_>>()?),
            Dictionary(_, values) => Self::from_arrow(values)?,
            _ => return Err(unsupported()),
        })
    }
}

impl StructField {
    pub fn from_arrow(field: &Field) -> Result<Self> {
        Ok(Self::new(field.name(), SparkType::from_arrow(field.data_type())?, field.is_nullable()))
    }
}

/// As in Spark Connect, a tag on the last field tells a variant or a shape from a struct.
pub(crate) fn variant_fields() -> Fields {
    vec![Field::new("value", DataType::Binary, true), tagged_bytes("metadata", &[("variant", "true")])].into()
}

pub(crate) fn spatial_fields(data_type: &SparkType) -> Fields {
    let &SparkType::Spatial { is_geography, srid } = data_type else { return Fields::empty() };
    let tags = [(spatial_name(is_geography), "true"), ("srid", &srid.unwrap_or(-1).to_string())];
    vec![Field::new("srid", DataType::Int32, true), tagged_bytes("wkb", &tags)].into()
}

pub(super) fn spatial_name(is_geography: bool) -> &'static str {
    if is_geography { "geography" } else { "geometry" }
}

fn tagged_bytes(name: &str, tags: &[(&str, &str)]) -> Field {
    let tags: HashMap<_, _> = tags.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    Field::new(name, DataType::Binary, true).with_metadata(tags)
}

fn tagged_type(fields: &Fields) -> Option<SparkType> {
    let [_, last] = &fields[..] else { return None };
    let tags = last.metadata();
    if tags.contains_key("variant") {
        return Some(SparkType::Variant);
    }
    let is_geography = [true, false].into_iter().find(|&kind| tags.contains_key(spatial_name(kind)))?;
    Some(SparkType::Spatial { is_geography, srid: tags.get("srid")?.parse().ok().filter(|&srid| srid >= 0) })
}

pub(crate) fn struct_fields(fields: &[StructField]) -> Fields {
    fields.iter().map(|field| Field::new(&field.name, field.data_type.to_arrow(), true)).collect()
}

pub(crate) fn entry_fields(key: &SparkType, value: &SparkType) -> Fields {
    vec![Field::new("key", key.to_arrow(), false), Field::new("value", value.to_arrow(), true)].into()
}

pub(crate) fn entries_field(key: &SparkType, value: &SparkType) -> FieldRef {
    Arc::new(Field::new("entries", DataType::Struct(entry_fields(key, value)), false))
}

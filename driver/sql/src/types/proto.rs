//! Types as Spark Connect messages.

use ferro_functions::{IntervalField, Metadata, Result, SparkError, SparkType, StructField};
use ferro_functions::{require_default_collation, spatial_type, time_type_is_off};
use spark_connect_proto::DataType;
use spark_connect_proto::data_type::{self as message, Kind};

use super::parse_ddl;
use crate::error::invalid_plan;
use crate::limits::TYPE_DEPTH;
use crate::text::data_type::decimal_type;

/// Messages number each kind of interval's fields from its largest.
const YEAR_MONTH: &[IntervalField] = IntervalField::ALL.split_at(2).0;
const DAY_TIME: &[IntervalField] = IntervalField::ALL.split_at(2).1;
const ANY_SYSTEM: i32 = -1;

pub fn schema_to_proto(columns: &[StructField]) -> DataType {
    let field = |field: &StructField| message::StructField {
        name: field.name.clone(),
        data_type: Some(to_proto(&field.data_type)),
        nullable: field.nullable,
        metadata: field.metadata.0.clone(),
    };
    let fields = columns.iter().map(field).collect();
    DataType { kind: Some(Kind::Struct(message::Struct { fields, type_variation_reference: 0 })) }
}

pub fn to_proto(data_type: &SparkType) -> DataType {
    let nested = |data_type| Some(Box::new(to_proto(data_type)));
    let number = |fields: &[IntervalField], field| fields.iter().position(|each| each == field).map(|n| n as i32);
    let type_variation_reference = 0;
    let kind = match data_type {
        SparkType::Null => Kind::Null(Default::default()),
        SparkType::Boolean => Kind::Boolean(Default::default()),
        SparkType::Byte => Kind::Byte(Default::default()),
        SparkType::Short => Kind::Short(Default::default()),
        SparkType::Int => Kind::Integer(Default::default()),
        SparkType::Long => Kind::Long(Default::default()),
        SparkType::Float => Kind::Float(Default::default()),
        SparkType::Double => Kind::Double(Default::default()),
        SparkType::String => Kind::String(Default::default()),
        SparkType::Binary => Kind::Binary(Default::default()),
        SparkType::Date => Kind::Date(Default::default()),
        SparkType::Timestamp => Kind::Timestamp(Default::default()),
        SparkType::TimestampNtz => Kind::TimestampNtz(Default::default()),
        SparkType::CalendarInterval => Kind::CalendarInterval(Default::default()),
        SparkType::Variant => Kind::Variant(Default::default()),
        SparkType::Spatial { is_geography: true, srid } => {
            Kind::Geography(message::Geography { srid: srid.unwrap_or(ANY_SYSTEM), type_variation_reference })
        }
        SparkType::Spatial { is_geography: false, srid } => {
            Kind::Geometry(message::Geometry { srid: srid.unwrap_or(ANY_SYSTEM), type_variation_reference })
        }
        SparkType::Decimal { precision, scale } => Kind::Decimal(message::Decimal {
            precision: Some((*precision).into()),
            scale: Some((*scale).into()),
            type_variation_reference,
        }),
        SparkType::YearMonthInterval { start, end } => Kind::YearMonthInterval(message::YearMonthInterval {
            start_field: number(YEAR_MONTH, start),
            end_field: number(YEAR_MONTH, end),
            type_variation_reference,
        }),
        SparkType::DayTimeInterval { start, end } => Kind::DayTimeInterval(message::DayTimeInterval {
            start_field: number(DAY_TIME, start),
            end_field: number(DAY_TIME, end),
            type_variation_reference,
        }),
        SparkType::Array { element, contains_null } => Kind::Array(Box::new(message::Array {
            element_type: nested(element),
            contains_null: *contains_null,
            type_variation_reference,
        })),
        SparkType::Map { key, value, value_contains_null } => Kind::Map(Box::new(message::Map {
            key_type: nested(key),
            value_type: nested(value),
            value_contains_null: *value_contains_null,
            type_variation_reference,
        })),
        SparkType::Struct(fields) => return schema_to_proto(fields),
    };
    DataType { kind: Some(kind) }
}

pub fn from_proto(data_type: &DataType) -> Result<SparkType> {
    convert(Some(data_type), 0)
}

fn convert(data_type: Option<&DataType>, depth: usize) -> Result<SparkType> {
    TYPE_DEPTH.check(depth)?;
    let nested = |data_type| convert(data_type, depth + 1);
    let kind = data_type.and_then(|data_type| data_type.kind.as_ref());
    Ok(match kind.ok_or_else(|| invalid_plan("a data type is missing"))? {
        Kind::Null(_) => SparkType::Null,
        Kind::Boolean(_) => SparkType::Boolean,
        Kind::Byte(_) => SparkType::Byte,
        Kind::Short(_) => SparkType::Short,
        Kind::Integer(_) => SparkType::Int,
        Kind::Long(_) => SparkType::Long,
        Kind::Float(_) => SparkType::Float,
        Kind::Double(_) => SparkType::Double,
        Kind::Binary(_) => SparkType::Binary,
        Kind::Date(_) => SparkType::Date,
        Kind::Timestamp(_) => SparkType::Timestamp,
        Kind::TimestampNtz(_) => SparkType::TimestampNtz,
        Kind::CalendarInterval(_) => SparkType::CalendarInterval,
        Kind::Variant(_) => SparkType::Variant,
        Kind::Geography(shape) => spatial_type(true, Some(shape.srid).filter(|&srid| srid != ANY_SYSTEM))?,
        Kind::Geometry(shape) => spatial_type(false, Some(shape.srid).filter(|&srid| srid != ANY_SYSTEM))?,
        Kind::Time(_) => return Err(time_type_is_off()),
        Kind::String(string) if string.collation.is_empty() => SparkType::String,
        Kind::String(string) => require_default_collation(&string.collation).map(|()| SparkType::String)?,
        Kind::Decimal(decimal) => decimal_type(decimal.precision.unwrap_or(10).into(), decimal.scale().into())?,
        Kind::YearMonthInterval(interval) => {
            let (start, end) = interval_fields(YEAR_MONTH, interval.start_field, interval.end_field)?;
            SparkType::YearMonthInterval { start, end }
        }
        Kind::DayTimeInterval(interval) => {
            let (start, end) = interval_fields(DAY_TIME, interval.start_field, interval.end_field)?;
            SparkType::DayTimeInterval { start, end }
        }
        Kind::Array(array) => SparkType::array(nested(array.element_type.as_deref())?, array.contains_null),
        Kind::Map(map) => SparkType::map(
            nested(map.key_type.as_deref())?,
            nested(map.value_type.as_deref())?,
            map.value_contains_null,
        ),
        Kind::Struct(message::Struct { fields, .. }) => {
            let mut converted = Vec::new();
            for field in fields {
                let metadata = Metadata::new(field.metadata.as_deref());
                converted.push(StructField {
                    metadata,
                    ..StructField::new(&field.name, nested(field.data_type.as_ref())?, field.nullable)
                });
            }
            SparkType::Struct(converted)
        }
        Kind::Unparsed(unparsed) => parse_ddl(&unparsed.data_type_string)?,
        other => return Err(SparkError::unsupported(format_args!("the type {}", crate::connect::variant_name(other)))),
    })
}

fn interval_fields(
    all: &[IntervalField],
    start: Option<i32>,
    end: Option<i32>,
) -> Result<(IntervalField, IntervalField)> {
    let range = start.unwrap_or(0) as usize..=end.or(start).map_or(all.len() - 1, |end| end as usize);
    let fields = all.get(range).and_then(|fields| Some((*fields.first()?, *fields.last()?)));
    fields.ok_or_else(|| invalid_plan("an interval type has no such fields"))
}

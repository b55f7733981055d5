//! Literals.

use datafusion::common::ScalarValue;
use ferro_functions::{Result, Span, SparkError, SparkType, time_type_is_off};
use spark_connect_proto::expression::Literal;
use spark_connect_proto::expression::literal::{CalendarInterval, Decimal, LiteralType};

use super::{required, variant_name};
use crate::error::invalid_plan;
use crate::text::data_type::decimal_type;
use crate::text::literal::decimal;
use crate::tree::Expr;
use crate::types::from_proto;

pub fn literal(message: &Literal) -> Result<Expr> {
    let out_of_range = |_| invalid_plan("a literal is too large for its type");
    let (value, data_type) = match required(&message.literal_type, "a literal's value")? {
        LiteralType::Null(data_type) => (ScalarValue::Null, from_proto(data_type)?),
        LiteralType::Boolean(value) => return Ok(Expr::boolean(*value)),
        LiteralType::Integer(value) => return Ok(Expr::int(*value)),
        LiteralType::Long(value) => return Ok(Expr::long(*value)),
        LiteralType::String(value) => return Ok(Expr::string(value)),
        LiteralType::Decimal(value) => return sized_decimal(value),
        LiteralType::Byte(value) => (i8::try_from(*value).map_err(out_of_range)?.into(), SparkType::Byte),
        LiteralType::Short(value) => (i16::try_from(*value).map_err(out_of_range)?.into(), SparkType::Short),
        LiteralType::Float(value) => ((*value).into(), SparkType::Float),
        LiteralType::Double(value) => ((*value).into(), SparkType::Double),
        LiteralType::Binary(bytes) => (ScalarValue::Binary(Some(bytes.to_vec())), SparkType::Binary),
        LiteralType::Date(days) => (ScalarValue::Date32(Some(*days)), SparkType::Date),
        LiteralType::Timestamp(micros) => {
            (ScalarValue::TimestampMicrosecond(Some(*micros), Some("UTC".into())), SparkType::Timestamp)
        }
        LiteralType::TimestampNtz(micros) => {
            (ScalarValue::TimestampMicrosecond(Some(*micros), None), SparkType::TimestampNtz)
        }
        LiteralType::YearMonthInterval(months) => {
            (ScalarValue::IntervalYearMonth(Some(*months)), SparkType::YEAR_TO_MONTH)
        }
        LiteralType::DayTimeInterval(micros) => {
            (ScalarValue::DurationMicrosecond(Some(*micros)), SparkType::DAY_TO_SECOND)
        }
        &LiteralType::CalendarInterval(CalendarInterval { months, days, microseconds: micros }) => (
            ScalarValue::IntervalMonthDayNano(Some(Span { months, days, micros }.to_arrow())),
            SparkType::CalendarInterval,
        ),
        LiteralType::Time(_) => return Err(time_type_is_off()),
        other => return Err(SparkError::unsupported(format_args!("literals of the kind {}", variant_name(other)))),
    };
    Ok(Expr::Literal(value, data_type))
}

/// The stated precision and scale are lower bounds: PySpark always says (10, 0).
fn sized_decimal(Decimal { value, precision, scale }: &Decimal) -> Result<Expr> {
    let Expr::Literal(value, SparkType::Decimal { precision: digits, scale: places }) = decimal(value)? else {
        return Err(invalid_plan("a decimal literal is no decimal"));
    };
    let scale = i64::from(scale.unwrap_or(0)).max(places.into());
    let precision = i64::from(precision.unwrap_or(0)).max(i64::from(digits) - i64::from(places) + scale);
    Ok(Expr::Literal(value, decimal_type(precision, scale)?))
}

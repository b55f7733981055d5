//! Types and schemas in DDL.

use ferro_functions::{IntervalField, MAX_PRECISION, Result, SparkError, SparkType, StructField};
use ferro_functions::{require_default_collation, spatial_type, time_type_is_off};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::interval::interval_type;
use super::parse_error;
use super::syntax::{Parsed, accept, optional_list, parse_all, separated, unexpected, word};
use crate::catalog::column::{COMMENT, set_note};
use crate::error::refuse;
use crate::limits::TYPE_DEPTH;

/// A list of columns, such as `a INT, b STRING`, or else one type.
pub fn parse_ddl(text: &str) -> Result<SparkType> {
    let schema = parse_all(text, |parser| separated(parser, column));
    schema.map(SparkType::Struct).or_else(|error| parse_type(text).map_err(|other| pick_error(text, error, other)))
}

/// A text with a blank outside all brackets was meant as a list of columns.
fn pick_error(text: &str, as_schema: SparkError, as_type: SparkError) -> SparkError {
    let head = text.split(['<', '(']).next().unwrap_or(text);
    if head.trim().contains(char::is_whitespace) { as_schema } else { as_type }
}

pub fn parse_type(text: &str) -> Result<SparkType> {
    parse_all(text, |parser| TypeRule { depth: 0, in_cast: false }.data_type(parser))
}

/// The target of a cast, where `CHAR(n)` and `VARCHAR(n)` mean `STRING`.
pub fn parse_cast_type(text: &str) -> Result<SparkType> {
    parse_all(text, |parser| TypeRule { depth: 0, in_cast: true }.data_type(parser))
}

pub(super) fn data_type(parser: &mut Parser) -> Parsed<SparkType> {
    TypeRule { depth: 0, in_cast: false }.data_type(parser)
}

/// A type in which `CHAR(n)` and `VARCHAR(n)` mean `STRING`.
pub(super) fn plain_type(parser: &mut Parser) -> Parsed<SparkType> {
    TypeRule { depth: 0, in_cast: true }.data_type(parser)
}

pub(super) fn column(parser: &mut Parser) -> Parsed<StructField> {
    TypeRule { depth: 0, in_cast: false }.field(parser)
}

pub fn decimal_type(precision: i64, scale: i64) -> Result<SparkType> {
    if precision > i64::from(MAX_PRECISION) {
        return Err(too_many_digits(precision));
    }
    if precision < 1 || !(0..=precision).contains(&scale) {
        let message = format!("DECIMAL({precision},{scale}) needs a positive precision and a scale from 0 to that.");
        let condition = if scale > precision { "_LEGACY_ERROR_TEMP_1228" } else { "UNSUPPORTED_DATATYPE" };
        return Err(SparkError::analysis(condition, message));
    }
    Ok(SparkType::Decimal { precision: precision as u8, scale: scale as i8 })
}

pub(super) fn too_many_digits(precision: i64) -> SparkError {
    let message = format!("Decimal precision {precision} exceeds max precision {MAX_PRECISION}.");
    parse_error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message)
}

#[derive(Clone, Copy)]
struct TypeRule {
    depth: usize,
    in_cast: bool,
}

impl TypeRule {
    fn data_type(self, parser: &mut Parser) -> Parsed<SparkType> {
        TYPE_DEPTH.check(self.depth)?;
        let inner = Self { depth: self.depth + 1, ..self };
        let name = word(parser)?.to_ascii_uppercase();
        match name.as_str() {
            "STRUCT" if parser.consume_token(&Token::Neq) => Ok(SparkType::Struct(Vec::new())),
            "STRUCT" => angled(parser, |parser| separated(parser, |parser| inner.field(parser)).map(SparkType::Struct)),
            "ARRAY" => angled(parser, |parser| Ok(SparkType::array(inner.data_type(parser)?, true))),
            "MAP" => angled(parser, |parser| {
                let key = inner.data_type(parser)?;
                parser.expect_token(&Token::Comma)?;
                Ok(SparkType::map(key, inner.data_type(parser)?, true))
            }),
            "INTERVAL" => interval(parser),
            "GEOMETRY" | "GEOGRAPHY" => {
                parser.expect_token(&Token::LParen)?;
                let srid = if accept(parser, "any") { None } else { Some(parser.parse_literal_uint()?) };
                parser.expect_token(&Token::RParen)?;
                Ok(spatial_type(name == "GEOGRAPHY", srid.map(|srid| srid.try_into().unwrap_or(i32::MAX)))?)
            }
            _ => {
                let sizes = optional_list(parser, |parser| Ok(parser.parse_literal_uint()?.min(1 << 32) as i64))?;
                if accept(parser, "collate") {
                    require_default_collation(&word(parser)?)?;
                    // Spark would show it in the column's name.
                    refuse([(self.in_cast, "COLLATE in a cast")])?;
                }
                Ok(self.atomic(&name, &sizes.unwrap_or_default())?)
            }
        }
    }

    fn atomic(self, name: &str, sizes: &[i64]) -> Result<SparkType> {
        Ok(match (name, sizes) {
            ("VOID", []) => SparkType::Null,
            ("BOOLEAN", []) => SparkType::Boolean,
            ("TINYINT" | "BYTE", []) => SparkType::Byte,
            ("SMALLINT" | "SHORT", []) => SparkType::Short,
            ("INT" | "INTEGER", []) => SparkType::Int,
            ("BIGINT" | "LONG", []) => SparkType::Long,
            ("FLOAT" | "REAL", []) => SparkType::Float,
            ("DOUBLE", []) => SparkType::Double,
            ("DECIMAL" | "DEC" | "NUMERIC", [] | [_] | [_, _]) => {
                decimal_type(*sizes.first().unwrap_or(&10), *sizes.get(1).unwrap_or(&0))?
            }
            ("STRING", []) => SparkType::String,
            ("VARIANT", []) => SparkType::Variant,
            ("TIME", [] | [_]) => return Err(time_type_is_off()),
            ("BINARY", []) => SparkType::Binary,
            ("DATE", []) => SparkType::Date,
            ("TIMESTAMP" | "TIMESTAMP_LTZ", []) => SparkType::Timestamp,
            ("TIMESTAMP_NTZ", []) => SparkType::TimestampNtz,
            ("CHAR" | "CHARACTER" | "VARCHAR", []) => {
                let message = format!("DataType \"{name}\" requires a length parameter, for example \"{name}\"(10).");
                return Err(parse_error("DATATYPE_MISSING_SIZE", message));
            }
            ("CHAR" | "CHARACTER" | "VARCHAR", [_]) if self.in_cast => SparkType::String,
            ("CHAR" | "CHARACTER" | "VARCHAR", _) => {
                return Err(SparkError::unsupported(format_args!("the {name} type")));
            }
            _ => return Err(parse_error("UNSUPPORTED_DATATYPE", format!("Unsupported data type \"{name}\"."))),
        })
    }

    fn field(self, parser: &mut Parser) -> Parsed<StructField> {
        let name = word(parser)?;
        let _ = parser.consume_token(&Token::Colon);
        let data_type = self.data_type(parser)?;
        let nullable = !accept(parser, "not null");
        let mut field = StructField::new(name, data_type, nullable);
        if accept(parser, "comment") {
            set_note(&mut field, COMMENT, Some(&super::ddl::string(parser)?));
        }
        Ok(field)
    }
}

fn angled(parser: &mut Parser, rule: impl FnOnce(&mut Parser) -> Parsed<SparkType>) -> Parsed<SparkType> {
    parser.expect_token(&Token::Lt)?;
    let data_type = rule(parser)?;
    parser.expect_token(&Token::Gt)?;
    Ok(data_type)
}

fn interval(parser: &mut Parser) -> Parsed<SparkType> {
    let Some(start) = interval_field(parser) else { return Ok(SparkType::CalendarInterval) };
    let end = if accept(parser, "to") { interval_field(parser) } else { Some(start) };
    end.and_then(|end| interval_type(start, end)).map_or_else(|| unexpected(parser), Ok)
}

fn interval_field(parser: &mut Parser) -> Option<IntervalField> {
    let (field, size) = IntervalField::of_unit(&parser.peek_token_ref().token.to_string())?;
    parser.advance_token();
    (size == field.size()).then_some(field)
}

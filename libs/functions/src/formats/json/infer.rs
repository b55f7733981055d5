//! The type that JSON documents suggest.

use super::read::without_mark;
use super::{Syntax, Tape, Token};
use crate::formats::scalars::Scalars;
use crate::formats::{Mode, Options, malformed_record};
use crate::variant::merge_inferred;
use crate::{ErrorKind, MAX_PRECISION, Result, SparkError, SparkType, StructField, Zone};

pub struct Inference {
    options: Options,
    scalars: Scalars,
    all_strings: bool,
    prefers_decimal: bool,
    finds_timestamps: bool,
    drops_nulls: bool,
}

impl Inference {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        Ok(Self {
            options: options.clone(),
            scalars: Scalars::new(options, zone)?,
            all_strings: options.flag("primitivesAsString", false)?,
            prefers_decimal: options.flag("prefersDecimal", false)?,
            finds_timestamps: options.flag("inferTimestamp", false)?,
            drops_nulls: options.flag("dropFieldIfAllNull", false)?,
        })
    }

    /// Widens `known`, a struct, to hold the rows of a file's records too. `miscoded` lists those that were not text.
    pub fn widen(&self, mut known: SparkType, records: &[&str], miscoded: &[usize]) -> Result<SparkType> {
        let (syntax, mode, mut tape) = (Syntax::new(&self.options)?, self.options.mode(), Tape::default());
        for (index, record) in records.iter().enumerate() {
            let text = without_mark(record);
            tape.clear();
            let mut found = match syntax.scan(text, &mut tape).filter(|_| miscoded.binary_search(&index).is_err()) {
                Some(root) if self.holds(&known, &tape, root)? => continue,
                Some(root) => self.type_of(&tape, root)?,
                None if syntax.is_blank(text) => continue,
                None if mode == Mode::FailFast => return Err(malformed_record(record)),
                None => SparkType::String,
            };
            while let SparkType::Array { element, .. } = found {
                found = *element;
            }
            let corrupt = || vec![StructField::new(self.options.corrupt_column(), SparkType::String, true)];
            known = match (&found, mode) {
                (SparkType::Null | SparkType::Struct(_), _) => Self::merge(known, found),
                (_, Mode::Permissive) => Self::merge(known, SparkType::Struct(corrupt())),
                (_, Mode::DropMalformed) => known,
                (_, Mode::FailFast) => {
                    let message = format!("A JSON record must be an object, but one is \"{}\".", found.sql());
                    return Err(SparkError::new(ErrorKind::Spark, "INVALID_JSON_RECORD_TYPE", message));
                }
            };
        }
        Ok(known)
    }

    /// Whether a value would leave `known` as it is. Nearly all do, and this allocates nothing.
    fn holds(&self, known: &SparkType, tape: &Tape, at: usize) -> Result<bool> {
        match (tape.token(at), known) {
            (Token::Null, _) | (_, SparkType::String) => {}
            (Token::Object { .. }, SparkType::Struct(fields)) => {
                for (name, value) in tape.members(at) {
                    match fields.binary_search_by(|field| field.name.as_str().cmp(&name)) {
                        Ok(index) if self.holds(&fields[index].data_type, tape, value)? => {}
                        _ => return Ok(false),
                    }
                }
            }
            (Token::Array { .. }, SparkType::Array { element, .. }) => {
                for child in tape.children(at) {
                    if !self.holds(element, tape, child)? {
                        return Ok(false);
                    }
                }
            }
            (Token::Object { .. } | Token::Array { .. }, _) => return Ok(false),
            _ => {
                let found = self.type_of(tape, at)?;
                let is_narrower =
                    matches!((&found, known), (SparkType::Null, _) | (SparkType::Long, SparkType::Double));
                return Ok(is_narrower || found == *known);
            }
        }
        Ok(true)
    }

    /// The type of one value, with `Null` wherever it gives no clue.
    pub fn type_of(&self, tape: &Tape, at: usize) -> Result<SparkType> {
        Ok(match tape.token(at) {
            Token::Null | Token::Text { raw: "", .. } => SparkType::Null,
            Token::Object { .. } => {
                let field = |(name, value)| Ok(StructField::new(name, self.type_of(tape, value)?, true));
                let mut fields = tape.members(at).map(field).collect::<Result<Vec<_>>>()?;
                fields.sort_by(|a, b| a.name.cmp(&b.name));
                SparkType::Struct(fields)
            }
            Token::Array { .. } => {
                let merge = |so_far, child| self.type_of(tape, child).map(|next| Self::merge(so_far, next));
                SparkType::array(tape.children(at).try_fold(SparkType::Null, merge)?, true)
            }
            Token::Text { .. }
                if self.prefers_decimal
                    && let Some(decimal) = decimal_type(&tape.text(at).replace(',', "")) =>
            {
                decimal
            }
            Token::Text { .. }
                if self.finds_timestamps && self.scalars.is_moment(&tape.text(at), &SparkType::Timestamp)? =>
            {
                SparkType::Timestamp
            }
            Token::Text { .. } => SparkType::String,
            _ if self.all_strings => SparkType::String,
            Token::Boolean(_) => SparkType::Boolean,
            Token::Integer(number) if number.parse::<i64>().is_ok() => SparkType::Long,
            Token::Fraction(_) if !self.prefers_decimal => SparkType::Double,
            Token::Integer(number) | Token::Fraction(number) => decimal_type(number).unwrap_or(SparkType::Double),
        })
    }

    /// A type that holds the values of both. A string holds anything.
    pub fn merge(left: SparkType, right: SparkType) -> SparkType {
        merge_inferred(left, right, &|_, _| SparkType::String)
    }

    /// The type without its empty structs, and with strings where nothing is known; `None` if that leaves nothing.
    pub fn settle(&self, data_type: SparkType) -> Option<SparkType> {
        match data_type {
            SparkType::Null => (!self.drops_nulls).then_some(SparkType::String),
            SparkType::Array { element, .. } => Some(SparkType::array(self.settle(*element)?, true)),
            SparkType::Struct(fields) => {
                let named = fields.into_iter().filter(|field| !field.name.is_empty());
                let settled =
                    named.filter_map(|field| Some(StructField::new(field.name, self.settle(field.data_type)?, true)));
                Some(settled.collect::<Vec<_>>()).filter(|fields| !fields.is_empty()).map(SparkType::Struct)
            }
            other => Some(other),
        }
    }
}

/// The narrowest decimal type of a number.
pub(in crate::formats) fn decimal_type(number: &str) -> Option<SparkType> {
    let unsigned = number.strip_prefix(['+', '-']).unwrap_or(number);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits =
        Some(format!("{whole}{fraction}")).filter(|all| !all.is_empty() && all.bytes().all(|c| c.is_ascii_digit()))?;
    let scale = u8::try_from((fraction.len() as i64).checked_sub(exponent.parse().ok()?)?).ok()?;
    let precision = u8::try_from(digits.trim_start_matches('0').len()).ok()?.max(scale).max(1);
    (precision <= MAX_PRECISION).then_some(SparkType::Decimal { precision, scale: scale as i8 })
}

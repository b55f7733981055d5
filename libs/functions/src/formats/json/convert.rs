//! The values on a tape to columns of given types.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::TimestampMicrosecondType;
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use super::members::{Members, Place};
use super::{Tape, Token};
use crate::calendar::MICROS_PER_SECOND;
use crate::casts::{list_array, map_array};
use crate::collection::lists::is_valid;
use crate::formats::scalars::Scalars;
use crate::kernel::array_of;
use crate::types::arrow_form::struct_fields;
use crate::variant::Value;
use crate::{Result, SparkType, StructField};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Sound,
    /// A field of a struct somewhere inside was lost, and the rest stands.
    Partial,
    /// The value is lost, and so is an array or map that holds it.
    Lost,
}

type Converted = (ArrayRef, Vec<Outcome>);

pub(super) struct Converter<'a> {
    pub tape: &'a Tape<'a>,
    pub scalars: &'a Scalars,
    /// Whether a value that is read as a string keeps its spelling, blanks and all.
    pub is_verbatim: bool,
}

impl<'a> Converter<'a> {
    fn token(&self, place: Place) -> Token<'a> {
        place.map_or(Token::Null, |at| self.tape.token(at))
    }

    fn is_object(&self, place: Place) -> bool {
        matches!(self.token(place), Token::Object { .. })
    }

    /// What becomes of a value that may not be of the kind that was wanted.
    fn outcome(&self, place: Place, suits: bool) -> Outcome {
        if suits || self.token(place) == Token::Null { Outcome::Sound } else { Outcome::Lost }
    }

    pub fn convert(&self, places: &[Place], to: &SparkType, is_root: bool) -> Result<Converted> {
        match to {
            SparkType::Struct(fields) => {
                let (columns, outcomes) = self.fields(places, &fields.iter().collect_vec())?;
                let nulls = Some(places.iter().map(|&place| self.is_object(place)).collect());
                Ok((
                    Arc::new(StructArray::try_new_with_length(struct_fields(fields), columns, nulls, places.len())?),
                    outcomes,
                ))
            }
            SparkType::Array { element, .. } => {
                let takes_object = is_root && matches!(**element, SparkType::Struct(_));
                let (offsets, values, nulls, outcomes) = self.entries(places, element, |at, entries| {
                    match self.tape.token(at) {
                        Token::Array { .. } => entries.extend(self.tape.children(at).map(Some)),
                        Token::Object { .. } if takes_object => entries.push(Some(at)),
                        _ => return None,
                    }
                    Some(())
                })?;
                Ok((list_array(element, offsets, values, Some(nulls))?, outcomes))
            }
            SparkType::Map { key, value, .. } => {
                let mut keys = Vec::new();
                let (offsets, values, nulls, outcomes) = self.entries(places, value, |at, entries| {
                    self.is_object(Some(at)).then(|| {
                        for (name, value) in self.tape.members(at) {
                            keys.push(name);
                            entries.push(Some(value));
                        }
                    })
                })?;
                Ok((map_array(key, value, offsets, [array_of(keys.into_iter(), key)?, values], Some(nulls))?, outcomes))
            }
            SparkType::Variant => {
                let values = places.iter().map(|&place| Value::of_json(self.tape, place?)).collect_vec();
                let outcomes = places.iter().zip(&values).map(|(&at, value)| self.outcome(at, value.is_some()));
                let outcomes = outcomes.collect();
                Ok((array_of(values.into_iter(), to)?, outcomes))
            }
            _ => {
                let values = self.leaf(places, to)?;
                let nulls @ Some(_) = values.logical_nulls() else {
                    return Ok((values, vec![Outcome::Sound; places.len()]));
                };
                Ok((
                    values,
                    places.iter().enumerate().map(|(row, &at)| self.outcome(at, is_valid(&nulls, row))).collect(),
                ))
            }
        }
    }

    pub fn fields(&self, places: &[Place], fields: &[&StructField]) -> Result<(Vec<ArrayRef>, Vec<Outcome>)> {
        let mut members = Members::new(fields, places.len());
        for &place in places {
            match place.filter(|_| self.is_object(place)) {
                Some(object) => members.push(self.tape, object),
                None => members.push_empty(),
            }
        }
        let mut outcomes = places.iter().map(|&place| self.outcome(place, self.is_object(place))).collect_vec();
        Ok((self.columns(&members.places, fields, &mut outcomes)?, outcomes))
    }

    /// A column for each field. A row that loses a value is no better than partial.
    pub fn columns(
        &self,
        places: &[Vec<Place>],
        fields: &[&StructField],
        outcomes: &mut [Outcome],
    ) -> Result<Vec<ArrayRef>> {
        let convert = |(field, places): (&&StructField, &Vec<Place>)| {
            let (values, inner) = self.convert(places, &field.data_type, false)?;
            for (outcome, inner) in outcomes.iter_mut().zip(inner) {
                *outcome = inner.min(Outcome::Partial).max(*outcome);
            }
            Ok(values)
        };
        fields.iter().zip(places).map(convert).collect()
    }

    /// The values in arrays or maps. `list` adds the places of one's values, or refuses it.
    fn entries(
        &self,
        places: &[Place],
        to: &SparkType,
        mut list: impl FnMut(usize, &mut Vec<Place>) -> Option<()>,
    ) -> Result<(OffsetBuffer<i32>, ArrayRef, NullBuffer, Vec<Outcome>)> {
        let mut entries = Vec::new();
        let spans = places.iter().map(|&place| {
            let start = entries.len();
            list(place?, &mut entries).map(|()| start..entries.len())
        });
        let spans = spans.collect_vec();
        let (values, inner) = self.convert(&entries, to, false)?;
        let outcomes = places.iter().zip(&spans).map(|(&place, span)| {
            span.clone()
                .and_then(|span| inner[span].iter().max().copied())
                .unwrap_or(self.outcome(place, span.is_some()))
        });
        let outcomes = outcomes.collect_vec();
        let nulls =
            spans.iter().zip(&outcomes).map(|(span, &outcome)| span.is_some() && outcome != Outcome::Lost).collect();
        let offsets = OffsetBuffer::from_lengths(spans.into_iter().map(|span| span.map_or(0, |span| span.len())));
        Ok((offsets, values, nulls, outcomes))
    }

    fn leaf(&self, places: &[Place], to: &SparkType) -> Result<ArrayRef> {
        let texts = places.iter().map(|&place| self.spelling(place?, to)).collect_vec();
        if *to == SparkType::Binary {
            return array_of(texts.iter().map(|text| BASE64_STANDARD.decode(text.as_ref()?.as_bytes()).ok()), to);
        }
        let values = self.scalars.parse(&texts, to)?;
        if *to != SparkType::Timestamp {
            return Ok(values);
        }
        let instants = values.as_primitive::<TimestampMicrosecondType>().iter().zip(places);
        let or_seconds = |(instant, &place)| match self.token(place) {
            Token::Integer(seconds) => {
                seconds.parse::<i64>().ok().map(|seconds| seconds.wrapping_mul(MICROS_PER_SECOND))
            }
            _ => instant,
        };
        array_of(instants.map(or_seconds), to)
    }

    /// The text to parse, if a token of this kind can be a value of the type.
    #[inline]
    fn spelling(&self, at: usize, to: &SparkType) -> Option<Cow<'a, str>> {
        let infinity = |text: &str| match text {
            "+INF" | "+Infinity" | "Infinity" => Some("Infinity"),
            "-INF" | "-Infinity" => Some("-Infinity"),
            _ => (text == "NaN").then_some("NaN"),
        };
        match (self.tape.token(at), to) {
            (Token::Null, _) => None,
            (token, SparkType::String) if let Some(raw) = token.spelling().filter(|_| self.is_verbatim) => {
                Some(raw.into())
            }
            (_, SparkType::String) => Some(self.tape.text(at)),
            (Token::Boolean(value), SparkType::Boolean) => Some(if value { "true" } else { "false" }.into()),
            // A byte may be written without a sign.
            (Token::Integer(number), SparkType::Byte) => {
                Some(number.parse::<u8>().map_or(number.into(), |byte| (byte as i8).to_string().into()))
            }
            (Token::Integer("-0"), _) if to.is_numeric() => Some("0".into()),
            (Token::Integer(number), _) if to.is_numeric() => Some(number.into()),
            (Token::Fraction(number), _) if to.is_numeric() => Some(infinity(number).unwrap_or(number).into()),
            (Token::Text { raw, .. }, _) if to.is_floating() => infinity(raw).map(Cow::from),
            (Token::Text { .. }, _) if !to.is_integral() && *to != SparkType::Boolean => Some(self.tape.text(at)),
            _ => None,
        }
    }
}

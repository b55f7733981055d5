//! Columns of other types to variants.

use arrow::array::{Array, ArrayRef};
use itertools::Itertools;

use super::leaf::Leaf;
use super::{Encoded, Value};
use crate::casts::struct_children;
use crate::collection::lists::{Lists, is_valid};
use crate::kernel::{Batch, Input};
use crate::{Result, SparkError, SparkType};

/// A column with its nested values taken apart, once for all rows.
struct Column<'t> {
    array: ArrayRef,
    data_type: &'t SparkType,
    lists: Option<Lists>,
    children: Vec<Column<'t>>,
}

/// Gives the value at an index.
type Getter<'a> = Box<dyn Fn(usize) -> Result<Value<'a>> + 'a>;

pub(crate) fn to_variant(b: &Batch) -> Result<ArrayRef> {
    let column = Column::new(b.first(), b.arg_type(0))?;
    b.map_rows(column.getter()?)
}

impl<'t> Column<'t> {
    fn new(array: ArrayRef, data_type: &'t SparkType) -> Result<Self> {
        let (lists, types) = match data_type {
            SparkType::Array { element, .. } => (Some(Lists::new(&array)?), vec![&**element]),
            SparkType::Map { key, value, .. } => (Some(Lists::new(&array)?), vec![&**key, &**value]),
            SparkType::Struct(fields) => (None, fields.iter().map(|field| &field.data_type).collect()),
            _ => (None, Vec::new()),
        };
        let arrays = match &lists {
            Some(lists) => lists.columns.clone(),
            None if types.is_empty() => Vec::new(),
            None => struct_children(&array)?,
        };
        let children = arrays.into_iter().zip(types).map(|(child, of)| Self::new(child, of)).try_collect()?;
        Ok(Self { array, data_type, lists, children })
    }

    fn getter(&self) -> Result<Getter<'_>> {
        let (present, nulls) = (self.getter_of_present()?, self.array.logical_nulls());
        Ok(Box::new(move |at| if is_valid(&nulls, at) { present(at) } else { Ok(Value::NULL) }))
    }

    fn getter_of_present(&self) -> Result<Getter<'_>> {
        let parts: Vec<_> = self.children.iter().map(Self::getter).try_collect()?;
        Ok(match (self.data_type, &self.lists) {
            (SparkType::Array { .. }, Some(lists)) => {
                Box::new(move |at| lists.span(at).map(&parts[0]).collect::<Result<_>>().map(Value::List))
            }
            (_, Some(maps)) => {
                let keys = <&str>::column(&self.children[0].array)?;
                Box::new(move |at| {
                    let member = |entry| parts[1](entry).map(|value| (keys.value(entry).into(), value));
                    Value::object(maps.span(at).map(member).try_collect()?)
                })
            }
            (SparkType::Struct(fields), _) => Box::new(move |at| {
                let members = fields.iter().zip(&parts);
                Value::object(
                    members.map(|(field, part)| part(at).map(|v| (field.name.as_str().into(), v))).try_collect()?,
                )
            }),
            (SparkType::Variant, _) => {
                let variants = Encoded::column(&self.array)?;
                Box::new(move |at| <Encoded as Input>::value(&variants, at).read().map(Value::Whole))
            }
            (SparkType::Boolean, _) => self.leaves(Leaf::Boolean)?,
            (SparkType::Float, _) => self.leaves(|value: f64| Leaf::Float(value as f32))?,
            (SparkType::Double, _) => self.leaves(Leaf::Double)?,
            (&SparkType::Decimal { scale, .. }, _) => self.leaves(move |digits| Leaf::Decimal(digits, scale as u8))?,
            (SparkType::String, _) => self.leaves(Leaf::Text)?,
            (SparkType::Binary, _) => self.leaves(Leaf::Bytes)?,
            (SparkType::Date, _) => self.leaves(Leaf::Date)?,
            (SparkType::Timestamp, _) => self.leaves(Leaf::Instant)?,
            (SparkType::TimestampNtz, _) => self.leaves(Leaf::WallClock)?,
            _ => self.leaves(Leaf::Long)?,
        })
    }

    fn leaves<'a, T: Input<'a, Column: 'a> + 'a>(&'a self, leaf: impl Fn(T) -> Leaf<'a> + 'a) -> Result<Getter<'a>> {
        let column = T::column(&self.array)?;
        let too_far = || SparkError::unsupported("years beyond 262,142 in a variant");
        Ok(Box::new(move |at| leaf(T::value(&column, at)).encode().map(Value::Whole).ok_or_else(too_far)))
    }
}

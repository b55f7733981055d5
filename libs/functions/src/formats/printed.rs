//! A column whose innermost values are ready to be spelled, for a writer to arrange row by row.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use itertools::Itertools;

use super::leaf::Leaf;
use crate::casts::struct_children;
use crate::collection::lists::{Lists, is_valid};
use crate::{Result, SparkType};

pub(super) struct Printed<'a> {
    nulls: Option<NullBuffer>,
    pub shape: Shape<'a>,
}

pub(super) enum Shape<'a> {
    Leaf(Leaf, &'a SparkType),
    Array(Lists, Box<Printed<'a>>),
    Map(Lists, Box<[Printed<'a>; 2]>),
    Struct(Vec<(&'a str, Printed<'a>)>),
}

/// Prepares a column that is not nested. The flag is set for the keys of a map.
pub(super) type Print<'p> = &'p dyn Fn(&ArrayRef, &SparkType, bool) -> Result<Leaf>;

impl<'a> Printed<'a> {
    pub fn new(values: &ArrayRef, data_type: &'a SparkType, is_key: bool, print: Print) -> Result<Self> {
        let inner = |values: &ArrayRef, data_type| Self::new(values, data_type, is_key, print);
        let shape = match data_type {
            SparkType::Array { element, .. } => {
                let lists = Lists::new(values)?;
                let elements = inner(lists.elements(), element)?;
                Shape::Array(lists, Box::new(elements))
            }
            SparkType::Map { key, value, .. } => {
                let maps = Lists::new(values)?;
                let entries = [Self::new(maps.elements(), key, true, print)?, inner(&maps.columns[1], value)?];
                Shape::Map(maps, Box::new(entries))
            }
            SparkType::Struct(fields) => Shape::Struct(
                (fields.iter().zip(struct_children(values)?))
                    .map(|(field, child)| inner(&child, &field.data_type).map(|child| (field.name.as_str(), child)))
                    .try_collect()?,
            ),
            _ => Shape::Leaf(print(values, data_type, is_key)?, data_type),
        };
        Ok(Self { nulls: values.logical_nulls(), shape })
    }

    #[inline]
    pub fn is_valid(&self, at: usize) -> bool {
        is_valid(&self.nulls, at)
    }
}

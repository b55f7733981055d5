//! Variants that Parquet has shredded: each part is in a typed column if it fits, and stays encoded otherwise.

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use itertools::Itertools;
use parquet_variant::Variant;

use super::{Encoded, Value, to_variant};
use crate::casts::rules::fits_variant;
use crate::collection::lists::{Lists, is_valid};
use crate::kernel::{Batch, Input, array_of};
use crate::{CastMode, Result, SparkError, SparkType, Zone};

/// Puts together the variants of a stored group of `metadata`, `value` and `typed_value`.
pub fn unshred(group: &ArrayRef) -> Result<ArrayRef> {
    let metadata = bytes(group, "metadata")?.ok_or_else(|| malformed("it has no metadata"))?;
    let root = Part::new(group)?;
    let variant = |row| Ok(root.value(row, metadata.value(row))?.unwrap_or(Value::NULL));
    let rows = (0..group.len()).map(|row| group.is_valid(row).then(|| -> Result<Value> { variant(row) }));
    array_of(rows, &SparkType::Variant)
}

fn malformed(problem: &str) -> SparkError {
    super::column::malformed(format_args!("it is shredded, and {problem}"))
}

fn member<'a>(group: &'a ArrayRef, name: &str) -> Result<Option<&'a ArrayRef>> {
    Ok(group.as_struct_opt().ok_or_else(|| malformed("a part of it is no group"))?.column_by_name(name))
}

fn bytes(group: &ArrayRef, name: &str) -> Result<Option<BinaryArray>> {
    let column = member(group, name)?.map(|column| cast(column, &DataType::Binary)).transpose()?;
    Ok(column.map(|column| column.as_binary().clone()))
}

struct Part {
    encoded: Option<BinaryArray>,
    typed: Option<(Typed, Option<NullBuffer>)>,
}

enum Typed {
    Object(Vec<(String, Part)>),
    List(Lists, Box<Part>),
    /// The values, each made a variant already.
    Leaves(ArrayRef),
}

impl Part {
    fn new(group: &ArrayRef) -> Result<Self> {
        let typed =
            member(group, "typed_value")?.map(|column| Typed::new(column).map(|it| (it, column.logical_nulls())));
        Ok(Self { encoded: bytes(group, "value")?, typed: typed.transpose()? })
    }

    /// `None` for a field that its object lacks.
    fn value<'a>(&'a self, at: usize, metadata: &'a [u8]) -> Result<Option<Value<'a>>> {
        let encoded = self.encoded.as_ref().filter(|column| column.is_valid(at));
        let rest = encoded.map(|column| Encoded { value: column.value(at), metadata }.read()).transpose()?;
        Ok(Some(match self.typed.as_ref().filter(|(_, nulls)| is_valid(nulls, at)) {
            None => return Ok(rest.map(Value::Whole)),
            Some((Typed::Leaves(leaves), _)) => {
                Value::Whole(<Encoded as Input>::value(&Encoded::column(leaves)?, at).read()?)
            }
            Some((Typed::List(lists, elements), _)) => {
                let element = |at| elements.value(at, metadata).map(|value| value.unwrap_or(Value::NULL));
                Value::List(lists.span(at).map(element).try_collect()?)
            }
            Some((Typed::Object(fields), _)) => {
                let mut members = match rest {
                    Some(Variant::Object(others)) => {
                        others.iter().map(|(name, it)| (name.into(), Value::Whole(it))).collect()
                    }
                    Some(_) => return Err(malformed("the rest of an object is no object")),
                    None => Vec::new(),
                };
                for (name, field) in fields {
                    members.extend(field.value(at, metadata)?.map(|value| (name.as_str().into(), value)));
                }
                Value::object(members)?
            }
        }))
    }
}

impl Typed {
    fn new(column: &ArrayRef) -> Result<Self> {
        Ok(match column.data_type() {
            DataType::Struct(fields) => {
                let parts = fields.iter().zip(column.as_struct().columns());
                Self::Object(
                    parts.map(|(field, group)| Part::new(group).map(|it| (field.name().clone(), it))).try_collect()?,
                )
            }
            DataType::List(_) => {
                let lists = Lists::new(column)?;
                let elements = Part::new(lists.elements())?;
                Self::List(lists, Box::new(elements))
            }
            stored => {
                let found = SparkType::from_arrow(stored)?;
                if !fits_variant(&found) || matches!(stored, DataType::FixedSizeBinary(_)) {
                    return Err(SparkError::unsupported(format!("variants that are shredded into {stored}")));
                }
                let values = cast(column, &found.to_arrow())?;
                Self::Leaves(to_variant(&Batch::of_column(
                    values,
                    &found,
                    &SparkType::Variant,
                    CastMode::Ansi,
                    Zone::UTC,
                ))?)
            }
        })
    }
}

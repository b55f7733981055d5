//! Reading and building a column of variants.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, NullBufferBuilder, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::error::ArrowError;
use itertools::Itertools;
use parquet_variant::{
    ListBuilder, MAX_NESTING_DEPTH, ObjectBuilder, ObjectFieldBuilder, ParentState, ValueBuilder, Variant,
    VariantBuilderExt, WritableMetadataBuilder,
};

use crate::kernel::{Input, Output};
use crate::types::arrow_form::variant_fields;
use crate::{ErrorKind, Result, SparkError, SparkType};

/// The bytes of one variant. They may have come from a client or a file, so reading checks them.
#[derive(Clone, Copy)]
pub(crate) struct Encoded<'a> {
    pub(super) value: &'a [u8],
    pub(super) metadata: &'a [u8],
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> SparkError {
    SparkError::new(ErrorKind::Runtime, "MALFORMED_VARIANT", format!("Variant binary is malformed: {cause}."))
}

impl<'a> Encoded<'a> {
    pub fn read(self) -> Result<Variant<'a, 'a>> {
        Variant::try_new(self.metadata, self.value).map_err(malformed)
    }

    pub fn is_null(self) -> bool {
        self.value.first() == Some(&0)
    }
}

impl<'a> Input<'a> for Encoded<'a> {
    type Column = (&'a BinaryArray, &'a BinaryArray);

    fn column(array: &'a ArrayRef) -> Result<Self::Column> {
        match array.as_struct_opt().map(StructArray::columns) {
            Some([values, metadata]) => Ok((<&[u8]>::column(values)?, <&[u8]>::column(metadata)?)),
            _ => Err(SparkError::internal("A variant was expected.")),
        }
    }

    fn value(&(values, metadata): &Self::Column, index: usize) -> Self {
        Self { value: values.value(index), metadata: metadata.value(index) }
    }
}

/// A variant that is yet to be encoded.
pub(crate) enum Value<'a> {
    Whole(Variant<'a, 'a>),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    /// Its names are distinct and in order.
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
}

impl<'a> Value<'a> {
    pub const NULL: Self = Self::Whole(Variant::Null);

    pub fn object(mut members: Vec<(Cow<'a, str>, Self)>) -> Result<Self> {
        members.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        if let Some((name, _)) = members.iter().map(|(name, _)| name).tuple_windows().find(|(a, b)| a == b) {
            let message = format!("Failed to build variant because of a duplicate object key `{name}`.");
            return Err(SparkError::new(ErrorKind::Runtime, "VARIANT_DUPLICATE_KEY", message));
        }
        Ok(Self::Object(members))
    }

    fn write(self, out: &mut impl VariantBuilderExt, depth: usize) -> Result<()> {
        match self {
            Self::Whole(variant) => out.append_value(variant),
            Self::Text(text) => out.append_value(&*text),
            _ if depth >= MAX_NESTING_DEPTH => {
                return Err(SparkError::unsupported(format!("variants nested over {MAX_NESTING_DEPTH} deep")));
            }
            Self::List(elements) => {
                let mut list = out.try_new_list()?;
                elements.into_iter().try_for_each(|element| element.write(&mut list, depth + 1))?;
                list.finish();
            }
            Self::Object(members) => {
                let mut object = out.try_new_object()?;
                for (name, value) in members {
                    value.write(&mut ObjectFieldBuilder::new(&name, &mut object), depth + 1)?;
                }
                object.finish();
            }
        }
        Ok(())
    }
}

/// All rows share two buffers.
pub(crate) struct Variants {
    values: ValueBuilder,
    metadata: WritableMetadataBuilder,
    /// Where each row ends in the two.
    ends: Vec<[usize; 2]>,
    nulls: NullBufferBuilder,
}

impl Variants {
    fn state(&mut self) -> ParentState<'_, ()> {
        ParentState::variant(&mut self.values, &mut self.metadata)
    }
}

impl VariantBuilderExt for Variants {
    type State<'a> = ();

    fn append_null(&mut self) {
        self.append_value(Variant::Null);
    }

    fn append_value<'m, 'v>(&mut self, value: impl Into<Variant<'m, 'v>>) {
        ValueBuilder::append_variant(self.state(), value.into());
    }

    fn try_new_list(&mut self) -> Result<ListBuilder<'_, ()>, ArrowError> {
        Ok(ListBuilder::new(self.state(), false))
    }

    fn try_new_object(&mut self) -> Result<ObjectBuilder<'_, ()>, ArrowError> {
        Ok(ObjectBuilder::new(self.state(), false))
    }
}

impl Output for Value<'_> {
    type Builder = Variants;

    fn builder(rows: usize) -> Variants {
        let (values, metadata) = Default::default();
        Variants { values, metadata, ends: Vec::with_capacity(rows), nulls: NullBufferBuilder::new(rows) }
    }

    fn push(self, column: &mut Variants) -> Result<()> {
        self.write(column, 0)?;
        column.ends.push([column.values.offset(), column.metadata.finish()]);
        column.nulls.append_non_null();
        Ok(())
    }

    fn push_null(column: &mut Variants) {
        column.ends.push([column.values.offset(), column.metadata.offset()]);
        column.nulls.append_null();
    }

    fn finish(Variants { values, metadata, ends, mut nulls }: Variants, _: &SparkType) -> Result<ArrayRef> {
        let binary = |part: usize, bytes: Vec<u8>| -> Result<ArrayRef> {
            if i32::try_from(bytes.len()).is_err() {
                return Err(SparkError::unsupported("more than 2 GiB of variants in one batch"));
            }
            let offsets = std::iter::once(0).chain(ends.iter().map(|end| end[part] as i32)).collect();
            Ok(Arc::new(BinaryArray::try_new(OffsetBuffer::new(offsets), bytes.into(), None)?))
        };
        let columns = vec![binary(0, values.into_inner())?, binary(1, metadata.into_inner())?];
        Ok(Arc::new(StructArray::try_new(variant_fields(), columns, nulls.finish())?))
    }
}

//! The Rust types that a closure can return.
//!
//! `None` is a null and `Err` ends the query. An `i64` or `f64` is cut down to the width of the result type.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{
    ArrayData, ArrayRef, BinaryBuilder, BooleanBuilder, ListArray, NullBufferBuilder, StringViewBuilder, make_array,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::ArrowNativeType;

use crate::{Result, SparkError, SparkType};

pub(crate) trait Output {
    type Builder;
    fn builder(rows: usize) -> Self::Builder;
    fn push(self, builder: &mut Self::Builder) -> Result<()>;
    fn push_null(builder: &mut Self::Builder);
    fn finish(builder: Self::Builder, data_type: &SparkType) -> Result<ArrayRef>;
}

/// An array of `data_type` whose values are stored as `T`.
pub(crate) fn primitive_array<T: ArrowNativeType>(
    values: Vec<T>,
    nulls: Option<NullBuffer>,
    data_type: &SparkType,
) -> Result<ArrayRef> {
    let arrow_type = data_type.to_arrow();
    if arrow_type.primitive_width() != Some(size_of::<T>()) {
        return Err(SparkError::internal(format!("A function's results are not of the type {data_type}.")));
    }
    let builder = ArrayData::builder(arrow_type).len(values.len()).nulls(nulls);
    Ok(make_array(builder.add_buffer(Buffer::from_vec(values)).build()?))
}

pub(crate) fn array_of<T: Output>(values: impl Iterator<Item = T>, data_type: &SparkType) -> Result<ArrayRef> {
    let mut builder = T::builder(values.size_hint().0);
    values.into_iter().try_for_each(|value| value.push(&mut builder))?;
    T::finish(builder, data_type)
}

macro_rules! number_output {
    ($wide:ty $(, $narrow:ty)*) => {
        impl Output for $wide {
            type Builder = (Vec<$wide>, NullBufferBuilder);

            fn builder(rows: usize) -> Self::Builder {
                (Vec::with_capacity(rows), NullBufferBuilder::new(rows))
            }

            #[inline]
            fn push(self, (values, nulls): &mut Self::Builder) -> Result<()> {
                values.push(self);
                nulls.append_non_null();
                Ok(())
            }

            fn push_null((values, nulls): &mut Self::Builder) {
                values.push(Self::default());
                nulls.append_null();
            }

            fn finish((values, mut nulls): Self::Builder, data_type: &SparkType) -> Result<ArrayRef> {
                $(if data_type.to_arrow().primitive_width() == Some(size_of::<$narrow>()) {
                    let values = values.into_iter().map(|value| value as $narrow).collect();
                    return primitive_array(values, nulls.finish(), data_type);
                })*
                primitive_array(values, nulls.finish(), data_type)
            }
        }
    };
}

number_output!(i32);
number_output!(i64, i8, i16, i32);
number_output!(i128);
number_output!(f64, f32);

macro_rules! built_output {
    ($builder:ty, $new:expr, $append:expr, $($value:ty),+) => {$(
        impl Output for $value {
            type Builder = $builder;

            fn builder(rows: usize) -> $builder {
                $new(rows)
            }

            #[inline]
            fn push(self, builder: &mut $builder) -> Result<()> {
                $append(builder, self)
            }

            fn push_null(builder: &mut $builder) {
                builder.append_null();
            }

            fn finish(mut builder: $builder, _: &SparkType) -> Result<ArrayRef> {
                Ok(Arc::new(builder.finish()))
            }
        }
    )+};
}

built_output!(BooleanBuilder, BooleanBuilder::with_capacity, append_bool, bool);
built_output!(StringViewBuilder, StringViewBuilder::with_capacity, append_text, &str, String, Cow<'_, str>);
built_output!(BinaryBuilder, |rows| BinaryBuilder::with_capacity(rows, 0), append_bytes, &[u8], Vec<u8>);

fn append_bool(builder: &mut BooleanBuilder, value: bool) -> Result<()> {
    builder.append_value(value);
    Ok(())
}

fn append_text(builder: &mut StringViewBuilder, value: impl AsRef<str>) -> Result<()> {
    Ok(builder.try_append_value(value)?)
}

fn append_bytes(builder: &mut BinaryBuilder, value: impl AsRef<[u8]>) -> Result<()> {
    if builder.values_slice().len() + value.as_ref().len() > i32::MAX as usize {
        return Err(SparkError::unsupported("more than 2 GiB of binary values in one batch"));
    }
    builder.append_value(value);
    Ok(())
}

/// An array of strings.
impl Output for Vec<&str> {
    type Builder = (StringViewBuilder, Vec<usize>, NullBufferBuilder);

    fn builder(rows: usize) -> Self::Builder {
        (StringViewBuilder::new(), Vec::with_capacity(rows), NullBufferBuilder::new(rows))
    }

    fn push(self, (elements, lengths, nulls): &mut Self::Builder) -> Result<()> {
        lengths.push(self.len());
        nulls.append_non_null();
        self.into_iter().try_for_each(|element| append_text(elements, element))
    }

    fn push_null((_, lengths, nulls): &mut Self::Builder) {
        lengths.push(0);
        nulls.append_null();
    }

    fn finish((mut elements, lengths, mut nulls): Self::Builder, _: &SparkType) -> Result<ArrayRef> {
        let (field, offsets) = (SparkType::String.element_field(), OffsetBuffer::from_lengths(lengths));
        Ok(Arc::new(ListArray::try_new(field, offsets, Arc::new(elements.finish()), nulls.finish())?))
    }
}

impl<T: Output> Output for Option<T> {
    type Builder = T::Builder;

    fn builder(rows: usize) -> T::Builder {
        T::builder(rows)
    }

    #[inline]
    fn push(self, builder: &mut T::Builder) -> Result<()> {
        match self {
            Some(value) => return value.push(builder),
            None => T::push_null(builder),
        }
        Ok(())
    }

    fn push_null(builder: &mut T::Builder) {
        T::push_null(builder);
    }

    fn finish(builder: T::Builder, data_type: &SparkType) -> Result<ArrayRef> {
        T::finish(builder, data_type)
    }
}

impl<T: Output> Output for Result<T> {
    type Builder = T::Builder;

    fn builder(rows: usize) -> T::Builder {
        T::builder(rows)
    }

    #[inline]
    fn push(self, builder: &mut T::Builder) -> Result<()> {
        self?.push(builder)
    }

    fn push_null(builder: &mut T::Builder) {
        T::push_null(builder);
    }

    fn finish(builder: T::Builder, data_type: &SparkType) -> Result<ArrayRef> {
        T::finish(builder, data_type)
    }
}

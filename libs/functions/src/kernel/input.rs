//! The Rust types in which a closure can ask for its arguments.
//!
//! `i32` reads ints and dates. `i64` and `i128` read anything stored as an integer that is no wider, and `f64` reads
//! floats too, so one closure serves a whole family of types.

use arrow::array::{Array, ArrayRef, BinaryArray, BooleanArray, StringViewArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::ArrowNativeType;

use super::Arg;
use crate::{Result, SparkError};

pub(crate) trait Input<'a>: Sized {
    type Column;
    fn column(array: &'a ArrayRef) -> Result<Self::Column>;
    fn value(column: &Self::Column, index: usize) -> Self;
}

fn wrong_type(array: &ArrayRef) -> SparkError {
    SparkError::internal(format!("A function was given values of the unexpected type {}.", array.data_type()))
}

/// The values of a primitive array, whatever they stand for.
pub(crate) fn values<T: ArrowNativeType>(array: &ArrayRef) -> Result<ScalarBuffer<T>> {
    let data = array.to_data();
    match data.buffers() {
        [buffer] if array.data_type().primitive_width() == Some(size_of::<T>()) => {
            Ok(ScalarBuffer::new(buffer.clone(), data.offset(), data.len()))
        }
        _ => Err(wrong_type(array)),
    }
}

fn widened<Narrow: ArrowNativeType, Wide: ArrowNativeType + From<Narrow>>(
    array: &ArrayRef,
) -> Result<ScalarBuffer<Wide>> {
    Ok(values::<Narrow>(array)?.iter().map(|&value| value.into()).collect())
}

macro_rules! number_input {
    ($wide:ty $(, $narrow:ty)*) => {
        impl Input<'_> for $wide {
            type Column = ScalarBuffer<$wide>;

            fn column(array: &ArrayRef) -> Result<Self::Column> {
                $(if array.data_type().primitive_width() == Some(size_of::<$narrow>()) {
                    return widened::<$narrow, $wide>(array);
                })*
                values(array)
            }

            #[inline]
            fn value(column: &Self::Column, index: usize) -> Self {
                column[index]
            }
        }
    };
}

number_input!(i32);
number_input!(i64, i8, i16, i32);
number_input!(i128, i8, i16, i32, i64);
number_input!(f64, f32);

macro_rules! array_input {
    ($value:ty, $array:ty) => {
        impl<'a> Input<'a> for $value {
            type Column = &'a $array;

            fn column(array: &'a ArrayRef) -> Result<Self::Column> {
                array.as_any().downcast_ref().ok_or_else(|| wrong_type(array))
            }

            #[inline]
            fn value(column: &Self::Column, index: usize) -> Self {
                column.value(index)
            }
        }
    };
}

array_input!(bool, BooleanArray);
array_input!(&'a str, StringViewArray);
array_input!(&'a [u8], BinaryArray);

/// The arguments of one row: a single `Input`, or a tuple of them.
pub(crate) trait Row<'a> {
    type Columns;
    fn columns(args: &'a [Arg]) -> Result<Self::Columns>;
    fn get(columns: &Self::Columns, row: usize) -> Self;
}

/// A column, and a mask that turns a row number into an index: 0 for a scalar.
type Masked<'a, T> = (<T as Input<'a>>::Column, usize);

fn masked<'a, T: Input<'a>>(args: &'a [Arg], position: usize) -> Result<Masked<'a, T>> {
    let arg = args.get(position).ok_or_else(|| SparkError::internal("A function was given too few arguments."))?;
    Ok((T::column(&arg.array)?, arg.index(usize::MAX)))
}

impl<'a, T: Input<'a>> Row<'a> for T {
    type Columns = Masked<'a, T>;

    fn columns(args: &'a [Arg]) -> Result<Self::Columns> {
        masked::<T>(args, 0)
    }

    #[inline]
    fn get((column, mask): &Self::Columns, row: usize) -> Self {
        T::value(column, row & mask)
    }
}

macro_rules! tuple_row {
    ($($input:ident $position:tt),+) => {
        impl<'a, $($input: Input<'a>),+> Row<'a> for ($($input,)+) {
            type Columns = ($(Masked<'a, $input>,)+);

            fn columns(args: &'a [Arg]) -> Result<Self::Columns> {
                Ok(($(masked::<$input>(args, $position)?,)+))
            }

            #[inline]
            fn get(columns: &Self::Columns, row: usize) -> Self {
                ($(<$input as Row>::get(&columns.$position, row),)+)
            }
        }
    };
}

tuple_row!(A 0, B 1);
tuple_row!(A 0, B 1, C 2);
tuple_row!(A 0, B 1, C 2, D 3);
tuple_row!(A 0, B 1, C 2, D 3, E 4);
tuple_row!(A 0, B 1, C 2, D 3, E 4, F 5);
tuple_row!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);

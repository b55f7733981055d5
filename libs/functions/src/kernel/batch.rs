//! What a kernel is given, and the adapters that make a kernel out of a closure over one row.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ByteView, Datum, MAX_INLINE_VIEW_LEN, StringViewBuilder, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::ArrowNativeType;

use super::input::{Input, Row};
use super::{Output, primitive_array, values};
use crate::{CastMode, Result, SparkError, SparkType, Zone};

#[derive(Clone)]
pub(crate) struct Arg<'a> {
    pub array: ArrayRef,
    pub data_type: &'a SparkType,
    /// The array has one value, which stands for every row.
    pub is_scalar: bool,
}

impl Arg<'_> {
    /// Where the value of `row` is in the array.
    pub fn index(&self, row: usize) -> usize {
        if self.is_scalar { 0 } else { row }
    }

    /// An array with a value for each row, for the few kernels that cannot do without.
    pub fn expand(&self, rows: usize) -> Result<ArrayRef> {
        Ok(if self.is_scalar {
            take(&self.array, &UInt32Array::from_value(0, rows), None)?
        } else {
            self.array.clone()
        })
    }
}

impl Datum for Arg<'_> {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.is_scalar)
    }
}

pub(crate) struct Batch<'a> {
    pub args: Vec<Arg<'a>>,
    pub rows: usize,
    pub result: &'a SparkType,
    pub mode: CastMode,
    pub zone: Zone,
}

impl<'a> Batch<'a> {
    /// A batch whose only argument is `array`.
    pub fn of_column(
        array: ArrayRef,
        data_type: &'a SparkType,
        result: &'a SparkType,
        mode: CastMode,
        zone: Zone,
    ) -> Self {
        Self { rows: array.len(), args: vec![Arg { array, data_type, is_scalar: false }], result, mode, zone }
    }

    /// A batch with the same settings, for the values nested in a column.
    pub fn nested<'n>(&self, array: ArrayRef, data_type: &'n SparkType, result: &'n SparkType) -> Batch<'n> {
        Batch::of_column(array, data_type, result, self.mode, self.zone)
    }

    pub fn arg_type(&self, index: usize) -> &'a SparkType {
        self.args[index].data_type
    }

    /// The zone in which an argument's wall-clock time is read: a timestamp without a zone is stored as if in UTC.
    pub fn zone_of(&self, index: usize) -> Zone {
        if *self.arg_type(index) == SparkType::TimestampNtz { Zone::UTC } else { self.zone }
    }

    /// The rows in which no argument is null. A null scalar never reaches a kernel that propagates nulls.
    pub fn nulls(&self) -> Option<NullBuffer> {
        let columns = self.args.iter().filter(|arg| !arg.is_scalar);
        columns.fold(None, |all, arg| NullBuffer::union(all.as_ref(), arg.array.logical_nulls().as_ref()))
    }

    /// `value`; or, when there is none, the error in ANSI mode and null otherwise.
    pub fn or_fail<T>(&self, value: Option<T>, error: impl FnOnce() -> SparkError) -> Result<Option<T>> {
        if value.is_none() && self.mode == CastMode::Ansi { Err(error()) } else { Ok(value) }
    }

    /// Like `or_fail`, for what legacy mode refuses too.
    pub fn or_always_fail<T>(&self, value: Option<T>, error: impl FnOnce() -> SparkError) -> Result<Option<T>> {
        if value.is_none() && self.mode != CastMode::Try { Err(error()) } else { Ok(value) }
    }

    /// For a function whose `try_` form gives null in place of any error.
    pub fn or_null_if_trying<T>(&self, result: Result<T>) -> Result<Option<T>> {
        if self.mode == CastMode::Try { Ok(result.ok()) } else { result.map(Some) }
    }

    /// An integer result. One that does not fit the result type wraps around in legacy mode.
    pub fn or_wrap(&self, value: i128, error: impl FnOnce() -> SparkError) -> Result<Option<i64>> {
        let keep = self.mode == CastMode::Legacy || self.result.integer_range().contains(&value);
        self.or_fail(keep.then_some(value as i64), error)
    }

    /// Calls `f` for each row without a null. Its parameter is one `Input` or a tuple of them, and it returns any
    /// `Output`.
    pub fn map<'b, R: Row<'b>, O: Output>(&'b self, mut f: impl FnMut(R) -> O) -> Result<ArrayRef> {
        let columns = R::columns(&self.args)?;
        self.map_rows(|row| f(R::get(&columns, row)))
    }

    /// The arguments of each row, or `None` where one is null.
    pub fn rows_of<'b, R: Row<'b>>(&'b self) -> Result<impl Iterator<Item = Option<R>>> {
        let (columns, nulls) = (R::columns(&self.args)?, self.nulls());
        let is_valid = move |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        Ok((0..self.rows).map(move |row| is_valid(row).then(|| R::get(&columns, row))))
    }

    /// Calls `f` with the number of each row without a null.
    pub fn map_rows<O: Output>(&self, mut f: impl FnMut(usize) -> O) -> Result<ArrayRef> {
        let nulls = self.nulls();
        let mut builder = O::builder(self.rows);
        for row in 0..self.rows {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                O::push_null(&mut builder);
            } else {
                f(row).push(&mut builder)?;
            }
        }
        O::finish(builder, self.result)
    }

    /// Like `map`, for an `f` that returns a part of the first argument, a string. The result shares its buffers.
    pub fn map_slices<'b, R: Row<'b>>(&'b self, mut f: impl FnMut(R) -> &'b str) -> Result<ArrayRef> {
        let source = &self.args[0];
        let strings = <&str>::column(&source.array)?;
        let (columns, nulls) = (R::columns(&self.args)?, self.nulls());
        let mut builder = StringViewBuilder::with_capacity(self.rows);
        // The buffers are adopted only once a result needs them, so that short results do not keep them alive.
        let mut first_block = None;
        for row in 0..self.rows {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                builder.append_null();
                continue;
            }
            let part = f(R::get(&columns, row));
            if part.len() <= MAX_INLINE_VIEW_LEN as usize {
                builder.append_value(part);
                continue;
            }
            let first_block = *first_block.get_or_insert_with(|| {
                strings.data_buffers().iter().map(|buffer| builder.append_block(buffer.clone())).min().unwrap_or(0)
            });
            let view = ByteView::from(strings.views()[source.index(row)]);
            let skipped = part.as_ptr().addr() - strings.value(source.index(row)).as_ptr().addr();
            builder.try_append_view(
                first_block + view.buffer_index,
                view.offset + skipped as u32,
                part.len() as u32,
            )?;
        }
        Ok(Arc::new(builder.finish()))
    }

    /// Applies `f` to every value of the only argument without a branch, nulls included, so it must not fail.
    pub fn map_dense<A: ArrowNativeType, O: ArrowNativeType>(&self, f: impl Fn(A) -> O) -> Result<ArrayRef> {
        let results: Vec<O> = values::<A>(&self.args[0].array)?.iter().map(|&value| f(value)).collect();
        primitive_array(results, self.nulls(), self.result)
    }

    /// Applies `f` to every pair of values without a branch, nulls included. `f` also says whether it doubts its
    /// result. If it ever does, be it for the garbage under a null, the answer is `None`: take the careful path.
    pub fn try_zip<T: ArrowNativeType>(&self, f: impl Fn(T, T) -> (T, bool)) -> Result<Option<ArrayRef>> {
        let (left, right) = (&self.args[0], &self.args[1]);
        let (a, b) = (values::<T>(&left.array)?, values::<T>(&right.array)?);
        let mut doubted = false;
        let mut step = |a, b| {
            let (result, doubt) = f(a, b);
            doubted |= doubt;
            result
        };
        let results: Vec<T> = match (&a[..], &b[..]) {
            (&[a], b) if left.is_scalar => b.iter().map(|&b| step(a, b)).collect(),
            (a, &[b]) if right.is_scalar => a.iter().map(|&a| step(a, b)).collect(),
            (a, b) => a.iter().zip(b).map(|(&a, &b)| step(a, b)).collect(),
        };
        (!doubted).then(|| primitive_array(results, self.nulls(), self.result)).transpose()
    }

    /// The first argument, unchanged.
    pub fn first(&self) -> ArrayRef {
        self.args[0].array.clone()
    }

    /// Whether the first argument is binary, for a row that `takes_binary`.
    pub fn on_bytes(&self) -> bool {
        self.args[0].array.as_binary_opt::<i32>().is_some()
    }
}

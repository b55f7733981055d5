//! What the collection kernels share: reading a column of arrays or maps, and gathering a new one from its entries.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, NullBufferBuilder, UInt32Array, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{interleave, take};
use arrow::row::{RowConverter, Rows, SortField};
use itertools::Itertools;

use crate::casts::{entries, list_array};
use crate::kernel::{Arg, Batch};
use crate::operators::comparable;
use crate::{ErrorKind, Result, SparkError, SparkType};

/// The most elements that Spark allows in one array.
const SPARKS_LIMIT: i128 = i32::MAX as i128 - 15;
/// The most elements that one call makes for a batch of rows.
const BATCH_LIMIT: i128 = 1 << 27;

/// A column of arrays or maps.
pub(crate) struct Lists {
    pub offsets: OffsetBuffer<i32>,
    /// The elements, or the keys and the values.
    pub columns: Vec<ArrayRef>,
    is_scalar: bool,
}

impl Lists {
    pub fn new(array: &ArrayRef) -> Result<Self> {
        let (offsets, columns) = entries(array)?;
        Ok(Self { offsets, columns, is_scalar: false })
    }

    pub fn of(arg: &Arg) -> Result<Self> {
        Ok(Self { is_scalar: arg.is_scalar, ..Self::new(&arg.array)? })
    }

    /// The elements, or the keys.
    pub fn elements(&self) -> &ArrayRef {
        &self.columns[0]
    }

    /// Where the entries of `row` are in the columns.
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        let at = if self.is_scalar { 0 } else { row };
        self.offsets[at] as usize..self.offsets[at + 1] as usize
    }
}

/// Which source an entry comes from, and where in it.
pub(crate) type Pick = (usize, usize);
pub(crate) const NULL: Pick = (usize::MAX, 0);

pub(crate) fn from(source: usize, positions: impl Iterator<Item = usize>) -> impl Iterator<Item = Pick> {
    positions.map(move |at| (source, at))
}

/// The entries of a new column of arrays or maps.
pub(crate) struct Gathered {
    pub picks: Vec<Pick>,
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
}

impl Gathered {
    /// Has `fill` add the entries of each row that is not among `nulls`. It returns whether the row has a value.
    pub fn new(
        rows: usize,
        nulls: Option<NullBuffer>,
        mut fill: impl FnMut(usize, &mut Vec<Pick>) -> Result<bool>,
    ) -> Result<Self> {
        let (mut picks, mut lengths, mut valid) = (Vec::new(), Vec::with_capacity(rows), NullBufferBuilder::new(rows));
        for row in 0..rows {
            let before = picks.len();
            valid.append(is_valid(&nulls, row) && fill(row, &mut picks)?);
            lengths.push(make_room(before, (picks.len() - before) as i128, "FUNCTION")?);
        }
        Ok(Self { picks, offsets: OffsetBuffer::from_lengths(lengths), nulls: valid.finish() })
    }

    pub fn column(&self, sources: &[&ArrayRef]) -> Result<ArrayRef> {
        pick_from(sources, &self.picks)
    }

    pub fn into_array(self, sources: &[&ArrayRef], result: &SparkType) -> Result<ArrayRef> {
        let elements = self.column(sources)?;
        list_array(element_type(result)?, self.offsets, elements, self.nulls)
    }
}

/// A column of arrays, whose elements `fill` picks from `sources` for each row without a null.
pub(super) fn gather(
    b: &Batch,
    sources: &[&ArrayRef],
    mut fill: impl FnMut(usize, &mut Vec<Pick>),
) -> Result<ArrayRef> {
    let fill = |row, picks: &mut _| {
        fill(row, picks);
        Ok(true)
    };
    Gathered::new(b.rows, b.nulls(), fill)?.into_array(sources, b.result)
}

pub(crate) fn pick_from(sources: &[&ArrayRef], picks: &[Pick]) -> Result<ArrayRef> {
    let mut arrays = sources.iter().map(|source| source.as_ref()).collect_vec();
    if picks.contains(&NULL) {
        let null = new_null_array(sources[0].data_type(), 1);
        arrays.push(&null);
        return Ok(interleave(&arrays, &picks.iter().map(|&(from, at)| (from.min(sources.len()), at)).collect_vec())?);
    }
    Ok(match arrays[..] {
        [only] => take(only, &UInt32Array::from_iter_values(picks.iter().map(|pick| pick.1 as u32)), None)?,
        _ => interleave(&arrays, picks)?,
    })
}

/// The `size` of an array that is about to follow `so_far` elements, if it is allowed.
pub(super) fn make_room(so_far: usize, size: i128, culprit: &str) -> Result<usize> {
    if size > SPARKS_LIMIT {
        let message = format!("Can't create an array with {size} elements, which exceeds the limit {SPARKS_LIMIT}.");
        return Err(SparkError::new(ErrorKind::Runtime, format!("COLLECTION_SIZE_LIMIT_EXCEEDED.{culprit}"), message));
    }
    if so_far as i128 + size > BATCH_LIMIT {
        return Err(SparkError::unsupported(format!("more than {BATCH_LIMIT} array elements in one batch of rows")));
    }
    Ok(size.max(0) as usize)
}

#[inline]
pub(crate) fn is_valid(nulls: &Option<NullBuffer>, at: usize) -> bool {
    nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at))
}

pub(crate) fn element_type(array: &SparkType) -> Result<&SparkType> {
    match array {
        SparkType::Array { element, .. } => Ok(element),
        other => Err(SparkError::internal(format!("{other} is not an array."))),
    }
}

/// Each value as bytes that are equal, and ordered, as Spark has the values.
pub(crate) fn identities<const N: usize>(columns: [&ArrayRef; N]) -> Result<[Rows; N]> {
    let converter = RowConverter::new(vec![SortField::new(columns[0].data_type().clone())])?;
    let rows: Vec<_> =
        columns.iter().map(|c| Ok(converter.convert_columns(&[comparable(c)?])?)).collect::<Result<_>>()?;
    rows.try_into().map_err(|_| SparkError::internal("A column was lost."))
}

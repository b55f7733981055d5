//! What becomes of the values that were collected for each group.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryBuilder, ListArray, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::{SortOptions, cast, take};
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, Rows, SortField};
use datafusion::common::{HashMap, HashSet, Result};
use datafusion::logical_expr::EmitTo;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Aggregate;
use super::collector::{lists, ranges};
use super::percentile::Percentile;
use crate::SparkType;
use crate::window::{Frames, extreme_rows};

/// A summary of several arguments takes them as a struct, with the value first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Summary {
    Values,
    /// The first fields, which may be null.
    Fields,
    /// Another aggregate, as of distinct values.
    Then(Box<Aggregate>),
    /// Of several, the smallest or the largest.
    Mode {
        largest: bool,
    },
    /// The value whose key is best, or a list of the best so many.
    Best {
        largest: bool,
        count: Option<usize>,
    },
    /// `order` says of each further field whether it descends and whether its nulls come first.
    Joined {
        separator: Vec<u8>,
        order: Vec<(bool, bool)>,
        result: SparkType,
    },
    Percentile(Percentile),
}

impl Summary {
    pub(super) fn prunes(&self) -> bool {
        matches!(self, Self::Best { .. })
    }

    /// Drops the values that cannot matter, whatever others come.
    pub(super) fn prune(&self, groups: ListArray) -> Result<ListArray> {
        let &Self::Best { largest, count } = self else { return Ok(groups) };
        let keys = sortable(&fields(&groups)[1..], [(largest, true)])?;
        select(&groups, |rows, kept| match count {
            None => kept.extend(rows.min_by_key(|&row| (keys.row(row), Reverse(row)))),
            Some(count) => kept.extend(rows.k_smallest_by_key(count, |&row| (keys.row(row), row))),
        })
    }

    /// The result for each frame, where there is a quicker way than to collect it.
    pub(super) fn sliding(
        &self,
        input: &ArrayRef,
        counted: Option<&NullBuffer>,
        frames: &Frames,
    ) -> Result<Option<ArrayRef>> {
        let &Self::Best { largest, count: None } = self else { return Ok(None) };
        let pairs = input.as_struct();
        Ok(Some(take(pairs.column(0), &extreme_rows(pairs.column(1), counted, frames, largest)?, None)?))
    }

    /// `groups` have been pruned.
    pub(super) fn of(&self, groups: &ListArray) -> Result<ArrayRef> {
        let first_fields = || lists(ranges(groups).map(|rows| rows.len()), fields(groups)[0].clone());
        let only = |groups: &ListArray| {
            let rows: UInt32Array = ranges(groups).map(|mut rows| rows.next().map(|row| row as u32)).collect();
            take(groups.values(), &rows, None)
        };
        Ok(match self {
            Self::Values => Arc::new(groups.clone()),
            Self::Fields => Arc::new(first_fields()?),
            Self::Then(aggregate) => {
                let owners = ranges(groups).enumerate().flat_map(|(group, rows)| rows.map(move |_| group));
                let mut inner = aggregate.grouped(groups.values().data_type());
                inner.update_batch(std::slice::from_ref(groups.values()), &owners.collect_vec(), None, groups.len())?;
                inner.evaluate(EmitTo::All)?
            }
            &Self::Mode { largest } => only(&modes(groups, largest)?)?,
            Self::Best { count: None, .. } => only(&first_fields()?)?,
            Self::Best { .. } => null_if_empty(first_fields()?),
            Self::Joined { separator, order, result } => cast(&join(groups, separator, order)?, &result.to_arrow())?,
            Self::Percentile(percentile) => percentile.of(groups)?,
        })
    }
}

pub(super) fn fields(groups: &ListArray) -> &[ArrayRef] {
    groups.values().as_struct().columns()
}

pub(super) fn null_if_empty(groups: ListArray) -> ArrayRef {
    let filled = ranges(&groups).map(|rows| !rows.is_empty()).collect();
    let (field, offsets, values, _) = groups.into_parts();
    Arc::new(ListArray::new(field, offsets, values, Some(filled)))
}

fn sortable(columns: &[ArrayRef], order: impl IntoIterator<Item = (bool, bool)>) -> Result<Rows> {
    let field = |(column, (descending, nulls_first)): (&ArrayRef, _)| {
        SortField::new_with_options(column.data_type().clone(), SortOptions::new(descending, nulls_first))
    };
    Ok(RowConverter::new(columns.iter().zip(order).map(field).collect())?.convert_columns(columns)?)
}

/// `choose` is given the rows of each list, and adds those to keep.
fn select(groups: &ListArray, mut choose: impl FnMut(Range<usize>, &mut Vec<usize>)) -> Result<ListArray> {
    let (mut kept, mut lengths) = (Vec::new(), Vec::new());
    for rows in ranges(groups) {
        let before = kept.len();
        choose(rows, &mut kept);
        lengths.push(kept.len() - before);
    }
    lists(lengths, take(groups.values(), &UInt32Array::from_iter_values(kept.iter().map(|&row| row as u32)), None)?)
}

pub(super) fn distinct(groups: &ListArray) -> Result<ListArray> {
    let (keys, mut seen) = (sortable(std::slice::from_ref(groups.values()), [(false, true)])?, HashSet::new());
    select(groups, |rows, kept| {
        seen.clear();
        seen.shrink_to(4 * rows.len());
        kept.extend(rows.filter(|&row| seen.insert(keys.row(row))));
    })
}

fn modes(groups: &ListArray, largest: bool) -> Result<ListArray> {
    let (keys, mut counts) = (sortable(std::slice::from_ref(groups.values()), [(largest, true)])?, HashMap::new());
    select(groups, |rows, kept| {
        counts.shrink_to(4 * rows.len());
        rows.for_each(|row| counts.entry(keys.row(row)).or_insert((0_usize, row)).0 += 1);
        kept.extend(counts.drain().min_by_key(|&(key, (count, _))| (Reverse(count), key)).map(|(_, (_, row))| row));
    })
}

fn join(groups: &ListArray, separator: &[u8], order: &[(bool, bool)]) -> Result<ArrayRef> {
    let keys = (!order.is_empty()).then(|| sortable(&fields(groups)[1..], order.iter().copied())).transpose()?;
    let (pieces, mut joined) = (cast(&fields(groups)[0], &DataType::BinaryView)?, BinaryBuilder::new());
    for rows in ranges(groups) {
        let rows = rows.sorted_by_key(|&row| keys.as_ref().map(|keys| keys.row(row)));
        let pieces = rows.map(|row| pieces.as_binary_view().value(row)).collect_vec();
        joined.append_option((!pieces.is_empty()).then(|| pieces.join(separator)));
    }
    Ok(Arc::new(joined.finish()))
}

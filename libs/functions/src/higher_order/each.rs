//! The kernels that call their lambda once for each entry.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array};
use datafusion::common::HashMap;
use itertools::Itertools;

use super::udf::Invocation;
use crate::Result;
use crate::casts::list_array;
use crate::collection::keys::{gathered_map, new_map};
use crate::collection::lists::{Gathered, Lists, NULL, element_type, from, identities, pick_from};
use crate::collection::side_by_side;
use crate::operators::comparable;

/// The lambda's value for each element and its index.
fn with_indices(call: &Invocation, lists: &Lists) -> Result<ArrayRef> {
    let indices = Int32Array::from(lists.offsets.lengths().flat_map(|count| 0..count as i32).collect_vec());
    call.for_entries(&lists.offsets, &[lists.elements().clone(), Arc::new(indices)])
}

pub(super) fn transform(call: &Invocation) -> Result<ArrayRef> {
    let lists = Lists::new(&call.values[0])?;
    let elements = with_indices(call, &lists)?;
    list_array(element_type(call.result)?, lists.offsets, elements, call.nulls(1))
}

pub(super) fn zip_with(call: &Invocation) -> Result<ArrayRef> {
    let lists: Vec<_> = call.values.iter().map(Lists::new).try_collect()?;
    let (offsets, pairs) = side_by_side(&lists, call.rows, call.nulls(2))?;
    let elements = call.for_entries(&offsets, &pairs)?;
    list_array(element_type(call.result)?, offsets, elements, call.nulls(2))
}

fn passing(call: &Invocation, lists: &Lists, verdicts: &ArrayRef) -> Result<Gathered> {
    let verdicts = verdicts.as_boolean();
    Gathered::new(call.rows, call.nulls(1), |row, picks| {
        picks.extend(from(0, lists.span(row).filter(|&at| verdicts.value(at) && verdicts.is_valid(at))));
        Ok(true)
    })
}

pub(super) fn filter(call: &Invocation) -> Result<ArrayRef> {
    let lists = Lists::new(&call.values[0])?;
    passing(call, &lists, &with_indices(call, &lists)?)?.into_array(&[lists.elements()], call.result)
}

pub(super) fn map_filter(call: &Invocation) -> Result<ArrayRef> {
    let maps = Lists::new(&call.values[0])?;
    let kept = passing(call, &maps, &call.for_entries(&maps.offsets, &maps.columns)?)?;
    gathered_map(call.result, kept, &maps.columns)
}

/// Replaces the keys, which are `side` 0, or the values.
pub(super) fn transform_entries(call: &Invocation, side: usize) -> Result<ArrayRef> {
    let maps = Lists::new(&call.values[0])?;
    let changed = call.for_entries(&maps.offsets, &maps.columns)?;
    let columns = match side {
        0 => [comparable(&changed)?, maps.columns[1].clone()],
        _ => [maps.columns[0].clone(), changed],
    };
    new_map(call.result, maps.offsets, columns, call.nulls(1))
}

/// The keys are the first map's, then those that only the second has.
pub(super) fn map_zip_with(call: &Invocation) -> Result<ArrayRef> {
    let maps = [Lists::new(&call.values[0])?, Lists::new(&call.values[1])?];
    let sources = [maps[0].elements(), maps[1].elements()];
    let (ids, mut places, mut values) = (identities(sources)?, HashMap::new(), [Vec::new(), Vec::new()]);
    let gathered = Gathered::new(call.rows, call.nulls(2), |row, keys| {
        places.clear();
        for (side, at) in from(0, maps[0].span(row)).chain(from(1, maps[1].span(row))) {
            let place = *places.entry(ids[side].row(at)).or_insert(keys.len());
            if place == keys.len() {
                keys.push((side, at));
                values.iter_mut().for_each(|picks| picks.push(NULL));
            }
            if values[side][place] == NULL {
                values[side][place] = (0, at);
            }
        }
        Ok(true)
    })?;
    let keys = gathered.column(&sources)?;
    let [left, right] = [0, 1].map(|side| pick_from(&[&maps[side].columns[1]], &values[side]));
    let merged = call.for_entries(&gathered.offsets, &[keys.clone(), left?, right?])?;
    new_map(call.result, gathered.offsets, [comparable(&keys)?, merged], gathered.nulls)
}

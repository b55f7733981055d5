//! Makes and merges sketches of frequent items, each in a struct that says its size and the type of its items.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, Int32Array, StringViewArray, StructArray, new_null_array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int32Type};
use datasketches::frequencies::{ErrorType, FrequentItemsSketch};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::frequent_form::Counts;
use super::{Sketcher, failure};
use crate::types::arrow_form::struct_fields;
use crate::{Result, SparkError, SparkType, StructField};

pub(super) const DEFAULT_TRACKED: i32 = 10_000;
pub(super) const MOST_TRACKED: i32 = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Frequent {
    pub(super) item: SparkType,
    /// Without a size of its own, it takes that of the sketches, which must agree.
    pub(super) tracked: Option<i32>,
    /// It takes sketches. Otherwise it takes structs of one item, so that nulls are counted too.
    pub(super) combines: bool,
}

#[derive(Default)]
pub(super) struct State {
    sketch: Option<Box<FrequentItemsSketch<Vec<u8>>>>,
    tracked: Option<i32>,
    /// What the sketches that were merged had lost.
    lost: Counts,
    /// The bytes of the longest item.
    longest: usize,
}

pub(super) fn fields(item: &SparkType) -> Vec<StructField> {
    vec![
        StructField::new("sketch", SparkType::Binary, false),
        StructField::new("maxItemsTracked", SparkType::Int, false),
        StructField::new("itemDataType", item.clone(), true),
        StructField::new("itemDataTypeDDL", SparkType::String, false),
    ]
}

fn declaration(item: &SparkType) -> String {
    if *item == SparkType::String { "item string not null".into() } else { format!("item {} NOT NULL", item.sql()) }
}

/// The counts and the size of the sketch in a row of such structs.
pub(super) fn read(sketches: &StructArray, row: usize, item: &SparkType) -> Result<(Counts, i32)> {
    let declared = sketches.column(3).as_string_view().value(row);
    if declared != declaration(item) {
        let message = format!("A sketch of `{declared}` cannot be combined or read as one of {}.", item.sql());
        return Err(failure("APPROX_TOP_K_SKETCH_TYPE_NOT_MATCH", message));
    }
    let counts = Counts::read(sketches.column(0).as_binary::<i32>().value(row), item)?;
    Ok((counts, sketches.column(1).as_primitive::<Int32Type>().value(row)))
}

impl Frequent {
    fn started<'s>(&self, state: &'s mut State) -> Result<&'s mut FrequentItemsSketch<Vec<u8>>> {
        match &mut state.sketch {
            Some(sketch) => Ok(sketch),
            none => {
                // Its table is at most three quarters full.
                let slots = (self.tracked.unwrap_or(MOST_TRACKED) as usize * 4).div_ceil(3).next_power_of_two().max(8);
                Ok(none.insert(FrequentItemsSketch::new(slots).map_err(SparkError::internal)?.into()))
            }
        }
    }

    fn combine(&self, state: &mut State, counts: Counts, tracked: i32) -> Result<()> {
        let known = *state.tracked.get_or_insert(tracked);
        if self.tracked.is_none() && known != tracked {
            let message = format!("Sketches of the sizes {known} and {tracked} are combined only to a size given.");
            return Err(failure("APPROX_TOP_K_SKETCH_SIZE_NOT_MATCH", message));
        }
        let mut kept = 0_u64;
        for (item, count) in counts.items {
            state.longest = state.longest.max(item.len());
            let sketch = self.started(state)?;
            if sketch.total_weight().saturating_add(count) > i64::MAX as u64 {
                return Err(failure("", "The counts of a sketch of frequent items are too large."));
            }
            sketch.update_with_weight(item, count);
            kept += count;
        }
        let lost = &mut state.lost;
        lost.total = lost.total.saturating_add(counts.total.saturating_sub(kept));
        (lost.doubt, lost.nulls) = (lost.doubt.saturating_add(counts.doubt), lost.nulls.saturating_add(counts.nulls));
        Ok(())
    }
}

impl Sketcher for Frequent {
    type State = State;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut State, usize) -> Result<()>> {
        let items = match input.as_struct().column(0) {
            booleans if *booleans.data_type() == DataType::Boolean => cast(booleans, &DataType::UInt8)?,
            items => items.clone(),
        };
        let (data, width) = (items.to_data(), items.data_type().primitive_width().unwrap_or(0));
        let text = items.as_string_view_opt().cloned();
        Ok(move |state: &mut State, row: usize| {
            if self.combines {
                let (counts, tracked) = read(input.as_struct(), row, &self.item)?;
                return self.combine(state, counts, tracked);
            }
            if data.is_null(row) {
                state.lost.nulls += 1;
                return Ok(());
            }
            let item = match &text {
                Some(text) => text.value(row).as_bytes(),
                None => &data.buffers()[0][(data.offset() + row) * width..][..width],
            };
            state.longest = state.longest.max(item.len());
            self.started(state).map(|sketch| sketch.update_ref(item))
        })
    }

    /// The size, or 0 while it is unknown, and then the sketch.
    fn save(&self, state: &mut State) -> Result<Vec<u8>> {
        let (tracked, Counts { doubt, total, nulls, .. }) = (self.tracked.or(state.tracked).unwrap_or(0), &state.lost);
        let mut counts = Counts { items: Vec::new(), doubt: *doubt, total: *total, nulls: *nulls };
        let sketch = self.started(state)?;
        let rows = sketch.frequent_items(ErrorType::NoFalseNegatives);
        counts.items = rows.iter().map(|row| (row.item().clone(), row.lower_bound())).sorted().collect();
        counts.doubt = counts.doubt.saturating_add(sketch.maximum_error());
        counts.total = counts.total.saturating_add(sketch.total_weight());
        let bits = [sketch.lg_max_map_size(), sketch.lg_cur_map_size()];
        Ok([tracked.to_le_bytes().as_slice(), &counts.write(&self.item, bits)].concat())
    }

    fn merge(&self, state: &mut State, saved: &[u8]) -> Result<()> {
        match split(saved) {
            (0, _) => Ok(()),
            (tracked, sketch) => self.combine(state, Counts::read(sketch, &self.item)?, tracked),
        }
    }

    fn size(state: &State) -> usize {
        state.sketch.as_ref().map_or(0, |sketch| sketch.estimated_size() + sketch.num_retained() * state.longest)
    }

    fn column(&self, answers: &BinaryArray) -> Result<ArrayRef> {
        let (sizes, sketches): (Vec<_>, Vec<_>) = answers.iter().flatten().map(split).unzip();
        let sizes = sizes.into_iter().map(|tracked| if tracked == 0 { DEFAULT_TRACKED } else { tracked });
        let columns: Vec<ArrayRef> = vec![
            Arc::new(BinaryArray::from_iter_values(sketches)),
            Arc::new(Int32Array::from_iter_values(sizes)),
            new_null_array(&self.item.to_arrow(), answers.len()),
            Arc::new(StringViewArray::from_iter_values(std::iter::repeat_n(declaration(&self.item), answers.len()))),
        ];
        Ok(Arc::new(StructArray::try_new(struct_fields(&fields(&self.item)), columns, None)?))
    }
}

fn split(saved: &[u8]) -> (i32, &[u8]) {
    saved.split_first_chunk().map_or((0, saved), |(tracked, sketch)| (i32::from_le_bytes(*tracked), sketch))
}

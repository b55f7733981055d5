//! The `approx_top_k` functions.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, AsArray, BooleanArray, Int64Array, StringViewArray, StructArray, make_array};
use arrow::buffer::{Buffer, OffsetBuffer};

use super::frequent::{DEFAULT_TRACKED, Frequent, MOST_TRACKED, fields, read};
use super::{Sketch, failure};
use crate::aggregate::pack;
use crate::casts::list_array;
use crate::kernel::{Batch, values};
use crate::operators::canonical_nan;
use crate::table::param::{INT, Param};
use crate::table::{Call, Function, aggregate, custom};
use crate::types::arrow_form::struct_fields;
use crate::{Result, SparkError, SparkType, StructField, Typed};

const DEFAULT_K: i32 = 5;
/// In place of a size, that of the sketches which are combined.
const AS_GIVEN: i32 = -1;

pub(super) fn functions() -> Vec<Function> {
    vec![
        aggregate("approx_top_k", 3..=3, |call| {
            let [item, k, tracked] = call.take([Param::Any, INT, INT])?;
            check_item(call, &item.data_type)?;
            let (k, tracked) = (positive(call, &k, "k")?, constant_tracked(call, &tracked)?);
            check_room(k, tracked)?;
            estimate(call, item.data_type.clone(), accumulate(call, item, tracked)?, k)
        })
        .defaults([DEFAULT_K.into(), DEFAULT_TRACKED.into()]),
        aggregate("approx_top_k_accumulate", 2..=2, |call| {
            let [item, tracked] = call.take([Param::Any, INT])?;
            check_item(call, &item.data_type)?;
            accumulate(call, item, constant_tracked(call, &tracked)?)
        })
        .defaults([DEFAULT_TRACKED.into()]),
        aggregate("approx_top_k_combine", 2..=2, |call| {
            let [sketch, tracked] = call.take([Param::Any, INT])?;
            let item = item_type(call, &sketch)?;
            let is_sized = tracked.constant()? != Some(AS_GIVEN.into());
            let tracked = is_sized.then(|| constant_tracked(call, &tracked)).transpose()?;
            apply(call, Frequent { item, tracked, combines: true }, sketch)
        })
        .defaults([AS_GIVEN.into()]),
        custom("approx_top_k_estimate", 2..=2, |call| {
            let [sketch, k] = call.take([Param::Any, INT])?;
            estimate(call, item_type(call, &sketch)?, sketch, positive(call, &k, "k")?)
        })
        .defaults([DEFAULT_K.into()])
        .kernel(top_items),
    ]
}

fn refusal(call: &Call, detail: String) -> SparkError {
    call.mismatch("TYPE_CHECK_FAILURE_WITH_HINT", detail)
}

fn check_item(call: &Call, item: &SparkType) -> Result<()> {
    let is_counted = item.is_numeric() || item.is_datetime() || matches!(item, SparkType::Boolean | SparkType::String);
    if is_counted { Ok(()) } else { Err(refusal(call, format!("{item} columns are not supported"))) }
}

fn item_type(call: &Call, sketch: &Typed) -> Result<SparkType> {
    use SparkType::*;
    let Struct(fields) = &sketch.data_type else { return Err(call.unexpected_type(0, "STRUCT")) };
    match Vec::from_iter(fields.iter().map(|field| &field.data_type))[..] {
        [Binary, Int, item, String] => check_item(call, item).map(|()| item.clone()),
        _ => Err(refusal(call, "The state must be a struct as `approx_top_k_accumulate` gives it".into())),
    }
}

fn positive(call: &Call, number: &Typed, name: &str) -> Result<i32> {
    let number = number.constant()?.ok_or_else(|| refusal(call, format!("`{name}` must be a constant")))?;
    match i32::try_from(number) {
        Ok(number @ 1..) => Ok(number),
        Ok(number) => {
            Err(failure("APPROX_TOP_K_NON_POSITIVE_ARG", format!("`{name}` must be positive, not {number}.")))
        }
        Err(_) => Err(failure("APPROX_TOP_K_NULL_ARG", format!("`{name}` cannot be NULL."))),
    }
}

fn constant_tracked(call: &Call, tracked: &Typed) -> Result<i32> {
    match positive(call, tracked, "maxItemsTracked")? {
        tracked @ ..=MOST_TRACKED => Ok(tracked),
        tracked => {
            let message = format!("`maxItemsTracked` must be at most {MOST_TRACKED}, not {tracked}.");
            Err(failure("APPROX_TOP_K_MAX_ITEMS_TRACKED_EXCEEDS_LIMIT", message))
        }
    }
}

fn check_room(k: i32, tracked: i32) -> Result<()> {
    let message = || format!("`maxItemsTracked` ({tracked}) must be at least `k` ({k}).");
    if k <= tracked { Ok(()) } else { Err(failure("APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K", message())) }
}

fn apply(call: &Call, frequent: Frequent, value: Typed) -> Result<Typed> {
    let result = SparkType::Struct(fields(&frequent.item));
    Sketch::Frequent(frequent).apply_or_empty(call, value, result)
}

fn accumulate(call: &Call, item: Typed, tracked: i32) -> Result<Typed> {
    let frequent = Frequent { item: item.data_type.clone(), tracked: Some(tracked), combines: false };
    apply(call, frequent, pack(call, [canonical_nan(item)?])?)
}

fn entry_fields(item: SparkType) -> Vec<StructField> {
    vec![StructField::new("item", item, true), StructField::new("count", SparkType::Long, false)]
}

fn estimate(call: &Call, item: SparkType, sketch: Typed, k: i32) -> Result<Typed> {
    let result = SparkType::array(SparkType::Struct(entry_fields(item)), false);
    call.apply_kernel("approx_top_k_estimate", [sketch, k.into()], result)
}

/// The commonest of the items that are surely frequent, each with the most that its count can be.
fn top_items(b: &Batch) -> Result<ArrayRef> {
    let SparkType::Struct(parts) = b.arg_type(0) else { return Err(SparkError::internal("A sketch is a struct.")) };
    let (item, k, nulls) = (&parts[2].data_type, values::<i32>(&b.args[1].array)?[0], b.nulls());
    let (mut entries, mut lengths) = (Vec::new(), vec![0; b.rows]);
    for row in (0..b.rows).filter(|&row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))) {
        let (counts, tracked) = read(b.args[0].array.as_struct(), b.args[0].index(row), item)?;
        check_room(k, tracked)?;
        let sure = counts.items.into_iter().filter(|&(_, count)| count > counts.doubt);
        let mut own = Vec::from_iter(sure.map(|(item, count)| (Some(item), count.saturating_add(counts.doubt))));
        own.extend((counts.nulls > 0).then_some((None, counts.nulls)));
        own.sort_by_key(|&(_, count)| Reverse(count));
        own.truncate(k as usize);
        lengths[row] = own.len();
        entries.extend(own);
    }
    let counts = Arc::new(Int64Array::from_iter_values(entries.iter().map(|&(_, count)| count as i64)));
    let items = item_array(Vec::from_iter(entries.iter().map(|(item, _)| item.as_deref())), item)?;
    let fields = entry_fields(item.clone());
    let entries = Arc::new(StructArray::try_new(struct_fields(&fields), vec![items, counts], None)?);
    list_array(&SparkType::Struct(fields), OffsetBuffer::from_lengths(lengths), entries, nulls)
}

fn item_array(items: Vec<Option<&[u8]>>, data_type: &SparkType) -> Result<ArrayRef> {
    let each = items.iter().copied();
    Ok(match data_type {
        SparkType::Boolean => Arc::new(BooleanArray::from_iter(each.map(|item| item.map(|item| item == [1])))),
        SparkType::String => Arc::new(StringViewArray::from_iter(each.map(|item| item.map(String::from_utf8_lossy)))),
        _ => {
            let zeros = vec![0; data_type.to_arrow().primitive_width().unwrap_or(0)];
            let bytes = Vec::from_iter(each.clone().flat_map(|item| item.unwrap_or(&zeros)).copied());
            let builder =
                ArrayData::builder(data_type.to_arrow()).len(items.len()).add_buffer(Buffer::from_slice_ref(bytes));
            make_array(builder.nulls(Some(each.map(|item| item.is_some()).collect())).build()?)
        }
    })
}

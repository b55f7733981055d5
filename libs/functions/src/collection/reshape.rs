//! Functions that move an array's elements, or add to them, without looking at their values.

use std::iter::repeat_n;

use arrow::array::{Array, ArrayRef};

use super::access::index_of_zero;
use super::lists::{Gathered, Lists, NULL, element_type, from, gather, is_valid, make_room};
use super::typing::{elements_of, take_array, take_array_and_value};
use crate::kernel::{Batch, Nulls, values};
use crate::table::param::{INT, Param};
use crate::table::{Call, Function, custom, internal};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("slice", 3..=3, |call| {
            take_array(call, &[INT, INT]).and_then(|(args, result)| call.apply(args, result))
        })
        .kernel(slice),
        custom("array_compact", 1..=1, |call| {
            let (args, data_type) = take_array(call, &[])?;
            call.apply(args, SparkType::array(element_type(&data_type)?.clone(), false))
        })
        .kernel(|b| {
            let lists = Lists::of(&b.args[0])?;
            let nulls = lists.elements().logical_nulls();
            gather(b, &[lists.elements()], |row, picks| {
                picks.extend(from(0, lists.span(row).filter(|&at| is_valid(&nulls, at))));
            })
        }),
        internal("reverse_array", |b| {
            let lists = Lists::of(&b.args[0])?;
            gather(b, &[lists.elements()], |row, picks| picks.extend(from(0, lists.span(row).rev())))
        }),
        custom("array_append", 2..=2, |call| resolve_insert(call, Some(-1))),
        custom("array_prepend", 2..=2, |call| resolve_insert(call, Some(1))),
        custom("array_insert", 3..=3, |call| resolve_insert(call, None)).kernel(insert).nulls(Nulls::Handles),
        custom("array_repeat", 2..=2, |call| {
            let [value, count] = call.take([Param::Any, Param::Exactly(SparkType::Int)])?;
            let (result, nullable) = (SparkType::array(value.data_type.clone(), value.nullable), count.nullable);
            Ok(call.apply([value, count], result)?.with_nullable(nullable))
        })
        .kernel(repeat)
        .nulls(Nulls::Handles),
        custom("flatten", 1..=1, |call| {
            let (inner @ SparkType::Array { .. }, null_arrays) = elements_of(call, 0)? else {
                return Err(call.unexpected_type(0, "ARRAY of ARRAY"));
            };
            let [arrays] = call.take([Param::Any])?;
            let nullable = arrays.nullable || null_arrays;
            Ok(call.apply([arrays], inner)?.with_nullable(nullable))
        })
        .kernel(flatten)
        .nulls(Nulls::Adds),
        custom("array_size", 1..=1, |call| {
            let (args, _) = take_array(call, &[])?;
            call.apply_kernel("size", args, SparkType::Int)
        }),
    ]
}

fn slice(b: &Batch) -> Result<ArrayRef> {
    let lists = Lists::of(&b.args[0])?;
    let (starts, lengths) = (values::<i32>(&b.args[1].array)?, values::<i32>(&b.args[2].array)?);
    let invalid = |parameter: &str, wanted: &str, value: i32| {
        let message = format!("The `{}` of `slice` must be {wanted}, but got {value}.", parameter.to_lowercase());
        SparkError::new(ErrorKind::Runtime, format!("INVALID_PARAMETER_VALUE.{parameter}"), message)
    };
    let gathered = Gathered::new(b.rows, b.nulls(), |row, picks| {
        let (span, start, length) = (lists.span(row), starts[b.args[1].index(row)], lengths[b.args[2].index(row)]);
        let first = match start {
            0 => return Err(invalid("START", "positive or negative", start)),
            _ if length < 0 => return Err(invalid("LENGTH", "0 or more", length)),
            1.. => start - 1,
            _ => start + span.len() as i32,
        };
        // Spark's sum of the two wraps around, which leaves nothing.
        if first >= 0 && first.checked_add(length).is_some() {
            picks.extend(from(0, span.skip(first as usize).take(length as usize)));
        }
        Ok(true)
    });
    gathered?.into_array(&[lists.elements()], b.result)
}

fn resolve_insert(call: &mut Call, fixed_position: Option<i32>) -> Result<Typed> {
    if fixed_position.is_none() && !matches!(call.types[0], SparkType::Array { .. }) {
        return Err(call.mismatch("ARRAY_FUNCTION_DIFF_TYPES", "the first argument must be an array"));
    }
    let mut args = take_array_and_value(call)?;
    match fixed_position {
        Some(position) => args.insert(1, position.into()),
        None if args[1].data_type.is_integral() && args[1].data_type != SparkType::Long => {
            args[1] = call.coerce(args[1].clone(), &SparkType::Int)?;
        }
        None => return Err(call.unexpected_type(1, "INT")),
    }
    let (result, nullable) = (SparkType::array(args[2].data_type.clone(), true), args[0].nullable || args[1].nullable);
    Ok(call.apply_kernel("array_insert", args, result)?.with_nullable(nullable))
}

/// A position beyond either end pads the array with nulls.
fn insert(b: &Batch) -> Result<ArrayRef> {
    let (lists, positions) = (Lists::of(&b.args[0])?, values::<i32>(&b.args[1].array)?);
    let gathered = Gathered::new(b.rows, None, |row, picks| {
        if b.args[..2].iter().any(|arg| arg.array.is_null(arg.index(row))) {
            return Ok(false);
        }
        let (span, position) = (lists.span(row), positions[b.args[1].index(row)]);
        let skipped = (position.unsigned_abs() as usize).checked_sub(1).ok_or_else(index_of_zero)?;
        make_room(picks.len(), skipped as i128 + 1, "FUNCTION")?;
        let (inside, padding) = (skipped.min(span.len()), skipped.saturating_sub(span.len()));
        let (cut, before, after) =
            if position > 0 { (span.start + inside, padding, 0) } else { (span.end - inside, 0, padding) };
        picks.extend(from(0, span.start..cut).chain(repeat_n(NULL, before)));
        picks.push((1, b.args[2].index(row)));
        picks.extend(repeat_n(NULL, after).chain(from(0, cut..span.end)));
        Ok(true)
    });
    gathered?.into_array(&[lists.elements(), &b.args[2].array], b.result)
}

fn repeat(b: &Batch) -> Result<ArrayRef> {
    let (value, count, counts) = (&b.args[0], &b.args[1], values::<i32>(&b.args[1].array)?);
    let gathered = Gathered::new(b.rows, None, |row, picks| {
        let has_count = count.array.is_valid(count.index(row));
        let times = if has_count { make_room(picks.len(), counts[count.index(row)].into(), "PARAMETER")? } else { 0 };
        picks.extend(repeat_n((0, value.index(row)), times));
        Ok(has_count)
    });
    gathered?.into_array(&[&value.array], b.result)
}

fn flatten(b: &Batch) -> Result<ArrayRef> {
    let outer = Lists::of(&b.args[0])?;
    let inner = Lists::new(outer.elements())?;
    let gathered = Gathered::new(b.rows, b.nulls(), |row, picks| {
        let is_whole = outer.span(row).all(|at| outer.elements().is_valid(at));
        picks.extend(from(0, outer.span(row).filter(|_| is_whole).flat_map(|at| inner.span(at))));
        Ok(is_whole)
    });
    gathered?.into_array(&[inner.elements()], b.result)
}

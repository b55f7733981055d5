//! Arrays as sets, and searches in them. A result keeps the order in which its elements first appear.

use arrow::array::{Array, ArrayRef, make_comparator};
use arrow::compute::SortOptions;
use datafusion::common::HashSet;
use itertools::Itertools;

use super::lists::{Lists, element_type, from, gather, identities, is_valid};
use super::typing::{take_array, take_array_and_value, tightest};
use crate::kernel::{Batch, Nulls};
use crate::operators::comparable;
use crate::table::param::Param;
use crate::table::{Call, Function, custom};
use crate::{Result, SparkType, Typed, normalize_key};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("array_distinct", 1..=1, |call| {
            let (mut args, data_type) = take_array(call, &[])?;
            call.require_orderable(&data_type)?;
            call.apply([normalize_key(args.remove(0))?], data_type)
        })
        .kernel(distinct),
        custom("array_union", 2..=2, |call| combine(call, |left, right| left || right)).kernel(union),
        custom("array_intersect", 2..=2, |call| combine(call, |left, right| left && right)).kernel(|b| sift(b, true)),
        custom("array_except", 2..=2, |call| combine(call, |left, _| left)).kernel(|b| sift(b, false)),
        custom("arrays_overlap", 2..=2, |call| {
            let (args, _, [left, right]) = take_two(call)?;
            let nullable = left || right || args.iter().any(|arg| arg.nullable);
            Ok(call.apply(args, SparkType::Boolean)?.with_nullable(nullable))
        })
        .kernel(overlap)
        .nulls(Nulls::Adds),
        custom("array_position", 2..=2, |call| search(call, |_| SparkType::Long)).kernel(|b| {
            let (lists, matches) = matcher(b)?;
            b.map_rows(|row| lists.span(row).position(|at| matches(at, row)).map_or(0, |index| index as i64 + 1))
        }),
        custom("array_remove", 2..=2, |call| search(call, SparkType::clone)).kernel(|b| {
            let (lists, matches) = matcher(b)?;
            gather(b, &[lists.elements()], |row, picks| {
                picks.extend(from(0, lists.span(row).filter(|&at| !matches(at, row))));
            })
        }),
    ]
}

/// Two arrays with one element type, that type, and whether each may hold nulls.
fn take_two(call: &mut Call) -> Result<(Vec<Typed>, SparkType, [bool; 2])> {
    use SparkType::Array;
    let common = match &call.types[..] {
        [Array { element: a, contains_null: left }, Array { element: b, contains_null: right }] => {
            tightest(call, a, b).map(|common| (common, [*left, *right]))
        }
        _ => None,
    };
    let (element, nulls) =
        common.ok_or_else(|| call.mismatch("BINARY_ARRAY_DIFF_TYPES", "the arrays must have one element type"))?;
    call.require_orderable(&element)?;
    let args = call.take([Param::Any, Param::Any])?.into_iter();
    let args = args.map(|arg| normalize_key(call.coerce(arg, &SparkType::array(element.clone(), true))?));
    Ok((args.try_collect()?, element, nulls))
}

fn combine(call: &mut Call, contains_null: fn(bool, bool) -> bool) -> Result<Typed> {
    let (args, element, [left, right]) = take_two(call)?;
    call.apply(args, SparkType::array(element, contains_null(left, right)))
}

fn search(call: &mut Call, result: fn(&SparkType) -> SparkType) -> Result<Typed> {
    let is_untyped =
        matches!(&call.types[..], [SparkType::Array { element, .. }, SparkType::Null] if **element == SparkType::Null);
    if call.spelling == "array_position" && (is_untyped || call.types[0] == SparkType::Null) {
        return Err(call.mismatch("NULL_TYPE", "Null typed values cannot be used as arguments of `array_position`"));
    }
    if call.spelling == "array_remove" && !matches!(call.types[0], SparkType::Array { .. }) {
        return Err(call.mismatch("ARRAY_FUNCTION_DIFF_TYPES", "the first argument must be an array"));
    }
    let args = take_array_and_value(call)?;
    call.require_orderable(element_type(&args[0].data_type)?)?;
    let result = result(&args[0].data_type);
    call.apply(args, result)
}

/// The first argument, and whether its element at a position equals the second argument in a row.
fn matcher(b: &Batch) -> Result<(Lists, impl Fn(usize, usize) -> bool)> {
    let (lists, needles) = (Lists::of(&b.args[0])?, &b.args[1]);
    let compare =
        make_comparator(&comparable(lists.elements())?, &comparable(&needles.array)?, SortOptions::default())?;
    Ok((lists, move |at, row| compare(at, needles.index(row)).is_eq()))
}

fn distinct(b: &Batch) -> Result<ArrayRef> {
    let lists = Lists::of(&b.args[0])?;
    let ([ids], mut seen) = (identities([lists.elements()])?, HashSet::new());
    gather(b, &[lists.elements()], |row, picks| {
        seen.clear();
        picks.extend(from(0, lists.span(row).filter(|&at| seen.insert(ids.row(at)))));
    })
}

fn union(b: &Batch) -> Result<ArrayRef> {
    let (left, right) = (Lists::of(&b.args[0])?, Lists::of(&b.args[1])?);
    let sources = [left.elements(), right.elements()];
    let (ids, mut seen) = (identities(sources)?, HashSet::new());
    gather(b, &sources, |row, picks| {
        seen.clear();
        let all = from(0, left.span(row)).chain(from(1, right.span(row)));
        picks.extend(all.filter(|&(source, at)| seen.insert(ids[source].row(at))));
    })
}

/// The distinct elements of the first array that are in the second, or those that are not.
fn sift(b: &Batch, keep_shared: bool) -> Result<ArrayRef> {
    let (left, right) = (Lists::of(&b.args[0])?, Lists::of(&b.args[1])?);
    let ([ids, right_ids], mut others) = (identities([left.elements(), right.elements()])?, HashSet::new());
    gather(b, &[left.elements()], |row, picks| {
        others.clear();
        others.extend(right.span(row).map(|at| right_ids.row(at)));
        let keep = |&at: &usize| if keep_shared { others.remove(&ids.row(at)) } else { others.insert(ids.row(at)) };
        picks.extend(from(0, left.span(row).filter(keep)));
    })
}

/// Unknown when nothing is shared, but a null on one side could match something on the other.
fn overlap(b: &Batch) -> Result<ArrayRef> {
    let (left, right) = (Lists::of(&b.args[0])?, Lists::of(&b.args[1])?);
    let ([ids, right_ids], mut others) = (identities([left.elements(), right.elements()])?, HashSet::new());
    let (left_nulls, right_nulls) = (left.elements().logical_nulls(), right.elements().logical_nulls());
    b.map_rows(|row| {
        let (mut mine, mut theirs) = (left.span(row), right.span(row));
        others.clear();
        others.extend(theirs.clone().filter(|&at| is_valid(&right_nulls, at)).map(|at| right_ids.row(at)));
        let shared = mine.clone().any(|at| others.contains(&ids.row(at)));
        let is_known = shared
            || mine.is_empty()
            || theirs.is_empty()
            || mine.all(|at| is_valid(&left_nulls, at)) && theirs.all(|at| is_valid(&right_nulls, at));
        is_known.then_some(shared)
    })
}

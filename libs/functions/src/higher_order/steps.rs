//! The kernels in which a call of the lambda depends on earlier ones. All the rows of a batch take each step together.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::Int32Type;
use itertools::Itertools;

use super::udf::Invocation;
use crate::casts::list_array;
use crate::collection::lists::{Lists, NULL, element_type, is_valid, pick_from};
use crate::{ErrorKind, Result, SparkError};

fn indices(positions: impl IntoIterator<Item = usize>) -> UInt32Array {
    positions.into_iter().map(|at| at as u32).collect_vec().into()
}

fn at(column: &ArrayRef, positions: impl IntoIterator<Item = usize>) -> Result<ArrayRef> {
    Ok(take(column, &indices(positions), None)?)
}

/// `exists`, which a true verdict decides, or `forall`, which a false one does.
pub(super) fn quantify(call: &Invocation, decisive: bool) -> Result<ArrayRef> {
    let (lists, nulls) = (Lists::new(&call.values[0])?, call.nulls(1));
    let mut answers = (0..call.rows).map(|row| is_valid(&nulls, row).then_some(!decisive)).collect_vec();
    let note = |answer: &mut Option<bool>, verdict: Option<bool>| {
        if *answer != Some(decisive) && verdict != Some(!decisive) {
            *answer = verdict;
        }
    };
    if let Ok(verdicts) = call.for_entries(&lists.offsets, &lists.columns) {
        let mut verdicts = verdicts.as_boolean().iter();
        for (answer, count) in answers.iter_mut().zip(lists.offsets.lengths()) {
            verdicts.by_ref().take(count).for_each(|verdict| note(answer, verdict));
        }
        return Ok(Arc::new(BooleanArray::from(answers)));
    }
    // Spark stops at the decisive element, so an error after it does not count.
    let mut open = (0..call.rows).collect_vec();
    for step in 0.. {
        open.retain(|&row| step < lists.span(row).len() && answers[row] != Some(decisive));
        if open.is_empty() {
            break;
        }
        let elements = at(lists.elements(), open.iter().map(|&row| lists.span(row).start + step))?;
        let verdicts = call.lambdas[0].call(&[elements], &indices(open.iter().copied()))?;
        open.iter().zip(verdicts.as_boolean()).for_each(|(&row, verdict)| note(&mut answers[row], verdict));
    }
    Ok(Arc::new(BooleanArray::from(answers)))
}

pub(super) fn aggregate(call: &Invocation) -> Result<ArrayRef> {
    let (lists, nulls) = (Lists::new(&call.values[0])?, call.nulls(1));
    let [merge, finish] = &call.lambdas[..] else { return Err(SparkError::internal("A lambda is missing.")) };
    // Longest first, so that the rows which are still open are always a prefix.
    let present = (0..call.rows).filter(|&row| is_valid(&nulls, row));
    let rows = present.sorted_by_key(|&row| std::cmp::Reverse(lists.span(row).len())).collect_vec();
    let owners = indices(rows.iter().copied());
    let mut states = take(&call.values[1], &owners, None)?;
    let (mut results, mut picks) = (Vec::new(), vec![NULL; call.rows]);
    for step in 0.. {
        let open = rows[..states.len()].partition_point(|&row| step < lists.span(row).len());
        let ended = states.len() - open;
        if ended > 0 || open == 0 {
            (0..ended).for_each(|index| picks[rows[open + index]] = (results.len(), index));
            results.push(finish.call(&[states.slice(open, ended)], &owners.slice(open, ended))?);
        }
        if open == 0 {
            break;
        }
        let elements = at(lists.elements(), rows[..open].iter().map(|&row| lists.span(row).start + step))?;
        states = merge.call(&[states.slice(0, open), elements], &owners.slice(0, open))?;
    }
    pick_from(&results.iter().collect_vec(), &picks)
}

/// Two sorted runs of one row that are being merged, and where the next element goes.
struct Merge {
    row: usize,
    left: Range<usize>,
    right: Range<usize>,
    next: usize,
}

/// A stable merge sort, in which each call of the comparator advances every merge by one element.
pub(super) fn sort(call: &Invocation) -> Result<ArrayRef> {
    let lists = Lists::new(&call.values[0])?;
    let mut order = (0..lists.elements().len()).collect_vec();
    let longest = lists.offsets.lengths().max().unwrap_or(0);
    for width in std::iter::successors(Some(1), |width| Some(width * 2)).take_while(|&width| width < longest) {
        let runs = order.clone();
        let merges_of = |row| {
            let span = lists.span(row);
            let starts = span.clone().step_by(2 * width).filter(move |start| start + width < span.end);
            starts.map(move |next| Merge {
                row,
                left: next..next + width,
                right: next + width..span.end.min(next + 2 * width),
                next,
            })
        };
        let mut merges = (0..call.rows).flat_map(merges_of).collect_vec();
        while !merges.is_empty() {
            let right = at(lists.elements(), merges.iter().map(|merge| runs[merge.right.start]))?;
            let left = at(lists.elements(), merges.iter().map(|merge| runs[merge.left.start]))?;
            let signs = call.lambdas[0].call(&[right, left], &indices(merges.iter().map(|merge| merge.row)))?;
            if signs.null_count() > 0 {
                let message = "The comparator has returned a NULL. It should return a positive integer for \
                               \"greater than\", 0 for \"equal\" and a negative integer for \"less than\".";
                return Err(SparkError::new(ErrorKind::Spark, "COMPARATOR_RETURNS_NULL", message));
            }
            for (merge, &sign) in merges.iter_mut().zip(signs.as_primitive::<Int32Type>().values()) {
                let least = if sign < 0 { merge.right.next() } else { merge.left.next() };
                let is_over = merge.left.is_empty() || merge.right.is_empty();
                let rest = merge.left.clone().chain(merge.right.clone()).take(if is_over { usize::MAX } else { 0 });
                for position in least.into_iter().chain(rest) {
                    order[merge.next] = runs[position];
                    merge.next += 1;
                }
            }
            merges.retain(|merge| !merge.left.is_empty() && !merge.right.is_empty());
        }
    }
    list_array(element_type(call.result)?, lists.offsets.clone(), at(lists.elements(), order)?, call.nulls(1))
}

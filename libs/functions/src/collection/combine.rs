//! `sort_array`, `shuffle`, `arrays_zip` and `array_join`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray, make_comparator};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::SortOptions;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr;
use itertools::Itertools;

use super::lists::{Gathered, Lists, NULL, element_type, from, gather, is_valid};
use super::typing::{array_type, take_array};
use crate::casts::list_array;
use crate::kernel::{Batch, values};
use crate::operators::{comparable, replace_nans};
use crate::random::permutation;
use crate::table::param::{CONDITION, Param, TEXT};
use crate::table::{Call, Function, VARIADIC, custom, internal};
use crate::types::arrow_form::struct_fields;
use crate::{Result, SparkError, SparkType, StructField, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("sort_array", 2..=2, resolve_sort).defaults([true.into()]).kernel(|b| {
            let ascending = b.args[1].array.as_boolean().value(0);
            sort(b, comparable, !ascending, ascending)
        }),
        internal("sort_nulls_last", |b| sort(b, comparable, false, false)),
        internal("sort_signed_zeros", |b| sort(b, replace_nans, false, true)),
        custom("shuffle", 1..=2, |call| {
            let seed = call.args.split_off(1).pop();
            let (mut args, data_type) = take_array(call, &[])?;
            args.push(permutation(call, call.delegate("array_size", args.clone())?, seed)?);
            call.apply(args, data_type)
        })
        .display(|call| call.prefix(call.names(..1)))
        .kernel(shuffle),
        custom("arrays_zip", 0..=VARIADIC, resolve_zip).kernel(zip),
        custom("array_join", 2..=3, |call| {
            let (mut args, data_type) = take_array(call, &[TEXT, TEXT])?;
            if element_type(&data_type)?.is_nested() {
                return Err(call.unexpected_type(0, "ARRAY<STRING>"));
            }
            args[0] = call.coerce(args[0].clone(), &SparkType::array(SparkType::String, true))?;
            call.apply(args, SparkType::String)
        })
        .kernel(join),
    ]
}

fn resolve_sort(call: &mut Call) -> Result<Typed> {
    let (args, data_type) = take_array(call, &[CONDITION])?;
    call.require_orderable(&data_type)?;
    match args[1].constant()? {
        None => Err(call.mismatch("NON_FOLDABLE_INPUT", "the input `ascendingOrder` should be a constant")),
        // Spark's generated code puts -0.0 before 0.0 here. Its interpreter does not, and never sees an aggregate's result.
        Some(ScalarValue::Boolean(Some(true))) if is_collected_floats(&args[0]) => {
            call.apply_kernel("sort_signed_zeros", args, data_type)
        }
        Some(_) => call.apply(args, data_type),
    }
}

fn is_collected_floats(array: &Typed) -> bool {
    matches!(&array.data_type, SparkType::Array { element, contains_null: false } if element.is_floating())
        && array.expr.exists(|node| Ok(matches!(node, Expr::AggregateFunction(_)))).unwrap_or(false)
}

/// The sort is stable, which shows in the order of zeros. Inside an element, a null is always the least.
fn sort(b: &Batch, key: fn(&ArrayRef) -> Result<ArrayRef>, descending: bool, nulls_first: bool) -> Result<ArrayRef> {
    let lists = Lists::of(&b.args[0])?;
    let keys = key(lists.elements())?;
    let compare = make_comparator(&keys, &keys, SortOptions { descending, nulls_first: !descending })?;
    let nulls = keys.logical_nulls();
    gather(b, &[lists.elements()], |row, picks| {
        let start = picks.len();
        picks.extend(from(0, lists.span(row).filter(|&at| is_valid(&nulls, at))));
        picks[start..].sort_by(|left, right| compare(left.1, right.1));
        let present = picks.len() - start;
        picks.extend(from(0, lists.span(row).filter(|&at| !is_valid(&nulls, at))));
        if nulls_first {
            picks[start..].rotate_left(present);
        }
    })
}

/// The second argument has the new order of each array.
fn shuffle(b: &Batch) -> Result<ArrayRef> {
    let lists = Lists::of(&b.args[0])?;
    let orders = Lists::of(&b.args[1])?;
    let places = values::<i32>(orders.elements())?;
    gather(b, &[lists.elements()], |row, picks| {
        let start = lists.span(row).start;
        picks.extend(from(0, orders.span(row).map(|at| start + places[at] as usize)));
    })
}

/// The fields take the names of the arguments.
fn resolve_zip(call: &mut Call) -> Result<Typed> {
    let params: Vec<_> = (0..call.types.len()).map(|index| array_type(call, index).map(Param::Is)).try_collect()?;
    let args = call.take_each(|index| &params[index])?;
    let field = |arg: &Typed| Ok(StructField::new(&arg.name, element_type(&arg.data_type)?.clone(), true));
    let fields = args.iter().map(field).collect::<Result<_>>()?;
    call.apply(args, SparkType::array(SparkType::Struct(fields), false))
}

/// The elements of each row's arrays side by side, the shorter ones padded with nulls.
pub(crate) fn side_by_side(
    lists: &[Lists],
    rows: usize,
    nulls: Option<NullBuffer>,
) -> Result<(OffsetBuffer<i32>, Vec<ArrayRef>)> {
    let longest = |row| lists.iter().map(|list| list.span(row).len()).max().filter(|_| is_valid(&nulls, row));
    let lengths = (0..rows).map(|row| longest(row).unwrap_or(0)).collect_vec();
    let pad = |list: &Lists| {
        let gathered = Gathered::new(rows, nulls.clone(), |row, picks| {
            picks.extend(from(0, list.span(row)).pad_using(lengths[row], |_| NULL));
            Ok(true)
        });
        gathered?.column(&[list.elements()])
    };
    let columns = lists.iter().map(pad).try_collect()?;
    Ok((OffsetBuffer::from_lengths(lengths), columns))
}

/// An array of structs, whose fields are `columns`.
pub(super) fn array_of_structs(b: &Batch, offsets: OffsetBuffer<i32>, columns: Vec<ArrayRef>) -> Result<ArrayRef> {
    let element @ SparkType::Struct(fields) = element_type(b.result)? else {
        return Err(SparkError::internal("An array of structs was expected."));
    };
    let count = columns.first().map_or(0, |column| column.len());
    let structs = StructArray::try_new_with_length(struct_fields(fields), columns, None, count)?;
    list_array(element, offsets, Arc::new(structs), b.nulls())
}

fn zip(b: &Batch) -> Result<ArrayRef> {
    let lists: Vec<_> = b.args.iter().map(Lists::of).try_collect()?;
    let (offsets, columns) = side_by_side(&lists, b.rows, b.nulls())?;
    array_of_structs(b, offsets, columns)
}

fn join(b: &Batch) -> Result<ArrayRef> {
    let lists = Lists::of(&b.args[0])?;
    let strings = lists.elements().as_string_view();
    let text = |position: usize, row| b.args.get(position).map(|arg| arg.array.as_string_view().value(arg.index(row)));
    b.map_rows(|row| {
        let parts = lists.span(row).filter_map(|at| strings.is_valid(at).then(|| strings.value(at)).or(text(2, row)));
        Itertools::intersperse(parts, text(1, row).unwrap_or_default()).collect::<String>()
    })
}

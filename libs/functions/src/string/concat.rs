//! `concat` and `concat_ws`.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use datafusion::logical_expr::{Case, Expr, lit};
use itertools::Itertools;

use crate::kernel::{Arg, Batch, Nulls, build_strings};
use crate::table::param::{INT, Param, STRING};
use crate::table::{Call, Function, VARIADIC, custom, internal};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("concat", 0..=VARIADIC, resolve_concat).kernel(concat),
        custom("elt", 2..=VARIADIC, elt),
        internal("elt_index", |b| {
            b.map(|(index, count): (i32, i32)| {
                b.or_fail((1..=count).contains(&index).then_some(index), || {
                    let message = format!("The index {index} is out of bounds. There are {count} elements.");
                    SparkError::new(ErrorKind::ArrayIndexOutOfBounds, "INVALID_ARRAY_INDEX", message)
                })
            })
        })
        .nulls(Nulls::Adds),
        custom("concat_ws", 1..=VARIADIC, resolve_concat_ws).kernel(concat_ws).nulls(Nulls::Handles),
    ]
}

fn resolve_concat(call: &mut Call) -> Result<Typed> {
    if call.types.iter().any(|given| matches!(given, SparkType::Array { .. })) {
        if call.types.contains(&SparkType::Null) {
            return Err(call.different_types(&call.types));
        }
        let (arrays, data_type) = call.take_unified()?;
        return call.apply_kernel("concat_arrays", arrays, data_type);
    }
    let on_bytes = !call.types.is_empty() && call.types.iter().all(|given| *given == SparkType::Binary);
    let args = call.take_each(|_| if on_bytes { &Param::Any } else { &STRING })?;
    call.apply(args, if on_bytes { SparkType::Binary } else { SparkType::String })
}

fn concat(b: &Batch) -> Result<ArrayRef> {
    if *b.result == SparkType::Binary {
        let parts = b.args.iter().map(|arg| (arg, arg.array.as_binary::<i32>())).collect_vec();
        return b.map_rows(|row| parts.iter().map(|(arg, bytes)| bytes.value(arg.index(row))).collect_vec().concat());
    }
    let parts = b.args.iter().map(|arg| (arg, arg.array.as_string_view())).collect_vec();
    let nulls = b.nulls();
    build_strings(b.rows, |row, text| {
        text.extend(parts.iter().map(|(arg, strings)| strings.value(arg.index(row))));
        Ok(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)))
    })
}

/// The argument that the first one numbers.
fn elt(call: &mut Call) -> Result<Typed> {
    let on_bytes = call.types[1..].iter().all(|given| *given == SparkType::Binary);
    let mut args = call.take_each(|index| {
        if index == 0 {
            &INT
        } else if on_bytes {
            &Param::Any
        } else {
            &STRING
        }
    })?;
    let index = call.apply_kernel("elt_index", [args.remove(0), (args.len() as i32).into()], SparkType::Int)?;
    let data_type = args[0].data_type.clone();
    let branches = (1_i32..).zip(args).map(|(number, arg)| (Box::new(lit(number)), Box::new(arg.expr))).collect();
    Ok(Typed::new(Expr::Case(Case::new(Some(Box::new(index.expr)), branches, None)), data_type, true))
}

fn resolve_concat_ws(call: &mut Call) -> Result<Typed> {
    let args = call.take_each(|_| &Param::Any)?;
    let args = args.into_iter().enumerate().map(|(index, arg)| match &arg.data_type {
        SparkType::Array { element, .. } if index > 0 && !element.is_nested() => {
            call.coerce(arg, &SparkType::array(SparkType::String, true))
        }
        _ => call.accept(index, arg, &STRING),
    });
    let args: Vec<Typed> = args.try_collect()?;
    let nullable = args[0].nullable;
    Ok(call.apply(args, SparkType::String)?.with_nullable(nullable))
}

/// Nulls are skipped, inside arrays too. Only a null separator gives null.
fn concat_ws(b: &Batch) -> Result<ArrayRef> {
    let separators = b.args[0].array.as_string_view();
    let parts = b.args[1..].iter().map(|arg| (arg, strings_of(arg))).collect_vec();
    build_strings(b.rows, |row, text| {
        let at = b.args[0].index(row);
        let pieces =
            parts.iter().filter(|(arg, _)| arg.array.is_valid(arg.index(row))).flat_map(|(arg, (strings, offsets))| {
                let index = arg.index(row);
                let span =
                    offsets.map_or(index..index + 1, |offsets| offsets[index] as usize..offsets[index + 1] as usize);
                span.filter(|&at| strings.is_valid(at)).map(|at| strings.value(at))
            });
        text.extend(Itertools::intersperse(pieces, separators.value(at)));
        Ok(separators.is_valid(at))
    })
}

/// The strings of an argument, and their offsets if they are in arrays.
fn strings_of<'a>(arg: &'a Arg) -> (&'a StringViewArray, Option<&'a [i32]>) {
    match arg.array.as_list_opt::<i32>() {
        Some(list) => (list.values().as_string_view(), Some(list.value_offsets())),
        None => (arg.array.as_string_view(), None),
    }
}

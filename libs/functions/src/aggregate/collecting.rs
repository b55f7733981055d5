//! The functions that collect their values, other than percentiles.

use datafusion::common::ScalarValue;
use itertools::Itertools;

use super::summary::Summary;
use super::{collect_into, complete_rows, misordered, only_where, pack, within_group};
use crate::operators::ordering_value;
use crate::table::param::{BOOLEAN, INT, Param, STRING};
use crate::table::{Call, Function, aggregate};
use crate::window::order_name;
use crate::{Result, SparkType, Typed, normalize_key};

const MOST_BEST: i64 = 100_000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        aggregate("collect_list", 1..=1, collect)
            .aliases(&["array_agg"])
            .display(|call| call.display.replacen("array_agg", "collect_list", 1)),
        aggregate("collect_set", 1..=1, |call| {
            if call.types[0].contains(&SparkType::is_map) {
                let detail = "The input of `collect_set` can't be \"MAP\" type data";
                return Err(call.mismatch("UNSUPPORTED_INPUT_TYPE", detail));
            }
            call.options.distinct = true;
            collect(call)
        }),
        aggregate("max_by", 2..=3, |call| best(call, true)),
        aggregate("min_by", 2..=3, |call| best(call, false)),
        aggregate("mode", 0..=2, mode),
        aggregate("listagg", 2..=2, join).defaults([Typed::null(SparkType::Null)]).aliases(&["string_agg"]),
    ]
}

/// Nulls are left out unless they are respected, and no values give an empty array.
fn collect(call: &mut Call) -> Result<Typed> {
    let [value] = call.take([Param::Any])?;
    let result = SparkType::array(value.data_type.clone(), call.options.respect_nulls);
    let (summary, input) = match call.options.respect_nulls {
        true => (Summary::Fields, pack(call, [value])?),
        false => (Summary::Values, value),
    };
    call.display += if call.options.respect_nulls { " RESPECT NULLS" } else { "" };
    // A correlated subquery with no rows has null for each aggregate.
    call.delegate("coalesce", [collect_into(call, summary, input, result)?, call.delegate("array", [])?])
}

fn best(call: &mut Call, largest: bool) -> Result<Typed> {
    let count = call.args.drain(2..).next();
    let count = count.map(|count| call.constant_within(&call.accept(2, count, &INT)?, "`k`", 1..=MOST_BEST));
    let count = count.transpose()?.map(|count| count as usize);
    let [value, key] = call.take([Param::Any, Param::Any])?;
    call.require_orderable(&key.data_type)?;
    let result =
        if count.is_some() { SparkType::array(value.data_type.clone(), true) } else { value.data_type.clone() };
    let pair = [value, normalize_key(key)?];
    collect_into(
        call,
        Summary::Best { largest, count },
        only_where(complete_rows(&pair[1..]), pack(call, pair)?)?,
        result,
    )
}

fn mode(call: &mut Call) -> Result<Typed> {
    let (value, largest, is_ordered) = if call.args.is_empty() {
        let (value, descending) = within_group(call, true)?;
        (value, descending, true)
    } else if !call.options.order.is_empty() {
        return Err(misordered(call, "WRONG_NUM_ORDERINGS", "takes either an argument or WITHIN GROUP"));
    } else {
        call.args.resize(2, false.into());
        let [value, is_ordered] = call.take([Param::Any, BOOLEAN])?;
        let is_ordered = call.present_constant(&is_ordered, "deterministic")? == true.into();
        call.display = match is_ordered {
            true => call.prefix_within("", &format!("{} DESC", value.name)),
            false => call.prefix(&value.name),
        };
        (value, false, is_ordered)
    };
    if is_ordered {
        call.require_orderable(&value.data_type)?;
    }
    let result = value.data_type.clone();
    collect_into(call, Summary::Mode { largest }, normalize_key(value)?, result)
}

fn join(call: &mut Call) -> Result<Typed> {
    let keys = std::mem::take(&mut call.options.order);
    if !keys.is_empty() {
        call.spelling = "listagg";
        call.display = call.prefix_within(call.names(..), &order_name(&keys));
    }
    if call.options.distinct && keys.iter().any(|(key, _)| key.expr != call.args[0].expr) {
        return Err(misordered(
            call,
            "MISMATCH_WITH_DISTINCT_INPUT",
            "is distinct, so it must be ordered by its value",
        ));
    }
    let text = |given: &SparkType| if *given == SparkType::Binary { Param::Any } else { STRING };
    let [value, separator] = call.take([text(&call.types[0]), text(&call.types[1])])?;
    let result = value.data_type.clone();
    if separator.data_type != result && call.types[1] != SparkType::Null {
        return Err(call.different_types(&call.types));
    }
    let separator = match call.require_constant(&separator, "delimiter")? {
        ScalarValue::Binary(bytes) => bytes.unwrap_or_default(),
        text => text.try_as_str().flatten().unwrap_or_default().into(),
    };
    let order = keys.iter().map(|(_, options)| (options.descending, options.nulls_first)).collect();
    keys.iter().try_for_each(|(key, _)| call.require_orderable(&key.data_type))?;
    let keys = keys.into_iter().map(|(key, options)| ordering_value(key, options));
    let fields: Vec<_> = [Ok(value)].into_iter().chain(keys).try_collect()?;
    let input = only_where(complete_rows(&fields[..1]), pack(call, fields)?)?;
    collect_into(call, Summary::Joined { separator, order, result: result.clone() }, input, result)
}

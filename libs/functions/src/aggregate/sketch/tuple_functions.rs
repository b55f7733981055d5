//! The `tuple_` functions, each for doubles and for integers.

use arrow::array::ArrayRef;
use datasketches::tuple::TupleANotB;

use super::keys::key_types;
use super::theta::{self, DEFAULT_BITS, INVALID_BITS, MOST_BITS};
use super::tuple::Tuple;
use super::tuple_form::{Compact, Mode, Number, from_theta, invalid, read, write};
use super::{Sketch, bits_within, failure, one_of};
use crate::aggregate::{complete_rows, only_where, pack};
use crate::kernel::Batch;
use crate::table::param::{BINARY, INT, Param, STRING};
use crate::table::{Call, Function, aggregate, custom, scalar};
use crate::{Result, SparkError, SparkType, Typed};

const SKETCH: Param = Param::Exactly(SparkType::Binary);
const MODE: Param = Param::Exactly(SparkType::String);

macro_rules! rows {
    ($n:ty, $kind:literal, $total:expr, $add_up:expr) => {{
        let (sized, moded) = (|| [DEFAULT_BITS.into(), "sum".into()], || ["sum".into()]);
        let union = |name| custom(name, 4..=4, resolve_union).defaults(sized());
        let pair = &["first", "second", "lgNomEntries", "mode"];
        let intersection = |name| custom(name, 3..=3, resolve_intersection).defaults(moded());
        let difference = |name, run| scalar(name, [SKETCH, SKETCH], SparkType::Binary, run);
        vec![
            aggregate(concat!("tuple_sketch_agg_", $kind), 4..=4, count::<$n>).defaults(sized()).keywords(&[
                "key",
                "summary",
                "lgNomEntries",
                "mode",
            ]),
            aggregate(concat!("tuple_union_agg_", $kind), 3..=3, unite_all::<$n>).defaults(sized()).keywords(&[
                "child",
                "lgNomEntries",
                "mode",
            ]),
            aggregate(concat!("tuple_intersection_agg_", $kind), 2..=2, intersect_all::<$n>).defaults(moded()),
            union(concat!("tuple_union_", $kind)).keywords(pair).kernel(unite::<$n, false>),
            union(concat!("tuple_union_theta_", $kind)).keywords(pair).kernel(unite::<$n, true>),
            intersection(concat!("tuple_intersection_", $kind)).kernel(intersect::<$n, false>),
            intersection(concat!("tuple_intersection_theta_", $kind)).kernel(intersect::<$n, true>),
            difference(concat!("tuple_difference_", $kind), subtract::<$n, false>),
            difference(concat!("tuple_difference_theta_", $kind), subtract::<$n, true>),
            scalar(concat!("tuple_sketch_estimate_", $kind), [SKETCH], SparkType::Double, |b| {
                b.map(|sketch: &[u8]| read::<$n>(sketch).map(|sketch| sketch.estimate()))
            }),
            scalar(concat!("tuple_sketch_theta_", $kind), [SKETCH], SparkType::Double, |b| {
                b.map(|sketch: &[u8]| read::<$n>(sketch).map(|sketch| sketch.theta()))
            }),
            custom(concat!("tuple_sketch_summary_", $kind), 2..=2, |call| {
                let args = call.take([SKETCH, MODE])?;
                constant_mode(call, &args[1])?;
                call.apply(args, $total)
            })
            .defaults(moded())
            .kernel(|b| b.map(|(sketch, mode): (&[u8], &str)| total::<$n, _>(sketch, mode, $add_up))),
        ]
    }};
}

pub(super) fn functions() -> Vec<Function> {
    let doubles = rows!(f64, "double", SparkType::Double, |a: f64, b| a + b);
    [doubles, rows!(i32, "integer", SparkType::Long, i64::wrapping_add)].concat()
}

fn parse_mode(name: &str) -> Result<Mode> {
    let known = Mode::NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let message = || format!("The mode '{name}' is not one of sum, min, max and alwaysone.");
    known.map(|&(_, mode)| mode).ok_or_else(|| failure("TUPLE_INVALID_SKETCH_MODE", message()))
}

fn constant_mode(call: &Call, mode: &Typed) -> Result<Mode> {
    let mode = call.present_constant(mode, "mode")?;
    parse_mode(mode.try_as_str().flatten().unwrap_or_default()).map_err(|error| refusal(call, error))
}

fn constant_bits(call: &Call, bits: &Typed) -> Result<u8> {
    let bits = call.present_constant(bits, "lgNomEntries")?.try_into()?;
    bits_within(bits, MOST_BITS, INVALID_BITS).map_err(|error| refusal(call, error))
}

fn refusal(call: &Call, error: SparkError) -> SparkError {
    call.mismatch("TYPE_CHECK_FAILURE_WITH_HINT", error.message.trim_end_matches('.'))
}

fn apply<N: Number>(call: &Call, tuple: Tuple, value: Typed) -> Result<Typed> {
    Sketch::Tuple(tuple, N::TYPE).apply_or_empty(call, value, SparkType::Binary)
}

fn count<N: Number>(call: &mut Call) -> Result<Typed> {
    let [key, number, bits, mode] = call.take([Param::Any, Param::Is(N::TYPE), INT, STRING])?;
    let key = match (one_of(call, 0, key.clone(), &key_types()), &key.data_type) {
        (Ok(key), _) => key,
        (_, SparkType::Array { element, .. })
            if element.is_numeric() || !call.context.ansi && **element == SparkType::String =>
        {
            call.coerce(key, &SparkType::array(SparkType::Int, true))?
        }
        (_, given) if given.is_numeric() => call.coerce(key, &SparkType::Double)?,
        _ => call.accept(0, key, &STRING)?,
    };
    let tuple = Tuple::Count { bits: constant_bits(call, &bits)?, mode: constant_mode(call, &mode)? };
    let pair = [key, number];
    apply::<N>(call, tuple, only_where(complete_rows(&pair), pack(call, pair)?)?)
}

fn unite_all<N: Number>(call: &mut Call) -> Result<Typed> {
    let [sketch, bits, mode] = call.take([BINARY, INT, STRING])?;
    apply::<N>(call, Tuple::Union { bits: constant_bits(call, &bits)?, mode: constant_mode(call, &mode)? }, sketch)
}

fn intersect_all<N: Number>(call: &mut Call) -> Result<Typed> {
    let [sketch, mode] = call.take([BINARY, STRING])?;
    apply::<N>(call, Tuple::Intersection { mode: constant_mode(call, &mode)? }, sketch)
}

fn resolve_union(call: &mut Call) -> Result<Typed> {
    let args = call.take([SKETCH, SKETCH, Param::Exactly(SparkType::Int), MODE])?;
    constant_bits(call, &args[2])?;
    constant_mode(call, &args[3])?;
    call.apply(args, SparkType::Binary)
}

fn resolve_intersection(call: &mut Call) -> Result<Typed> {
    let args = call.take([SKETCH, SKETCH, MODE])?;
    constant_mode(call, &args[2])?;
    call.apply(args, SparkType::Binary)
}

fn read_second<N: Number>(bytes: &[u8], is_theta: bool, mode: Mode) -> Result<Compact<N>> {
    if is_theta { from_theta(&theta::read(bytes)?, mode) } else { read(bytes) }
}

fn unite<N: Number, const THETA: bool>(b: &Batch) -> Result<ArrayRef> {
    b.map(|(left, right, bits, mode): (&[u8], &[u8], i32, &str)| {
        let mode = parse_mode(mode)?;
        Tuple::Union { bits: bits as u8, mode }.of::<N>().of_two(&read(left)?, &read_second(right, THETA, mode)?)
    })
}

fn intersect<N: Number, const THETA: bool>(b: &Batch) -> Result<ArrayRef> {
    b.map(|(left, right, mode): (&[u8], &[u8], &str)| {
        let mode = parse_mode(mode)?;
        Tuple::Intersection { mode }.of::<N>().of_two(&read(left)?, &read_second(right, THETA, mode)?)
    })
}

fn subtract<N: Number, const THETA: bool>(b: &Batch) -> Result<ArrayRef> {
    b.map(|(left, right): (&[u8], &[u8])| {
        let rest = TupleANotB::new().compute(&read::<N>(left)?, &read_second::<N>(right, THETA, Mode::Sum)?, true);
        rest.map(|rest| write(&rest)).map_err(invalid)
    })
}

/// All the summaries as one number of the wider type `T`.
fn total<N: Number, T>(sketch: &[u8], mode: &str, add: fn(T, T) -> T) -> Result<T>
where
    T: From<N> + From<u32> + PartialOrd,
{
    let sketch = read::<N>(sketch)?;
    let numbers = sketch.iter().map(|entry| T::from(entry.summary().value));
    let total = match parse_mode(mode)? {
        Mode::Sum => numbers.reduce(add),
        Mode::Min => numbers.reduce(|a, b| if b < a { b } else { a }),
        Mode::Max => numbers.reduce(|a, b| if b > a { b } else { a }),
        Mode::AlwaysOne => Some(T::from(numbers.count() as u32)),
    };
    Ok(total.unwrap_or(T::from(0_u32)))
}

//! The `kll_` functions, each for longs, floats and doubles.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{ArrowNativeType, ArrowNativeTypeOp};
use datasketches::common::{NonNanFloat, SearchCriteria};
use datasketches::kll::{KllSketch, SortedView};

use super::kll::{DEFAULT_K, Item, Kll, merge, read, write};
use super::{Sketch, failure, invalid_buffer, one_of};
use crate::casts::{format_floating, list_array};
use crate::kernel::{Batch, primitive_array, values};
use crate::table::param::{BINARY, Param};
use crate::table::{Call, Function, aggregate, custom, scalar};
use crate::{Result, SparkError, SparkType, Typed};

const LEAST_K: u16 = 8;

macro_rules! rows {
    ($item:ty, $kind:literal, $takes:expr, $class:literal, $show:expr) => {
        vec![
            aggregate(concat!("kll_sketch_agg_", $kind), 1..=2, |call| count::<$item>(call, &$takes)),
            aggregate(concat!("kll_merge_agg_", $kind), 1..=2, merge_all::<$item>),
            scalar(concat!("kll_sketch_merge_", $kind), [BINARY, BINARY], SparkType::Binary, merge_two::<$item>),
            scalar(concat!("kll_sketch_get_n_", $kind), [BINARY], SparkType::Long, |b| {
                b.map(|sketch: &[u8]| read::<$item>(sketch).map(|sketch| sketch.total_weight() as i64))
            }),
            scalar(concat!("kll_sketch_to_string_", $kind), [BINARY], SparkType::String, |b| {
                b.map(|bytes: &[u8]| read::<$item>(bytes).map(|sketch| describe(&sketch, bytes, $class, $show)))
            }),
            custom(concat!("kll_sketch_get_quantile_", $kind), 2..=2, |call| {
                resolve_query(call, "rank", SparkType::Double, <$item>::TYPE)
            })
            .kernel(|b| query(b, quantile::<$item>)),
            custom(concat!("kll_sketch_get_rank_", $kind), 2..=2, |call| {
                resolve_query(call, "quantile", <$item>::TYPE, SparkType::Double)
            })
            .kernel(|b| query(b, rank::<$item>)),
        ]
    };
}

pub(super) fn functions() -> Vec<Function> {
    use SparkType::*;
    [
        rows!(i64, "bigint", [Byte, Int, Long, Short], "Longs", |n| n.map_or("NaN".into(), |n| n.to_string())),
        rows!(NonNanFloat<f32>, "float", [Float], "Floats", |n| format_floating(n.map_or(f64::NAN, f64::from), &Float)),
        rows!(NonNanFloat<f64>, "double", [Float, Double], "Doubles", |n| format_floating(
            n.unwrap_or(f64::NAN),
            &Double
        )),
    ]
    .concat()
}

fn take_k(call: &mut Call) -> Result<Option<u16>> {
    let Some(k) = call.args.split_off(1).pop() else { return Ok(None) };
    let k: i32 = call.present_constant(&call.accept(1, k, &Param::Exactly(SparkType::Int))?, "k")?.try_into()?;
    let detail = format!("The k must be between {LEAST_K} and {}, but is {k}", u16::MAX);
    let within = u16::try_from(k).ok().filter(|&k| k >= LEAST_K);
    within.map(Some).ok_or_else(|| call.mismatch("TYPE_CHECK_FAILURE_WITH_HINT", detail))
}

fn count<T: Item>(call: &mut Call, takes: &[SparkType]) -> Result<Typed> {
    let value = call.coerce(one_of(call, 0, call.args[0].clone(), takes)?, &T::TYPE)?;
    let k = take_k(call)?.unwrap_or(DEFAULT_K);
    Sketch::Kll(Kll::Count { k }, T::TYPE).apply_or_empty(call, value, SparkType::Binary)
}

fn merge_all<T: Item>(call: &mut Call) -> Result<Typed> {
    let sketch = one_of(call, 0, call.args[0].clone(), &[SparkType::Binary])?;
    Sketch::Kll(Kll::Merge { k: take_k(call)? }, T::TYPE).apply_or_empty(call, sketch, SparkType::Binary)
}

fn merge_two<T: Item>(b: &Batch) -> Result<ArrayRef> {
    b.map(|(left, right): (&[u8], &[u8])| {
        let mut both = read::<T>(left)?;
        merge(&mut both, &read(right)?).map(|()| write(&both))
    })
}

/// The second argument is one constant or an array of them, and the result is alike.
fn resolve_query(call: &mut Call, parameter: &str, asked: SparkType, result: SparkType) -> Result<Typed> {
    let [sketch, points] = call.take([BINARY, Param::Any])?;
    // Elements are cast only if none is null or can become so.
    let converts = |element: &SparkType| match call.context.ansi {
        true => element.is_numeric() || *element == SparkType::Null,
        false => element.is_integral() || element.is_numeric() && asked.is_floating() || *element == SparkType::Null,
    };
    let (points, result) = match &points.data_type {
        SparkType::Array { element, contains_null } if **element == asked || !contains_null && converts(element) => {
            (call.coerce(points, &SparkType::array(asked, true))?, SparkType::array(result, false))
        }
        _ => (call.accept(1, points, &Param::Is(asked))?, result),
    };
    call.require_constant(&points, parameter)?;
    call.apply([sketch, points], result)
}

fn query<T: Item, Asked: ArrowNativeType, Answer: ArrowNativeType>(
    b: &Batch,
    ask: fn(&SortedView<T>, Asked) -> Result<Answer>,
) -> Result<ArrayRef> {
    let points = b.args[1].array.as_list_opt::<i32>().map_or(b.args[1].array.slice(0, 1), |lists| lists.value(0));
    let numbers = values::<Asked>(&points)?;
    let point = |at| if points.is_null(at) { Asked::default() } else { numbers[at] };
    let (sketches, nulls) = (b.args[0].array.as_binary::<i32>(), b.nulls());
    let mut answers = Vec::with_capacity(b.rows * points.len());
    for row in 0..b.rows {
        if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            let view = read::<T>(sketches.value(b.args[0].index(row)))?.sorted_view();
            (0..points.len()).try_for_each(|at| ask(&view, point(at)).map(|answer| answers.push(answer)))?;
        }
        answers.resize((row + 1) * points.len(), Answer::default());
    }
    let SparkType::Array { element, .. } = b.result else { return primitive_array(answers, nulls, b.result) };
    let offsets = OffsetBuffer::from_lengths(std::iter::repeat_n(points.len(), b.rows));
    list_array(element, offsets, primitive_array(answers, None, element)?, nulls)
}

fn quantile<T: Item>(view: &SortedView<T>, rank: f64) -> Result<T::Number> {
    let out_of_range = |_| failure("KLL_SKETCH_INVALID_QUANTILE_RANGE", "The rank must be between 0.0 and 1.0.");
    let found = view.quantile(rank, SearchCriteria::Inclusive).map_err(out_of_range)?.ok_or_else(no_answer)?.number();
    if !found.is_zero() {
        return Ok(found);
    }
    // The library takes the two zeros as equal, where Java puts -0.0 first.
    let zero = T::Number::ZERO;
    let below: u64 = view.iter().filter(|(item, _)| item.number().is_lt(zero)).map(|(_, weight)| weight).sum();
    Ok(if (rank * view.total_weight() as f64).ceil().max(1.0) <= below as f64 { zero.neg_wrapping() } else { zero })
}

fn rank<T: Item>(view: &SortedView<T>, number: T::Number) -> Result<f64> {
    T::of(number).and_then(|item| view.rank(&item, SearchCriteria::Inclusive)).ok_or_else(no_answer)
}

fn no_answer() -> SparkError {
    SparkError { message: "An empty KLL sketch has no quantiles, and NaN has no rank.".into(), ..invalid_buffer("KLL") }
}

/// The summary that Java's library prints. `bytes` are the sketch's, which hold what this one does not tell.
fn describe<T: Item>(
    sketch: &KllSketch<T>,
    bytes: &[u8],
    class: &str,
    show: fn(Option<T::Number>) -> String,
) -> String {
    let levels = if sketch.total_weight() > 1 { bytes.get(18).copied().unwrap_or(1) } else { 1 };
    let level = |depth| ((f64::from(sketch.k()) * (2.0_f64 / 3.0).powi(depth)).round() as usize).max(LEAST_K.into());
    let capacity: usize = (0..levels.into()).map(level).sum();
    let lines = [
        ("K", sketch.k().to_string()),
        ("Dynamic min K", sketch.min_k().to_string()),
        ("M", LEAST_K.to_string()),
        ("N", sketch.total_weight().to_string()),
        ("Epsilon", format!("{:.3}%", 100.0 * sketch.normalized_rank_error())),
        ("Epsilon PMF", format!("{:.3}%", 100.0 * sketch.normalized_pmf_error())),
        ("Empty", sketch.is_empty().to_string()),
        ("Estimation Mode", sketch.is_estimation_mode().to_string()),
        ("Levels", levels.to_string()),
        ("Level 0 Sorted", bytes.get(3).is_some_and(|flags| flags & 2 != 0).to_string()),
        ("Capacity Items", capacity.to_string()),
        ("Retained Items", sketch.num_retained().to_string()),
        ("Free Space", capacity.saturating_sub(sketch.num_retained()).to_string()),
        ("ReadOnly", false.to_string()),
        ("Updatable Storage Bytes", (24 + 4 * usize::from(levels) + (capacity + 2) * size_of::<T>()).to_string()),
        ("Compact Storage Bytes", bytes.len().to_string()),
        ("Min Item", show(sketch.min_item().map(|item| item.number()))),
        ("Max Item", show(sketch.max_item().map(|item| item.number()))),
    ];
    let lines = lines.map(|(name, value)| format!("   {name:<23}: {value}\n")).concat();
    format!("\n### KllKll{class}Sketch Summary:\n{lines}### End sketch summary\n")
}

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Date32Array, DurationMicrosecondArray, Float32Array, Float64Array, Int64Array};
use arrow::array::{IntervalYearMonthArray, ListArray, StringViewArray, TimestampMicrosecondArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field};
use ferro_functions::{CastMode, Context, SparkType};
use rand::Rng;

use crate::support::*;

const ROWS: usize = 2000;

fn assert_survives(via: &SparkType, values: ArrayRef, context: &Context) {
    let data_type = SparkType::from_arrow(values.data_type()).unwrap();
    let there_and_back = cast(cast(column("a", data_type.clone()), via, context), &data_type, context);
    assert_eq!(&evaluate(&there_and_back, std::slice::from_ref(&values)).unwrap(), &values, "{data_type} via {via}");
}

#[test]
fn a_value_survives_a_trip_through_a_string() {
    let mut rng = rng();
    let bits: Vec<i64> = (0..ROWS).map(|_| rng.random()).chain([i64::MIN, i64::MAX, 0]).collect();
    let (longs, ints) = (|| bits.iter().copied(), || bits.iter().map(|&value| (value >> 32) as i32));
    let columns: [ArrayRef; 8] = [
        Arc::new(Int64Array::from_iter_values(longs())),
        Arc::new(Float64Array::from_iter_values(longs().map(|v| f64::from_bits(v as u64)).filter(|v| !v.is_nan()))),
        Arc::new(Float32Array::from_iter_values(ints().map(|v| f32::from_bits(v as u32)).filter(|v| !v.is_nan()))),
        Arc::new(Date32Array::from_iter_values(ints())),
        Arc::new(TimestampMicrosecondArray::from_iter_values(longs())),
        Arc::new(TimestampMicrosecondArray::from_iter_values(longs()).with_timezone("UTC")),
        Arc::new(DurationMicrosecondArray::from_iter_values(longs())),
        Arc::new(IntervalYearMonthArray::from_iter_values(ints())),
    ];
    for values in columns {
        assert_survives(&SparkType::String, values, &ANSI);
    }
    for scale in [0, 1, 10, 37, 38] {
        let values = decimals((0..ROWS).map(|_| Some(unscaled(&mut rng, 38))), &decimal(38, scale));
        assert_survives(&SparkType::String, values, &ANSI);
    }
}

#[test]
fn fifteen_digits_survive_a_trip_through_a_double() {
    let mut rng = rng();
    for scale in [0, 2, 15, 30] {
        let values = decimals((0..ROWS).map(|_| Some(unscaled(&mut rng, 15))), &decimal(38, scale));
        assert_survives(&SparkType::Double, values, &ANSI);
    }
}

#[test]
fn a_date_survives_a_trip_through_a_timestamp_in_a_zone_that_skips_midnights() {
    let context = Context { time_zone: "America/Sao_Paulo".parse().unwrap(), ..ANSI };
    assert_survives(&SparkType::Timestamp, Arc::new(Date32Array::from_iter_values(0..20_000)), &context);
}

#[test]
fn ansi_mode_raises_exactly_where_try_mode_gives_null() {
    let mut rng = rng();
    let pieces =
        ["1", "20", "2024", "-", "+", ".", "e", ":", " ", "T", "Z", "é", "'", "0x", "p", "99999999999999999999"];
    let targets = [SparkType::Int, SparkType::Double, decimal(10, 2), SparkType::Date, SparkType::Timestamp];
    let mut parsed = 0;
    for _ in 0..1000 {
        let text: String = (0..rng.random_range(0..7)).map(|_| pieces[rng.random_range(0..pieces.len())]).collect();
        let input = [Arc::new(StringViewArray::from(vec![text.as_str()])) as ArrayRef];
        for to in targets.iter().chain([&SparkType::DAY_TO_SECOND]) {
            let run = |mode| evaluate(&ferro_functions::cast(column("a", SparkType::String), to, mode, &ANSI)?, &input);
            let lenient = Some(run(CastMode::Try).unwrap()).filter(|value| value.is_valid(0));
            parsed += usize::from(lenient.is_some());
            assert_eq!(run(CastMode::Ansi).ok(), lenient, "'{text}' as {to}");
        }
    }
    assert!(parsed > 100, "only {parsed} strings were well formed");
}

#[test]
fn elements_under_a_null_or_outside_a_slice_are_not_cast() {
    let field = Arc::new(Field::new_list_field(DataType::Utf8View, true));
    let elements = Arc::new(StringViewArray::from(vec!["sliced off", "hidden", "7"]));
    let nulls = NullBuffer::from(vec![true, false, true]);
    let lists = ListArray::new(field, OffsetBuffer::from_lengths([1, 1, 1]), elements, Some(nulls)).slice(1, 2);
    let numbers =
        cast(column("a", SparkType::array(SparkType::String, true)), &SparkType::array(SparkType::Int, true), &ANSI);
    let shown = ferro_functions::to_pretty_string(numbers, &ANSI).unwrap();
    assert_eq!(texts(&evaluate(&shown, &[Arc::new(lists)]).unwrap()), ["NULL", "[7]"]);
}

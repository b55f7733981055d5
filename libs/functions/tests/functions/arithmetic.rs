use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, Int64Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{Decimal128Type, Int32Type, Int64Type, i256};
use ferro_functions::SparkType;
use rand::Rng;

use crate::support::*;

fn ten_to(exponent: i8) -> i256 {
    i256::from_i128(10).wrapping_pow(exponent as u32)
}

/// The exact result as a fraction, rounded half up in 256 bits. `None` if it does not fit.
fn reference(operator: &str, (x, s1): (i128, i8), (y, s2): (i128, i8), result: &SparkType) -> Option<i128> {
    let (precision, scale) = result.decimal_digits().unwrap();
    let (x, y, shared) = (i256::from_i128(x), i256::from_i128(y), s1.max(s2));
    let aligned = (x * ten_to(shared - s1), y * ten_to(shared - s2));
    let (numerator, denominator) = match operator {
        "+" => (aligned.0 + aligned.1, ten_to(shared - scale)),
        "-" => (aligned.0 - aligned.1, ten_to(shared - scale)),
        "*" => (x * y, ten_to(s1 + s2 - scale)),
        "%" => (aligned.0.checked_rem(aligned.1)?, ten_to(shared - scale)),
        _ => (x.checked_mul(ten_to(scale + s2 - s1))?, y),
    };
    let (top, bottom) = (numerator.wrapping_abs(), denominator.wrapping_abs());
    let magnitude = (top + bottom / i256::from_i128(2)).checked_div(bottom)?;
    (magnitude < ten_to(precision as i8)).then(|| (magnitude * numerator.signum() * denominator.signum()).as_i128())
}

#[test]
fn every_decimal_path_gives_the_exact_result() {
    let mut rng = rng();
    for round in 0..1500 {
        // Batches of small values take the branch-free path, and one large value forces the careful one.
        let value_digits = if round % 2 == 0 { 18 } else { 38 };
        let [(left, xs), (right, ys)] = [(); 2].map(|()| {
            let precision = rng.random_range(1..=38);
            let values: Vec<_> = (0..12).map(|_| unscaled(&mut rng, precision.min(value_digits))).collect();
            (decimal(precision, rng.random_range(0..=precision as i8)), values)
        });
        let columns = [decimals(xs.iter().copied().map(Some), &left), decimals(ys.iter().copied().map(Some), &right)];
        let (s1, s2) = (left.decimal_digits().unwrap().1, right.decimal_digits().unwrap().1);
        for operator in ["+", "-", "*", "/", "%"] {
            let result = call(operator, [column("a", left.clone()), column("b", right.clone())], &LEGACY);
            let actual = evaluate(&result, &columns).unwrap();
            let expected = xs.iter().zip(&ys).map(|(&x, &y)| reference(operator, (x, s1), (y, s2), &result.data_type));
            let actual: Vec<_> = actual.as_primitive::<Decimal128Type>().iter().collect();
            assert_eq!(actual, expected.collect::<Vec<_>>(), "{left} {xs:?} {operator} {right} {ys:?}");
        }
    }
}

#[test]
fn each_mode_treats_an_integer_overflow_in_its_own_way() {
    let mut rng = rng();
    type Checked = fn(i64, i64) -> (i64, bool);
    let operators: [(_, _, Checked); 3] = [
        ("+", "try_add", i64::overflowing_add),
        ("-", "try_subtract", i64::overflowing_sub),
        ("*", "try_multiply", i64::overflowing_mul),
    ];
    for _ in 0..300 {
        let (x, y) = (unscaled(&mut rng, 21) as i64, unscaled(&mut rng, 21) as i64);
        let columns = [x, y].map(|value| Arc::new(Int64Array::from(vec![value])) as ArrayRef);
        let run = |name, context| {
            let result = call(name, [column("a", SparkType::Long), column("b", SparkType::Long)], context);
            let values = evaluate(&result, &columns).map_err(|error| error.condition)?;
            Ok(values.as_primitive::<Int64Type>().iter().next().unwrap())
        };
        for (operator, try_name, checked) in operators {
            let (wrapped, overflows) = checked(x, y);
            let strict = if overflows { Err("ARITHMETIC_OVERFLOW".to_owned()) } else { Ok(Some(wrapped)) };
            assert_eq!(run(operator, &ANSI), strict);
            assert_eq!(run(operator, &LEGACY), Ok(Some(wrapped)));
            assert_eq!(run(try_name, &ANSI), Ok((!overflows).then_some(wrapped)));
        }
    }
}

#[test]
fn what_lies_under_a_null_raises_no_error() {
    let hidden = |value| Int32Array::new(vec![value, 6].into(), Some(NullBuffer::from(vec![false, true])));
    let columns = [Arc::new(hidden(i32::MAX)) as ArrayRef, Arc::new(hidden(0))];
    let (a, b) = (column("a", SparkType::Int), column("b", SparkType::Int));
    for (operator, right, expected) in [("*", a.clone(), 36), ("+", 1.into(), 7), ("%", b, 0)] {
        let result = evaluate(&call(operator, [a.clone(), right], &ANSI), &columns).unwrap();
        assert_eq!(*result.as_primitive::<Int32Type>(), Int32Array::from(vec![None, Some(expected)]));
    }
}

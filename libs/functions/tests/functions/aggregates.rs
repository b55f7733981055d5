use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Float64Array};
use arrow::datatypes::{Decimal128Type, Float64Type};
use datafusion::logical_expr::{EmitTo, Expr, GroupsAccumulator, col};
use datafusion::physical_expr::aggregate::AggregateExprBuilder;
use ferro_functions::SparkType;
use rand::Rng;
use rand::rngs::StdRng;

use crate::support::*;

const GROUPS: usize = 5;

fn accumulator(name: &str, values: &ArrayRef) -> Box<dyn GroupsAccumulator> {
    let data_type = SparkType::from_arrow(values.data_type()).unwrap();
    let Expr::AggregateFunction(function) = call(name, [column("a", data_type)], &ANSI).expr else { unreachable!() };
    let batch = batch(std::slice::from_ref(values));
    let builder = AggregateExprBuilder::new(function.func, vec![physical(&col("a"), &batch)]);
    builder.schema(batch.schema()).alias(name).build().unwrap().create_groups_accumulator().unwrap()
}

/// Aggregates rows as a cluster would: each chunk is aggregated or only converted, and the states are merged.
/// Row `i` is in group `i % GROUPS`.
fn in_two_phases(name: &str, values: &ArrayRef, filter: Option<&BooleanArray>, rng: &mut StdRng) -> ArrayRef {
    let chunk = 2 * GROUPS;
    let groups: Vec<usize> = (0..chunk).map(|row| row % GROUPS).collect();
    let mut last = accumulator(name, values);
    for start in (0..values.len()).step_by(chunk) {
        let (input, filter) = ([values.slice(start, chunk)], filter.map(|filter| filter.slice(start, chunk)));
        let mut partial = accumulator(name, values);
        if rng.random() {
            last.merge_batch(&partial.convert_to_state(&input, filter.as_ref()).unwrap(), &groups, GROUPS).unwrap();
        } else {
            partial.update_batch(&input, &groups, filter.as_ref(), GROUPS).unwrap();
            last.merge_batch(&partial.state(EmitTo::All).unwrap(), &groups[..GROUPS], GROUPS).unwrap();
        }
    }
    let (first, rest) = (last.evaluate(EmitTo::First(2)).unwrap(), last.evaluate(EmitTo::All).unwrap());
    arrow::compute::concat(&[&first, &rest]).unwrap()
}

#[test]
fn a_sum_does_not_depend_on_how_its_rows_are_split() {
    let mut rng = rng();
    for round in 0..200 {
        let (present, passing) = ([1.0, 0.9, 0.1][round % 3], [1.0, 0.5][round % 2]);
        let rows: Vec<_> = (0..40).map(|_| rng.random_bool(present).then(|| unscaled(&mut rng, 15))).collect();
        let filter: BooleanArray = (0..40).map(|_| rng.random_bool(passing).then_some(true)).collect();
        let counted = |group| (group..40).step_by(GROUPS).filter(|&row| filter.value(row)).filter_map(|row| rows[row]);
        let expected: Vec<_> = (0..GROUPS).map(|group| counted(group).reduce(|a, b| a + b)).collect();
        for name in ["sum", "try_sum"] {
            let totals = in_two_phases(name, &decimals(rows.clone(), &decimal(15, 2)), Some(&filter), &mut rng);
            assert_eq!(totals.as_primitive::<Decimal128Type>().iter().collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn a_group_that_is_given_no_rows_has_no_sum() {
    let values = decimals([Some(3), Some(4)], &decimal(15, 2));
    let mut sum = accumulator("sum", &values);
    sum.update_batch(&[values], &[0, 2], None, 3).unwrap();
    let totals = sum.evaluate(EmitTo::All).unwrap();
    assert_eq!(totals.as_primitive::<Decimal128Type>().iter().collect::<Vec<_>>(), [Some(3), None, Some(4)]);
}

#[test]
fn an_overflow_in_one_part_of_a_try_sum_makes_only_its_group_null() {
    let huge = 10_i128.pow(38) - 1;
    let rows = (0..20).map(|row| {
        Some(if row % GROUPS != 1 {
            1
        } else if row < 10 {
            huge
        } else {
            -huge
        })
    });
    let values = decimals(rows, &decimal(38, 0));
    let mut rng = rng();
    for _ in 0..8 {
        let totals = in_two_phases("try_sum", &values, None, &mut rng);
        let totals: Vec<_> = totals.as_primitive::<Decimal128Type>().iter().collect();
        assert_eq!(totals, [Some(4), None, Some(4), Some(4), Some(4)]);
    }
}

#[test]
fn a_variance_stays_accurate_far_from_zero() {
    let mut rng = rng();
    let offsets: Vec<f64> = (0..200).map(|_| rng.random_range(0..100).into()).collect();
    let values: ArrayRef = Arc::new(Float64Array::from_iter_values(offsets.iter().map(|offset| 1e9 + offset)));
    let variances = in_two_phases("var_pop", &values, None, &mut rng);
    for (group, actual) in variances.as_primitive::<Float64Type>().values().iter().enumerate() {
        let members = || offsets.iter().skip(group).step_by(GROUPS);
        let mean = members().sum::<f64>() / 40.0;
        let expected = members().map(|offset| (offset - mean).powi(2)).sum::<f64>() / 40.0;
        assert!((actual - expected).abs() < 1e-4, "{actual} is not {expected}");
    }
}

//! What holds for every row of the table.

use std::collections::BTreeMap;

use arrow::array::{ArrayRef, new_null_array};
use arrow::compute::concat;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::DataFusionError;
use datafusion::logical_expr::Expr;
use ferro_functions::*;
use itertools::Itertools;

use crate::support::{ANSI, LEGACY, call, column, decimal, evaluate};

/// A constant of each kind of type, with awkward values among them.
fn samples() -> Vec<Typed> {
    let parsed = |text, data_type| parse_literal(text, &data_type, &ANSI).unwrap();
    vec![
        literal(ScalarValue::Null, SparkType::Null),
        true.into(),
        parsed("-128", SparkType::Byte),
        2.into(),
        i64::MIN.into(),
        parsed("NaN", SparkType::Double),
        parsed("-99999999999999999999999999999999999.999", decimal(38, 3)),
        "year".into(),
        parsed("é", SparkType::Binary),
        parsed("5881580-07-11", SparkType::Date),
        parsed("294247-01-10 04:00:54", SparkType::Timestamp),
        parsed("1-2", SparkType::YEAR_TO_MONTH),
        parsed("-106751991 04:00:54", SparkType::DAY_TO_SECOND),
        call("array", [1.into(), 2.into()], &ANSI),
        call("map", ["year".into(), 2.into()], &ANSI),
        call("struct", [1.into()], &ANSI),
        call("make_interval", [1.into()], &ANSI),
        call("parse_json", [r#"{"a": [1]}"#.into()], &ANSI),
    ]
}

/// Every pair of samples, and triples of the few that functions of three arguments take.
fn argument_lists() -> Vec<Vec<Typed>> {
    let few = [true.into(), 2.into(), "year".into()];
    let lists =
        |samples: &[Typed], count| vec![samples.to_vec(); count].into_iter().multi_cartesian_product().collect_vec();
    let moment = parse_literal("2024-02-29", &SparkType::Timestamp, &ANSI).unwrap();
    let months = parse_literal("1-2", &SparkType::YEAR_TO_MONTH, &ANSI).unwrap();
    let special = vec![vec![2.into(); 4], vec![2.into(); 6], vec!["12".into(), "99".into()], vec![months, moment]];
    [special, nested_arguments(), vec![vec![]], lists(&samples(), 1), lists(&samples(), 2), lists(&few, 3)].concat()
}

fn nested_arguments() -> Vec<Vec<Typed>> {
    let array = |element: Typed| call("array", [element], &ANSI);
    let (numbers, map) = (array(2.into()), call("map", ["year".into(), 2.into()], &ANSI));
    let vector = array(literal(1.5_f32.into(), SparkType::Float));
    let no_shapes = literal(ScalarValue::Binary(Some(vec![1, 7, 0, 0, 0, 0, 0, 0, 0])), SparkType::Binary);
    let shape = call("st_geomfromwkb", [no_shapes], &ANSI);
    vec![
        vec![vector.clone()],
        vec![vector.clone(), vector],
        vec![shape.clone()],
        vec![shape, 0.into()],
        vec!["<a>1</a>".into(), "a".into()],
        vec!["year".into(), "UTF8_BINARY".into()],
        vec!["12".into()],
        vec![array(numbers.clone())],
        vec![array(call("struct", [1.into(), 2.into()], &ANSI))],
        vec![array("year".into()), "year".into()],
        vec![numbers.clone(), 2.into(), 2.into()],
        vec![numbers.clone(), numbers, 2.into()],
        vec![map.clone(), map, 2.into()],
    ]
}

/// Calls of the functions that none of the lists above suit.
fn sketch_calls() -> Vec<(&'static str, Vec<Typed>)> {
    let half = || literal(0.5.into(), SparkType::Double);
    let vector = || vec![call("array", [literal(0.5_f32.into(), SparkType::Float)], &ANSI)];
    let frequent = call("approx_top_k_accumulate", [2.into()], &ANSI).data_type;
    vec![
        ("approx_top_k_combine", vec![column("a", frequent.clone())]),
        ("approx_top_k_estimate", vec![column("a", frequent)]),
        ("count_min_sketch", vec![2.into(), half(), half(), 2.into()]),
        ("vector_avg", vector()),
        ("vector_sum", vector()),
    ]
}

fn assert_functions_round_trip(expr: &Expr) {
    let visit = |node: &Expr| {
        match node {
            Expr::ScalarFunction(f) => assert_eq!(decode_udf(f.name(), &encode_udf(&f.func)?)?, f.func),
            Expr::AggregateFunction(f) => assert_eq!(decode_udaf(f.func.name(), &encode_udaf(&f.func)?)?, f.func),
            _ => {}
        }
        Ok(TreeNodeRecursion::Continue)
    };
    expr.apply(visit).unwrap();
}

/// A column of the constant's value, and a null.
fn as_column(constant: &Typed) -> ArrayRef {
    let value = constant.constant().unwrap().unwrap().to_array().unwrap();
    concat(&[&value, &new_null_array(value.data_type(), 1)]).unwrap()
}

/// Checks that arguments give the same answer as constants as they do in columns, with no internal error.
fn assert_columns_match_constants(function: &Function, args: &[Typed], result: &Typed, context: &Context) {
    let condition = |error: SparkError| {
        assert_ne!(error.condition, "INTERNAL_ERROR", "{}: {error}", result.name);
        error.condition
    };
    let expected = result.constant().map(Option::unwrap).map_err(condition);
    let arrays = args.iter().map(as_column).collect_vec();
    for as_columns in (0..args.len()).powerset().skip(1) {
        let mixed =
            args.iter().zip('a'..).enumerate().map(|(position, (arg, name))| match as_columns.contains(&position) {
                true => column(&name.to_string(), arg.data_type.clone()).named(&arg.name),
                false => arg.clone(),
            });
        // Some parameters must be constants, and a literal can narrow a decimal's type.
        let mixed = function.call(mixed.collect(), CallOptions::default(), context);
        let Some(mixed) = mixed.ok().filter(|mixed| mixed.data_type == result.data_type) else { continue };
        let first_rows = arrays.iter().map(|array| array.slice(0, 1)).collect_vec();
        let actual = evaluate(&mixed, &first_rows).map(|array| ScalarValue::try_from_array(&array, 0).unwrap());
        assert_eq!(actual.map_err(condition), expected, "{} with columns at {as_columns:?}", result.name);
        if let Ok(with_nulls) = evaluate(&mixed, &arrays).map_err(condition) {
            assert!(mixed.nullable || with_nulls.logical_null_count() == 0, "{} gave a null", result.name);
        }
    }
}

#[test]
fn every_function_can_be_called_shipped_and_evaluated() {
    let lists = argument_lists();
    let mut calls: BTreeMap<_, _> = names().map(|name| (name, 0)).collect();
    for (name, count) in &mut calls {
        let function = lookup(name).unwrap();
        for (args, context) in lists.iter().zip([ANSI, ANSI, LEGACY].iter().cycle()) {
            let Ok(result) = function.call(args.clone(), CallOptions::default(), context) else { continue };
            *count += 1;
            assert_functions_round_trip(&result.expr);
            if function.kind() == FunctionKind::Scalar && !result.expr.is_volatile() {
                assert_columns_match_constants(function, args, &result, context);
            }
        }
    }
    // Percentiles take a share, and some an order.
    let half = || literal(0.5.into(), SparkType::Double);
    let ordered = CallOptions { order: vec![(2.into(), Default::default())], ..CallOptions::default() };
    for (name, count) in calls.iter_mut().filter(|(name, _)| name.contains("percentile")) {
        for (args, options) in [(vec![2.into(), half()], CallOptions::default()), (vec![half()], ordered.clone())] {
            let Ok(result) = lookup(name).unwrap().call(args, options, &ANSI) else { continue };
            *count += 1;
            assert_functions_round_trip(&result.expr);
        }
    }
    for (name, args) in sketch_calls() {
        assert_functions_round_trip(&lookup(name).unwrap().call(args, CallOptions::default(), &ANSI).unwrap().expr);
        calls.remove(name);
    }
    calls.retain(|_, count| *count == 0);
    assert!(calls.is_empty(), "no arguments suit {calls:?}");
}

#[test]
fn datafusions_own_functions_can_be_shipped() {
    assert_functions_round_trip(&datafusion::functions::core::expr_fn::coalesce(vec![]));
    assert_eq!(decode_udf("coalesce", b"garbage").unwrap_err().condition, "INTERNAL_ERROR");
}

#[test]
fn a_missing_function_is_told_from_a_misspelt_one() {
    assert!(lookup("UPPER").is_some());
    assert!(lookup("java_method").is_none() && is_spark_function("JAVA_METHOD"));
    assert!(lookup("like_pattern").is_none() && !is_spark_function("like_pattern"));
}

#[test]
fn an_error_keeps_its_condition_through_datafusion() {
    let original = SparkError::unsupported("teleporting");
    let in_arrow = arrow::error::ArrowError::from(DataFusionError::from(original.clone()).context("in a task"));
    assert_eq!(SparkError::from(DataFusionError::Shared(DataFusionError::from(in_arrow).into())), original);
}

#[test]
fn the_random_comparison_with_spark_draws_from_every_function() {
    let forms =
        include_str!("../../../../tests/conformance/fuzz/forms.txt").lines().filter(|line| !line.starts_with('#'));
    let forms = forms.filter_map(|line| Some(line.split_once(": ")?.1)).join(" ");
    // A hole is named after a type, as some functions are.
    let forms = forms.split(['{', '}']).step_by(2).join(" ").replace("[0]", " [] ").replace('·', " ");
    let words = forms.split([' ', '(', ')', '«', '»', ',']).collect_vec();
    // SQL cannot call a function that only DataFrames have.
    let missing = names()
        .filter(|name| *name != "<product>")
        .filter(|name| !name.split(' ').all(|word| words.contains(&word)))
        .collect_vec();
    assert!(missing.is_empty(), "forms.txt has no form for {missing:?}");
}

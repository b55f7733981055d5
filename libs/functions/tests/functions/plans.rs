//! The shapes that pushdown, pruning and shared aggregates depend on.

use std::collections::HashSet;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::utils::find_aggregate_exprs;
use datafusion::logical_expr::{col, lit};
use ferro_functions::{SparkType, Typed, literal};

use crate::support::*;

#[test]
fn a_constant_takes_the_type_of_the_column_it_is_compared_with() {
    let cents = |value| lit(ScalarValue::Decimal128(Some(value), 15, 2));
    let price = || column("a", decimal(15, 2));
    let five_cents = literal(ScalarValue::Decimal128(Some(50), 3, 3), decimal(3, 3));
    let cases = [
        (call("<", [price(), 24.into()], &ANSI), col("a").lt(cents(2400))),
        (call("<=", [five_cents, price()], &ANSI), cents(5).lt_eq(col("a"))),
        (call("=", [column("a", SparkType::Short), 7_i64.into()], &ANSI), col("a").eq(lit(7_i16))),
        (call("=", [column("a", SparkType::Int), "7".into()], &ANSI), col("a").eq(lit(7))),
        (call("=", [column("a", SparkType::Double), 7.into()], &ANSI), col("a").eq(lit(7.0))),
        (
            call(">", [column("a", SparkType::Date), "1970-01-03".into()], &ANSI),
            col("a").gt(lit(ScalarValue::Date32(Some(2)))),
        ),
        (call("in", [price(), 1.into(), 2.into()], &ANSI), col("a").in_list(vec![cents(100), cents(200)], false)),
    ];
    for (actual, expected) in cases {
        assert_eq!(actual.expr, expected);
    }
}

#[test]
fn like_with_a_constant_pattern_is_native() {
    let like = call("like", [column("a", SparkType::String), "50!%%".into(), "!".into()], &ANSI);
    assert_eq!(like.expr, col("a").like(Typed::from(r"50\%%").expr));
}

#[test]
fn an_average_shares_its_sum_and_its_count() {
    let calls = ["sum", "avg", "count"].map(|name| call(name, [column("a", decimal(15, 2))], &ANSI).expr);
    assert_eq!(find_aggregate_exprs(&calls).into_iter().collect::<HashSet<_>>().len(), 2);
}

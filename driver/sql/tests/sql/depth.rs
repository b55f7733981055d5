//! Long and deep input, on the small stack of a test's thread.

use datafusion::logical_expr::LogicalPlan;
use ferro_sql::proto::expression::Alias;
use ferro_sql::proto::relation::RelType;
use ferro_sql::proto::{Relation, WithColumns};
use itertools::Itertools;

use crate::messages::{relation, select, text};
use crate::{query, rows, session};

fn height(plan: &LogicalPlan) -> usize {
    std::iter::successors(Some(plan), |plan| plan.inputs().first().copied()).count()
}

fn with_columns(count: i64, column: impl Fn(i64) -> (String, String)) -> Relation {
    (0..count).fold(select(None, vec![text("1 AS x".into()), text("2 AS y".into())]), |input, n| {
        let (name, value) = column(n);
        let aliases = vec![Alias { expr: Some(Box::new(text(value))), name: vec![name], metadata: None }];
        relation(Some(n), RelType::WithColumns(Box::new(WithColumns { input: Some(Box::new(input)), aliases })))
    })
}

#[tokio::test]
async fn independent_columns_added_one_by_one_share_a_projection() {
    let query = rows(session().resolve(&with_columns(500, |n| (format!("c{n}"), format!("x + {n}")))).await.unwrap());
    assert_eq!((query.columns.len(), height(&query.plan)), (502, 3));
}

#[tokio::test]
async fn a_column_replaced_again_and_again_keeps_the_plan_narrow() {
    let query = rows(session().resolve(&with_columns(500, |_| ("x".into(), "x + 1".into()))).await.unwrap());
    let mut nodes = std::iter::successors(Some(&query.plan), |plan| plan.inputs().first().copied());
    assert!(nodes.all(|node| node.schema().fields().len() <= 2));
}

#[tokio::test]
async fn a_thousand_columns_resolve() {
    let (inner, outer) =
        ((0..1_000).map(|n| format!("id + {n} c{n}")).join(","), (0..1_000).map(|n| format!("max(c{n})")).join(","));
    let query = query(&format!("SELECT {outer} FROM (SELECT {inner} FROM range(1))")).await.unwrap();
    assert_eq!(query.columns[999].name, "max(c999)");
}

#[tokio::test]
async fn long_chains_of_or_and_of_union_stay_shallow() {
    let condition = (0..5_000).map(|n| format!("id = {n}")).join(" OR ");
    assert_eq!(query(&format!("SELECT id FROM range(1) WHERE {condition}")).await.unwrap().columns.len(), 1);
    let union = query(&(0..500).map(|n| format!("SELECT {n}")).join(" UNION ALL ")).await.unwrap();
    assert_eq!((union.plan.inputs().len(), height(&union.plan)), (500, 3));
}

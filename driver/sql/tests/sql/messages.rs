//! Connect messages that the stock client would not send, and builders for other tests.

use ferro_sql::proto::expression::literal::LiteralType;
use ferro_sql::proto::expression::{ExprType, ExpressionString, Literal};
use ferro_sql::proto::relation::RelType;
use ferro_sql::proto::subquery_expression::SubqueryType;
use ferro_sql::proto::{self, Expression, Relation};

use crate::session;

pub fn relation(plan_id: Option<i64>, kind: RelType) -> Relation {
    Relation { common: Some(proto::RelationCommon { plan_id, ..Default::default() }), rel_type: Some(kind) }
}

pub fn expression(kind: ExprType) -> Expression {
    Expression { common: None, expr_type: Some(kind) }
}

pub fn literal(value: LiteralType) -> Expression {
    expression(ExprType::Literal(Literal { literal_type: Some(value), data_type: None }))
}

pub fn text(sql: String) -> Expression {
    expression(ExprType::ExpressionString(ExpressionString { expression: sql }))
}

pub fn select(plan_id: Option<i64>, expressions: Vec<Expression>) -> Relation {
    relation(plan_id, RelType::Project(Box::new(proto::Project { input: None, expressions })))
}

#[tokio::test]
async fn malformed_messages_are_invalid_plans() {
    let own_subquery =
        proto::SubqueryExpression { plan_id: 1, subquery_type: SubqueryType::Scalar.into(), ..Default::default() };
    let looping = select(Some(1), vec![expression(ExprType::SubqueryExpression(own_subquery))]);
    let never_sent = proto::ChunkedCachedLocalRelation { data_hashes: vec!["00".into()], schema_hash: None };
    for message in [
        Relation::default(),
        select(None, vec![Expression::default()]),
        select(None, vec![literal(LiteralType::Byte(300))]),
        relation(None, RelType::Join(Box::default())),
        relation(
            None,
            RelType::LocalRelation(proto::LocalRelation { data: Some(vec![1, 0, 0, 0, 9].into()), schema: None }),
        ),
        relation(None, RelType::ChunkedCachedLocalRelation(never_sent)),
        relation(
            None,
            RelType::WithRelations(Box::new(proto::WithRelations {
                root: Some(Box::new(looping.clone())),
                references: vec![looping],
            })),
        ),
    ] {
        assert_eq!(session().resolve(&message).await.unwrap_err().condition, "CONNECT_INVALID_PLAN", "{message:?}");
    }
}

//! Tests of the front end that run no plan. `tests/conformance` compares answers with Spark's.

#![cfg(test)]

mod depth;
mod messages;
mod recorded;
mod session;
mod text;
mod types;

use ferro_conf::Conf;
use ferro_functions::{Result, SparkError};
use ferro_sql::{Output, Query, Session};

fn session() -> Session {
    Session::new(Conf::from_pairs([("spark.sql.session.timeZone", "UTC")]).unwrap())
}

fn rows(output: Output) -> Query {
    let Output::Rows(query) = output else { panic!("not rows: {output:?}") };
    query
}

async fn query(sql: &str) -> Result<Query> {
    session().run_text(sql).await.map(rows)
}

async fn error(sql: &str) -> SparkError {
    query(sql).await.expect_err(sql)
}

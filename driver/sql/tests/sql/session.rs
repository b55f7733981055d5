//! A session's state.

use ferro_conf::Conf;
use ferro_sql::{Output, Session};

use crate::session;

#[tokio::test]
async fn a_setting_that_would_change_answers_stops_queries_until_it_is_reset() {
    let session = session();
    session.run_text("SET spark.sql.legacy.interval.enabled = true").await.unwrap();
    let message = session.run_text("SELECT 1").await.unwrap_err().message;
    assert_eq!(message, "Ferro does not support the setting spark.sql.legacy.interval.enabled=true yet.");
    session.run_text("RESET").await.unwrap();
    assert_eq!(session.run_text("SELECT 1").await.unwrap().columns().len(), 1);
}

#[test]
fn the_time_zone_always_has_a_value() {
    let session = Session::new(Conf::default());
    session.unset_conf("spark.sql.session.timeZone");
    assert!(session.conf().effective("spark.sql.session.timeZone").is_some());
}

#[tokio::test]
async fn explain_resolves_its_query() {
    assert!(matches!(session().run_text("EXPLAIN EXTENDED SELECT 1;").await, Ok(Output::Explain { .. })));
    assert_eq!(session().run_text("EXPLAIN SELECT * FROM t").await.unwrap_err().condition, "TABLE_OR_VIEW_NOT_FOUND");
}

#[tokio::test]
async fn sessions_do_not_share_views() {
    let (first, second) = (session(), session());
    first.run_text("CREATE TEMP VIEW v AS SELECT 1 a").await.unwrap();
    assert_eq!(first.run_text("TABLE V").await.unwrap().columns()[0].name, "a");
    assert_eq!(second.run_text("TABLE v").await.unwrap_err().condition, "TABLE_OR_VIEW_NOT_FOUND");
}

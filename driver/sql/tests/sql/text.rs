//! Reading SQL text, and the messages for mistakes in it.

use datafusion::logical_expr::LogicalPlan;
use ferro_sql::split_statements;
use itertools::Itertools;
use rand::prelude::*;

use crate::{error, query};

fn random_text(random: &mut StdRng) -> String {
    let alphabet = ['a', 'u', '0', ' ', '\'', '"', '`', '\\', ';', '-', '/', '*', '\n', '%', 'é', '😀'];
    (0..random.random_range(1..12)).map(|_| alphabet.choose(random).unwrap()).collect()
}

fn as_literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

#[tokio::test]
async fn any_text_survives_quoting_as_a_string_and_as_a_name() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..500 {
        let text = random_text(&mut random);
        let query = query(&format!("SELECT {} AS `{}`", as_literal(&text), text.replace('`', "``"))).await.unwrap();
        let LogicalPlan::Projection(projection) = &query.plan else { panic!("{}", query.plan) };
        assert_eq!(projection.expr[0].clone().unalias().as_literal().unwrap().try_as_str(), Some(Some(&*text)));
        assert_eq!(query.columns[0].name, text);
    }
}

#[test]
fn scripts_split_only_at_semicolons_outside_strings_and_comments() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..500 {
        let statements =
            (0..3).map(|_| format!("SELECT /* ; */ {}", as_literal(&random_text(&mut random)))).collect_vec();
        let separator = [";", " ;;\n", "; -- it's; over\n", "/* ' */;"].choose(&mut random).unwrap();
        assert_eq!(split_statements(&(statements.join(separator) + separator)), statements);
    }
}

#[test]
fn an_unclosed_string_stays_in_the_last_statement() {
    assert_eq!(split_statements("SELECT 1; SELECT 'a; SELECT 2"), ["SELECT 1", "SELECT 'a; SELECT 2"]);
}

#[tokio::test]
async fn a_syntax_error_says_where_it_is() {
    for (sql, place) in [
        ("SELEC 1", "'SELEC' (line 1, pos 0)"),
        ("SELECT 'é',\n  1 a b", "'b' (line 2, pos 6)"),
        ("SELECT * FROM (\nSELECT 1 + ) t", "')' (line 2, pos 11)"),
        ("SELECT (1", "end of input (line 1, pos 9)"),
        ("SELECT 'open", "''' (line 1, pos 7)"),
    ] {
        assert_eq!(error(sql).await.to_string(), format!("[PARSE_SYNTAX_ERROR] Syntax error at or near {place}."));
    }
}

#[tokio::test]
async fn an_unknown_column_suggests_the_nearest_names_first() {
    let message = error("SELECT nmae FROM VALUES (1, 2, 3) t(identifier, name, age_in_years)").await.message;
    assert!(message.contains("`nmae` cannot be resolved. Did you mean one of the following? [`name`, "), "{message}");
}

#[tokio::test]
async fn what_is_missing_is_refused_by_name() {
    for (sql, feature) in [
        ("CREATE INDEX i ON t (a)", "the statement CREATE INDEX"),
        ("DESCRIBE EXTENDED t AS JSON", "DESCRIBE ... AS JSON"),
        ("SELECT CAST(1 AS STRING COLLATE UNICODE)", "the collation UNICODE"),
    ] {
        assert_eq!(error(sql).await.message, format!("Ferro does not support {feature} yet."));
    }
}

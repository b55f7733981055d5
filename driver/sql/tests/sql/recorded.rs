//! The statements of `tests/conformance`, as a corpus.

use std::path::Path;

use ferro_sql::Output;
use rand::prelude::*;

use crate::session;

fn statements() -> Vec<String> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance/cases");
    let read = |name: &str| std::fs::read_to_string(cases.join(name).with_extension("jsonl")).unwrap();
    let sql = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["sql"].as_str().unwrap().to_owned();
    ["syntax", "queries", "joins", "subqueries"].map(read).concat().lines().map(sql).collect()
}

/// Either a plan whose fields have the types that its columns claim, or an error that is the user's.
async fn assert_sound(sql: &str) -> bool {
    match session().run_text(sql).await {
        Ok(Output::Rows(query)) => {
            let planned: Vec<_> = query.plan.schema().fields().iter().map(|field| field.data_type().clone()).collect();
            let claimed: Vec<_> = query.columns.iter().map(|column| column.data_type.to_arrow()).collect();
            assert_eq!(planned, claimed, "{sql}");
            true
        }
        Ok(other) => panic!("{sql} gave {other:?}"),
        Err(error) => {
            assert_ne!(error.condition, "INTERNAL_ERROR", "{sql}: {error}");
            false
        }
    }
}

#[tokio::test]
async fn plans_have_the_types_that_their_columns_claim() {
    for sql in statements() {
        assert_sound(&sql).await;
    }
}

#[tokio::test]
async fn garbled_statements_resolve_soundly_or_fail_cleanly() {
    let corpus = statements();
    let pieces = |sql: &String| sql.split_inclusive([' ', '(', '\'', '.']).map(str::to_owned).collect::<Vec<_>>();
    let vocabulary: Vec<_> =
        corpus.iter().flat_map(pieces).chain(["é", "\\", "`", "/*", "\n"].map(str::to_owned)).collect();
    let mut random = StdRng::seed_from_u64(1);
    let mut resolved = 0;
    for _ in 0..5_000 {
        let mut words = pieces(corpus.choose(&mut random).unwrap());
        let (at, word) = (random.random_range(0..words.len()), vocabulary.choose(&mut random).unwrap().clone());
        match random.random_range(0..4) {
            0 => words.truncate(at),
            1 => words.insert(at, word),
            2 => words[at] = word,
            _ => words[at].clear(),
        }
        resolved += usize::from(assert_sound(&words.concat()).await);
    }
    assert!(resolved > 100, "only {resolved} got as far as a plan");
}

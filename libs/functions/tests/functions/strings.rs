use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, StringViewArray};
use ferro_functions::{ErrorKind, SparkType, lookup};
use rand::Rng;

use crate::support::*;

#[test]
fn substring_counts_characters_from_either_end() {
    let mut rng = rng();
    let alphabet = ['a', 'b', 'c', ' ', 'é', '日', '😀'];
    let rows: Vec<(String, i32, i32)> = (0..3000)
        .map(|_| {
            let letters = rng.random_range(3..=alphabet.len());
            let text = (0..rng.random_range(0..40)).map(|_| alphabet[rng.random_range(0..letters)]).collect();
            (text, rng.random_range(-45..45), rng.random_range(-2..45))
        })
        .collect();
    let columns: [ArrayRef; 3] = [
        Arc::new(StringViewArray::from_iter_values(rows.iter().map(|row| &row.0))),
        Arc::new(Int32Array::from_iter_values(rows.iter().map(|row| row.1))),
        Arc::new(Int32Array::from_iter_values(rows.iter().map(|row| row.2))),
    ];
    let args = [column("a", SparkType::String), column("b", SparkType::Int), column("c", SparkType::Int)];
    let actual = evaluate(&call("substring", args, &ANSI), &columns).unwrap();
    for ((text, start, count), actual) in rows.iter().zip(texts(&actual)) {
        let first = if *start < 0 { text.chars().count() as i32 + start + 1 } else { *start.max(&1) };
        let expected: String =
            (1..).zip(text.chars()).filter(|(at, _)| (first..first + count).contains(at)).map(|(_, c)| c).collect();
        assert_eq!(actual, expected, "substring('{text}', {start}, {count})");
    }
}

#[test]
fn a_long_part_of_a_string_is_not_copied() {
    let input = StringViewArray::from(vec!["   a string that does not fit in its view   "]);
    let trimmed = evaluate(&call("trim", [column("a", SparkType::String)], &ANSI), &[Arc::new(input.clone())]).unwrap();
    assert_eq!(trimmed.as_string_view().value(0).as_ptr(), input.value(0)[3..].as_ptr());
}

#[test]
fn a_regex_whose_java_meaning_cannot_be_kept_is_refused() {
    for pattern in [r"\p{InGreek}", r"\N{WHITE SMILING FACE}", "(?<=a+)b", &"(".repeat(1000)] {
        let error = call("rlike", ["ab".into(), pattern.into()], &ANSI).constant().unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported, "{pattern}");
    }
}

#[test]
fn a_regex_that_would_backtrack_for_ever_fails() {
    let text = "a".repeat(60) + "cb";
    let error = call("rlike", [text.as_str().into(), "^(a|aa)+b".into()], &ANSI).constant().unwrap_err();
    assert!(error.message.contains("backtracks too much"), "{error}");
}

#[test]
fn any_pattern_gives_an_answer_or_the_users_error() {
    let mut rng = rng();
    let functions = [
        ("regexp_count", "é(?<=!>)[^-&]{1,2}*+|.$\\QEpkxu0diU"),
        ("format_string", "%%%sdfegxc1$0.,(-+#<é"),
        ("date_format", "yMdHhSaXxZzVOG'[]é "),
        ("format_number", "#0,.;%'é-"),
        ("to_char", "990,.$SMIPRé"),
    ];
    for (name, alphabet) in functions {
        let alphabet: Vec<char> = alphabet.chars().collect();
        let mut answers = 0;
        for _ in 0..1000 {
            let pattern: String =
                (0..rng.random_range(0..8)).map(|_| alphabet[rng.random_range(0..alphabet.len())]).collect();
            let subject = if name == "date_format" { "2024-02-29".into() } else { (-12).into() };
            let mut args = vec![subject, pattern.as_str().into()];
            args.rotate_left(usize::from(name == "format_string"));
            match lookup(name).unwrap().call(args, Default::default(), &ANSI).and_then(|value| value.constant()) {
                Ok(_) => answers += 1,
                Err(error) => assert_ne!(error.condition, "INTERNAL_ERROR", "{name} with {pattern}"),
            }
        }
        assert!(answers > 20, "{name} answered {answers} times");
    }
}

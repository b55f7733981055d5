//! How names are compared, split and quoted.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use ferro_functions::{Result, SparkError};
use itertools::Itertools;

/// Whether two names are the same but for case.
pub fn same(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right)
        || (!left.is_ascii() && !right.is_ascii() && left.to_lowercase() == right.to_lowercase())
}

/// A name as error messages spell it: `` `t`.`a` ``.
pub fn quoted<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> String {
    parts.into_iter().map(|part| format!("`{}`", part.as_ref().replace('`', "``"))).join(".")
}

/// Splits the argument of `col(...)` at its dots. Unlike in SQL, any character but a dot may go unquoted.
pub fn split(name: &str) -> Result<Vec<String>> {
    let invalid = || {
        let message = format!("Syntax error in the attribute name: {name}. Check that backticks appear in pairs.");
        SparkError::analysis("INVALID_ATTRIBUTE_NAME_SYNTAX", message)
    };
    let mut parts = Vec::new();
    let mut rest = name;
    loop {
        let (part, after) = match rest.strip_prefix('`') {
            Some(inside) => unquote(inside).ok_or_else(invalid)?,
            None => {
                let (part, after) = rest.split_at(rest.find(['.', '`']).unwrap_or(rest.len()));
                if part.is_empty() && !name.is_empty() {
                    return Err(invalid());
                }
                (part.to_owned(), after)
            }
        };
        parts.push(part);
        if after.is_empty() {
            return Ok(parts);
        }
        rest = after.strip_prefix('.').ok_or_else(invalid)?;
    }
}

/// Given what follows an opening backtick, the name and what follows its closing one.
pub fn unquote(mut rest: &str) -> Option<(String, &str)> {
    let mut name = String::new();
    loop {
        let (piece, after) = rest.split_once('`')?;
        name.push_str(piece);
        match after.strip_prefix('`') {
            Some(more) => rest = more,
            None => return Some((name, after)),
        }
        name.push('`');
    }
}

pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

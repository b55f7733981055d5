//! Errors that several parts of the front end raise.

use ferro_functions::{Context, ErrorKind, Result, SparkError};
use itertools::Itertools;

use crate::name::quoted;
use crate::tree::Position;

/// Says where in the SQL text a mistake is, unless a part of the same expression has said so.
pub fn at(position: Option<Position>) -> impl Fn(SparkError) -> SparkError {
    move |mut error| {
        if let Some(Position { line, character }) =
            position.filter(|_| error.kind == ErrorKind::Analysis && !error.message.contains("; line "))
        {
            error.message = format!("{}; line {line} pos {character}", error.message.trim_end_matches('.'));
        }
        error
    }
}

/// Fails on the first of these features that is in use.
pub fn refuse<const N: usize>(features: [(bool, &str); N]) -> Result<()> {
    features.into_iter().find(|(used, _)| *used).map_or(Ok(()), |(_, name)| Err(SparkError::unsupported(name)))
}

pub fn table_not_found(name: &[String]) -> SparkError {
    let message = format!("The table or view {} cannot be found. Verify its spelling.", quoted(name));
    SparkError::analysis("TABLE_OR_VIEW_NOT_FOUND", message)
}

/// A Connect message that lacks a required field, or holds nonsense.
pub fn invalid_plan(problem: impl std::fmt::Display) -> SparkError {
    SparkError::analysis("CONNECT_INVALID_PLAN", format!("The Spark Connect plan is invalid: {problem}."))
}

pub fn require_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    require_distinct_by(names, &Context::DEFAULT)
}

pub fn require_distinct_by<'a>(names: impl IntoIterator<Item = &'a str>, context: &Context) -> Result<()> {
    names.into_iter().duplicates_by(|name| context.name_key(name)).next().map_or(Ok(()), |name| {
        let message = format!("The column {} already exists. Choose another name or rename it.", quoted([name]));
        Err(SparkError::analysis("COLUMN_ALREADY_EXISTS", message))
    })
}

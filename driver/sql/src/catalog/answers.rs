//! Builds the rows with which the catalog answers.

use ferro_functions::{Result, StructField};
use itertools::Itertools;

use crate::command::{constant, constant_query};
use crate::output::Query;
use crate::text::Parameters;
use crate::tree::{Expr, Plan, Source, Step};
use crate::types::parse_schema;

/// Rows of constants, in the columns that `schema` gives as DDL.
pub fn table(schema: &str, rows: impl IntoIterator<Item = Vec<Expr>>) -> Result<Query> {
    let columns = parse_schema(schema)?;
    let cast = |(cell, column): (Expr, &StructField)| cell.cast(column.data_type.clone(), None);
    let typed = |row: Vec<Expr>| row.into_iter().zip(&columns).map(cast).collect();
    // `VALUES` needs a row, so there is one to skip.
    let rows = [vec![Expr::null(); columns.len()]].into_iter().chain(rows).map(typed).collect();
    let plan = Plan::from(Source::Values { rows, names: None }).then(Step::Offset(Expr::int(1)));
    Ok(Query { columns, ..constant_query(&plan)? })
}

pub fn single(schema: &str, values: impl IntoIterator<Item = String>) -> Result<Query> {
    table(schema, values.into_iter().map(|value| vec![Expr::string(value)]))
}

pub fn pairs(schema: &str, pairs: impl IntoIterator<Item = (impl Into<String>, String)>) -> Result<Query> {
    table(schema, pairs.into_iter().map(|(key, value)| vec![Expr::string(key), Expr::string(value)]))
}

pub fn optional(text: Option<impl Into<String>>) -> Expr {
    text.map_or_else(Expr::null, Expr::string)
}

/// Whether `name` is one of the pattern's alternatives, in which `*` is any text.
pub fn matches(name: &str, pattern: Option<&str>) -> Result<bool> {
    let Some(pattern) = pattern else { return Ok(true) };
    let pattern = Expr::string(format!("(?i)^(?:{})$", pattern.trim().replace('*', ".*")));
    Ok(constant(Expr::call("rlike", [Expr::string(name), pattern]), &Parameters::default())? == true.into())
}

/// In order.
pub fn matching(names: impl IntoIterator<Item = impl Into<String>>, pattern: Option<&str>) -> Result<Vec<String>> {
    let names = names.into_iter().map(Into::<String>::into).sorted().dedup();
    names.map(|name| Ok(matches(&name, pattern)?.then_some(name))).flatten_ok().collect()
}

/// As Spark does, hides a value that may be a credential, or a URL that may hold one.
pub fn shown(key: &str, value: &str) -> String {
    let has_url = [key, value].iter().any(|text| text.to_lowercase().contains("url"));
    (if has_url || ferro_conf::is_secret(key, value) { ferro_conf::REDACTED } else { value }).to_owned()
}

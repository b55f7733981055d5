//! SQL text to the unresolved tree.
//!
//! ```text
//! text ─ lexer ─> tokens ─ sqlparser, with our dialect ─> sqlparser's tree ─ Lowering ─> our tree
//! ```

mod bounds;
mod catalog;
mod clauses;
pub mod data_type;
pub mod ddl;
mod dialect;
mod expr;
mod extension;
mod from;
mod function;
mod grouping;
mod identifier;
pub mod interval;
mod lexer;
pub mod literal;
mod mistakes;
mod pipe;
mod procedure;
mod query;
mod script;
mod shorthand;
mod statement;
mod structure;
mod substitution;
mod syntax;
mod table_argument;
mod variant_path;
mod window;

use std::collections::HashMap;
use std::sync::Arc;

use ferro_functions::{ErrorKind, Result, SparkError};
use sqlparser::ast;

pub use self::lexer::split_statements;
pub use self::substitution::substitute;
use self::syntax::{parse_all, parse_tokens};
use crate::tree::procedure::Local;
use crate::tree::{Expr, FileSources, Plan, Position};
use crate::view::Views;

/// The values of a statement's `:name` and `?` markers, and what else its text depends on.
#[derive(Clone, Default)]
pub struct Parameters {
    pub named: HashMap<String, Expr>,
    pub positional: Vec<Expr>,
    /// For the variables that `IDENTIFIER` may read.
    pub views: Arc<Views>,
    /// In a script, innermost last.
    pub locals: Vec<Local>,
    pub conf: ferro_conf::Conf,
}

/// Turns sqlparser's tree into ours. Its structs are destructured in full, so a clause that a new version adds fails
/// to compile instead of being ignored.
pub struct Lowering<'a> {
    pub files: &'a mut FileSources,
    pub parameters: &'a Parameters,
    /// What the enclosing `WINDOW` clauses define, innermost last.
    windows: Vec<ast::NamedWindowDefinition>,
    /// The input of the piped operator that is being lowered.
    piped: Option<Plan>,
    /// Whether the markers so far were `?`.
    is_positional: Option<bool>,
    /// How many expressions enclose the one that is being lowered.
    depth: usize,
    /// How many copies `CASE x WHEN` has made of its operands.
    copies: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(files: &'a mut FileSources, parameters: &'a Parameters) -> Self {
        Self { files, parameters, windows: Vec::new(), piped: None, is_positional: None, depth: 0, copies: 0 }
    }

    /// One item of a select list, as `expr(...)` and `selectExpr` take it.
    pub fn expression(&mut self, text: &str) -> Result<Expr> {
        let text = &substitute(text, &self.parameters.conf)?;
        let tokens = self.tokens(text)?;
        self.select_item(parse_tokens(text, tokens, |parser| Ok(parser.parse_select_item()?))?)
    }
}

/// A name with dots, as `spark.table(...)` takes it.
pub fn table_name(text: &str) -> Result<Vec<String>> {
    name_parts(parse_all(text, |parser| Ok(parser.parse_object_name(false)?))?)
}

fn name_parts(name: ast::ObjectName) -> Result<Vec<String>> {
    let part = |part| match part {
        ast::ObjectNamePart::Identifier(identifier) => identifier_text(identifier),
        ast::ObjectNamePart::Function(function) => Err(not_spark_sql(function)),
    };
    name.0.into_iter().map(part).collect()
}

fn position(name: &ast::ObjectName) -> Option<Position> {
    lexer::position(name.0.first()?.as_ident()?.span)
}

/// sqlparser takes a string where a name belongs; Spark does not.
fn identifier_text(identifier: ast::Ident) -> Result<String> {
    match identifier.quote_style {
        None | Some('`') => Ok(identifier.value),
        Some(_) => Err(not_spark_sql(format_args!("the string {identifier} as a name"))),
    }
}

fn parse_error(condition: &str, message: impl Into<String>) -> SparkError {
    SparkError::new(ErrorKind::Parse, condition, message)
}

/// Syntax of another dialect, which sqlparser accepts.
fn not_spark_sql(what: impl std::fmt::Display) -> SparkError {
    parse_error("PARSE_SYNTAX_ERROR", format!("Syntax error: Spark SQL does not allow {what}."))
}

/// Fails on the first of these clauses of other dialects that is present.
fn reject_foreign<const N: usize>(clauses: [(bool, &str); N]) -> Result<()> {
    clauses.into_iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| Err(not_spark_sql(name)))
}

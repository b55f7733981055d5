//! `value:a.b[0]`, a path into a variant.

use ferro_functions::Result;
use sqlparser::ast::{self, JsonPath, JsonPathElem};

use super::not_spark_sql;
use crate::tree::Expr;

/// A call of `variant_get`, which is named after the path's last field.
pub fn lower(value: Expr, JsonPath { path: steps }: JsonPath) -> Result<Expr> {
    let (mut path, mut last_field) = (String::from("$"), None);
    for step in steps {
        let (name, is_quoted) = match step {
            JsonPathElem::Dot { key, quoted } => (key, quoted),
            JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => match key {
                ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(name), .. }) => {
                    (name, true)
                }
                ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(index, _), .. }) => {
                    path += &format!("[{index}]");
                    continue;
                }
                other => return Err(not_spark_sql(format_args!("{other} in the path into a variant"))),
            },
        };
        path += &if is_quoted { format!("['{name}']") } else { format!(".{name}") };
        last_field = Some(name);
    }
    Ok(last_field.into_iter().fold(Expr::call("variant_get", [value, Expr::string(path)]), Expr::alias))
}

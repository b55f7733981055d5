//! `value:a.b[0]`, a path into a variant.

use ferro_functions::Result;
use sqlparser::ast::{self, JsonPath, JsonPathElem, Value, ValueWithSpan};

use super::not_spark_sql;
use crate::tree::Expr;

/// A call of `variant_get`, which is named after the path's last field.
pub fn lower(value: Expr, JsonPath { path: steps }: JsonPath) -> Result<Expr> {
    let (mut path, mut last_field) = (String::from("$"), None);
    for step in steps {
        path += &match step {
            // Even in backquotes, a dot parts two fields.
            JsonPathElem::Dot { key, .. } => {
                last_field = key.rsplit('.').next().map(str::to_owned);
                format!(".{key}")
            }
            JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => match key {
                ast::Expr::Value(ValueWithSpan { value: Value::Number(index, _), .. }) => format!("[{index}]"),
                ast::Expr::Value(ValueWithSpan { value: Value::SingleQuotedString(name), .. }) => {
                    format!("['{}']", last_field.insert(name))
                }
                other => return Err(not_spark_sql(format_args!("{other} in the path into a variant"))),
            },
        };
    }
    Ok(last_field.into_iter().fold(Expr::call("variant_get", [value, Expr::string(path)]), Expr::alias))
}

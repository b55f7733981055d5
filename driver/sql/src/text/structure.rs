//! `struct(...)`, whose arguments are written as a select list is, so that an alias needs no `AS`.

use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList, FunctionArguments, Ident, ObjectName,
    SelectItem, SelectItemQualifiedWildcardKind,
};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

pub(super) fn parse(parser: &mut Parser) -> Result<Expr, ParserError> {
    let name = parser.parse_identifier()?;
    parser.expect_token(&Token::LParen)?;
    let args = parser.parse_comma_separated(field)?;
    parser.expect_token(&Token::RParen)?;
    Ok(Expr::Function(call(name, args)))
}

pub(super) fn call(name: Ident, args: Vec<FunctionArg>) -> Function {
    Function {
        name: ObjectName::from(vec![name]),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(FunctionArgumentList { duplicate_treatment: None, args, clauses: Vec::new() }),
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    }
}

fn field(parser: &mut Parser) -> Result<FunctionArg, ParserError> {
    Ok(FunctionArg::Unnamed(match parser.parse_select_item()? {
        SelectItem::UnnamedExpr(expr) => FunctionArgExpr::Expr(expr),
        SelectItem::ExprWithAlias { expr, alias } => {
            FunctionArgExpr::Expr(Expr::Named { expr: expr.into(), name: alias })
        }
        SelectItem::Wildcard(options) => FunctionArgExpr::WildcardWithOptions(options),
        SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
            FunctionArgExpr::QualifiedWildcard(name)
        }
        _ => return parser.expected("a field", parser.peek_token()),
    }))
}

/// A row of `VALUES`, or before `IN (query)`, that is one `struct(...)` has its fields for columns.
pub fn as_row(cells: Vec<crate::tree::Expr>) -> Vec<crate::tree::Expr> {
    match &cells[..] {
        [crate::tree::Expr::Call(call)] if crate::name::same(&call.name, "struct") => call.args.clone(),
        _ => cells,
    }
}

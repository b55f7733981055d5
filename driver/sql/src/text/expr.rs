//! Expressions. Operators and predicates become calls, under the names that the Connect client uses for them.

use ferro_functions::{CastMode, Result, SparkError};
use recursive::recursive;
use sqlparser::ast::{self, BinaryOperator, UnaryOperator};

use super::data_type::parse_cast_type;
use super::{Lowering, identifier_text, literal, not_spark_sql, reject_foreign};
use crate::limits::{CONDITIONS, COPIES, EXPRESSION_DEPTH};
use crate::tree::procedure::Local;
use crate::tree::{ColumnRef, Expr, SubqueryKind};

fn column(parts: Vec<ast::Ident>, locals: &[Local]) -> Result<Expr> {
    let position = parts.first().and_then(|first| super::lexer::position(first.span));
    let parts: Vec<_> = parts.into_iter().map(identifier_text).collect::<Result<_>>()?;
    let local =
        Local::find(locals, &parts).map(|(index, taken)| Box::new((locals[index].variable.value.clone(), taken)));
    Ok(Expr::Column(ColumnRef { position, local, ..ColumnRef::new(parts) }))
}

fn negate_if(negated: bool, predicate: Expr) -> Expr {
    if negated { Expr::call("not", [predicate]) } else { predicate }
}

impl Lowering<'_> {
    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = ast::Expr>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn optional(&mut self, expr: Option<ast::Expr>) -> Result<Option<Expr>> {
        expr.map(|expr| self.expr(expr)).transpose()
    }

    pub(super) fn call(&mut self, name: &str, args: impl IntoIterator<Item = Box<ast::Expr>>) -> Result<Expr> {
        Ok(Expr::call(name, self.exprs(args.into_iter().map(|arg| *arg))?))
    }

    #[recursive]
    pub(super) fn expr(&mut self, expr: ast::Expr) -> Result<Expr> {
        let levels =
            if let ast::Expr::CompoundFieldAccess { access_chain, .. } = &expr { access_chain.len() } else { 1 };
        EXPRESSION_DEPTH.check(self.depth + levels)?;
        self.depth += levels;
        let lowered = self.expr_by_kind(expr);
        self.depth -= levels;
        lowered
    }

    fn expr_by_kind(&mut self, expr: ast::Expr) -> Result<Expr> {
        match expr {
            ast::Expr::Identifier(name) => column(vec![name], &self.parameters.locals),
            ast::Expr::CompoundIdentifier(parts) => column(parts, &self.parameters.locals),
            ast::Expr::CompoundFieldAccess { root, access_chain } => {
                access_chain.into_iter().try_fold(self.expr(*root)?, |base, access| self.access(base, access))
            }
            ast::Expr::Wildcard(_) => super::query::star(Vec::new(), Default::default()),
            ast::Expr::QualifiedWildcard(table, _) => super::query::star(super::name_parts(table)?, Default::default()),
            ast::Expr::Nested(inner) => self.expr(*inner),
            ast::Expr::Value(value) => self.value(value.value),
            ast::Expr::TypedString(ast::TypedString { data_type, value, uses_odbc_syntax: false }) => {
                literal::typed(&data_type.to_string(), value.into_string().unwrap_or_default())
            }
            ast::Expr::UnaryOp { op, expr } => match op {
                UnaryOperator::Not | UnaryOperator::BangNot => self.call("not", [expr]),
                UnaryOperator::Minus => self.call("-", [expr]),
                UnaryOperator::Plus => self.call("+", [expr]),
                UnaryOperator::BitwiseNot => self.call("~", [expr]),
                other => Err(not_spark_sql(format_args!("the operator {other}"))),
            },
            ast::Expr::BinaryOp { op: BinaryOperator::And, .. } => self.connective(expr, &BinaryOperator::And, "and"),
            ast::Expr::BinaryOp { op: BinaryOperator::Or, .. } => self.connective(expr, &BinaryOperator::Or, "or"),
            ast::Expr::BinaryOp { left, op: BinaryOperator::NotEq, right } => {
                Ok(negate_if(true, self.call("=", [left, right])?))
            }
            ast::Expr::BinaryOp { left, op, right } => self.call(operator_name(&op)?, [left, right]),
            ast::Expr::Cast { kind, expr, data_type, format: None } => {
                let mode = (kind == ast::CastKind::TryCast).then_some(CastMode::Try);
                Ok(self.expr(*expr)?.cast(parse_cast_type(&data_type.to_string())?, mode))
            }
            ast::Expr::Case { case_token: _, end_token: _, operand, conditions, else_result } => {
                let operand = operand.map(|operand| self.case_operand(*operand, conditions.len())).transpose()?;
                let mut args = Vec::new();
                for ast::CaseWhen { condition, result } in conditions {
                    let condition = self.expr(condition)?;
                    args.push(match &operand {
                        Some(operand) => Expr::call("=", [operand.clone(), condition]),
                        None => condition,
                    });
                    args.push(self.expr(result)?);
                }
                args.extend(self.optional(else_result.map(|result| *result))?);
                Ok(Expr::call("when", args))
            }
            ast::Expr::Tuple(fields) if !fields.is_empty() => {
                let named = |(index, field): (usize, Expr)| [Expr::string(field.field_name(index)), field];
                Ok(Expr::call(
                    "named_struct",
                    self.exprs(fields)?.into_iter().enumerate().flat_map(named).collect::<Vec<_>>(),
                ))
            }
            ast::Expr::Named { expr, name } => Ok(self.expr(*expr)?.alias(identifier_text(name)?)),
            ast::Expr::Subquery(query) => self.subquery(SubqueryKind::Scalar, *query),
            ast::Expr::Function(function) => self.function(function),
            other => self.predicate(other),
        }
    }

    /// Each branch gets a copy, so the copies within it multiply.
    fn case_operand(&mut self, operand: ast::Expr, branches: usize) -> Result<Expr> {
        let earlier = self.copies;
        let operand = self.expr(operand)?;
        let multiplied = (self.copies - earlier) * branches;
        self.copies = earlier + multiplied + branches;
        COPIES.check(multiplied).map(|()| operand)
    }

    fn predicate(&mut self, expr: ast::Expr) -> Result<Expr> {
        let negated = matches!(
            expr,
            ast::Expr::IsNotTrue(_)
                | ast::Expr::IsNotFalse(_)
                | ast::Expr::IsDistinctFrom(..)
                | ast::Expr::Between { negated: true, .. }
                | ast::Expr::In { negated: true, .. }
                | ast::Expr::RLike { negated: true, .. }
                | ast::Expr::Exists { negated: true, .. }
        );
        let predicate = match expr {
            ast::Expr::IsNull(value) | ast::Expr::IsUnknown(value) => self.call("isnull", [value])?,
            ast::Expr::IsNotNull(value) | ast::Expr::IsNotUnknown(value) => self.call("isnotnull", [value])?,
            ast::Expr::IsTrue(value) | ast::Expr::IsNotTrue(value) => {
                Expr::call("<=>", [self.expr(*value)?, Expr::boolean(true)])
            }
            ast::Expr::IsFalse(value) | ast::Expr::IsNotFalse(value) => {
                Expr::call("<=>", [self.expr(*value)?, Expr::boolean(false)])
            }
            ast::Expr::IsDistinctFrom(left, right) | ast::Expr::IsNotDistinctFrom(left, right) => {
                self.call("<=>", [left, right])?
            }
            ast::Expr::Between { expr, negated: _, low, high } => self.call("between", [expr, low, high])?,
            ast::Expr::In { expr, target: ast::InTarget::List(list), negated: _, global: false } => {
                Expr::call("in", self.exprs(std::iter::once(*expr).chain(list))?)
            }
            ast::Expr::In { expr, target: ast::InTarget::Subquery(query), negated: _, global: false } => {
                let values = match *expr {
                    ast::Expr::Tuple(values) => self.exprs(values)?,
                    value => super::structure::as_row(vec![self.expr(value)?]),
                };
                self.subquery(SubqueryKind::In(values), *query)?
            }
            ast::Expr::Exists { subquery, negated: _ } => self.subquery(SubqueryKind::Exists, *subquery)?,
            ast::Expr::Like { negated, any, expr, pattern, escape_char } => {
                return self.like("like", negated, any, [expr, pattern], escape_char);
            }
            ast::Expr::ILike { negated, any, expr, pattern, escape_char } => {
                return self.like("ilike", negated, any, [expr, pattern], escape_char);
            }
            ast::Expr::RLike { negated: _, expr, pattern, regexp: _ } => self.call("rlike", [expr, pattern])?,
            other => return self.special_form(other),
        };
        Ok(negate_if(negated, predicate))
    }

    /// sqlparser takes `ALL (...)` and `SOME (...)` for calls.
    fn like(
        &mut self,
        name: &str,
        negated: bool,
        any: bool,
        [value, pattern]: [Box<ast::Expr>; 2],
        escape: Option<Box<ast::Expr>>,
    ) -> Result<Expr> {
        if let Some(ast::Expr::Value(text)) = escape.as_deref()
            && text.value.clone().into_string().is_some_and(|text| text.encode_utf16().count() != 1)
        {
            return Err(super::parse_error("INVALID_ESC", format!("The escape string {text} must be one character.")));
        }
        let is = |name: &ast::ObjectName, word: &str| name.to_string().eq_ignore_ascii_case(word);
        let (quantifier, patterns) = match *pattern {
            ast::Expr::Tuple(patterns) if any => ("any", self.exprs(patterns)?),
            ast::Expr::Function(ast::Function { name, args: ast::FunctionArguments::List(list), .. })
                if is(&name, "all") || is(&name, "some") =>
            {
                (if is(&name, "all") { "all" } else { "any" }, self.arguments(list.args)?)
            }
            pattern if any => ("any", vec![self.expr(pattern)?]),
            pattern => {
                return Ok(negate_if(negated, self.call(name, [value, Box::new(pattern)].into_iter().chain(escape))?));
            }
        };
        reject_foreign([(escape.is_some(), "ESCAPE after a list of patterns")])?;
        let name = format!("{}{name} {quantifier}", if negated { "not " } else { "" });
        Ok(Expr::call(&name, [vec![self.expr(*value)?], patterns].concat()))
    }

    fn subquery(&mut self, kind: SubqueryKind, query: ast::Query) -> Result<Expr> {
        let spelling = crate::name::digest(&query);
        Ok(Expr::Subquery(kind, Box::new(self.query(query)?), spelling))
    }

    /// A run of `AND`s or of `OR`s becomes a balanced tree, as Spark's column names show. It also keeps trees shallow.
    fn connective(&mut self, mut chain: ast::Expr, operator: &BinaryOperator, name: &str) -> Result<Expr> {
        let mut operands = Vec::new();
        loop {
            match chain {
                ast::Expr::BinaryOp { left, op, right } if op == *operator => {
                    operands.push(*right);
                    chain = *left;
                }
                first => break operands.push(first),
            }
        }
        CONDITIONS.check(operands.len())?;
        Ok(balance(name, self.exprs(operands.into_iter().rev())?))
    }

    fn access(&mut self, base: Expr, access: ast::AccessExpr) -> Result<Expr> {
        match (base, access) {
            (Expr::Column(mut column), ast::AccessExpr::Dot(ast::Expr::Identifier(field))) => {
                column.parts.push(identifier_text(field)?);
                Ok(Expr::Column(column))
            }
            (base, ast::AccessExpr::Dot(ast::Expr::Identifier(field))) => {
                Ok(base.extract(Expr::string(identifier_text(field)?)))
            }
            (base, ast::AccessExpr::Subscript(ast::Subscript::Index { index })) => Ok(base.extract(self.expr(index)?)),
            (_, other) => Err(not_spark_sql(other)),
        }
    }

    pub(super) fn value(&mut self, value: ast::Value) -> Result<Expr> {
        match value {
            ast::Value::Number(text, _) => literal::number(&text),
            ast::Value::SingleQuotedString(text) => Ok(Expr::string(text)),
            ast::Value::Boolean(value) => Ok(Expr::boolean(value)),
            ast::Value::Null => Ok(Expr::null()),
            ast::Value::Placeholder(marker) => self.parameter(&marker),
            other => Err(not_spark_sql(other)),
        }
    }

    fn parameter(&mut self, marker: &str) -> Result<Expr> {
        let is_positional = marker.starts_with('?');
        if *self.is_positional.get_or_insert(is_positional) != is_positional {
            return Err(SparkError::analysis(
                "INVALID_QUERY_MIXED_QUERY_PARAMETERS",
                "A statement cannot have both `?` and `:name` markers.",
            ));
        }
        if !is_positional && self.parameters.positional.len() > self.parameters.named.len() {
            return Err(SparkError::analysis(
                "ALL_PARAMETERS_MUST_BE_NAMED",
                "With `:name` markers, each argument needs a name.",
            ));
        }
        let value = match marker.strip_prefix('?') {
            Some(index) => index.parse().ok().and_then(|index: usize| self.parameters.positional.get(index)),
            None => marker.strip_prefix(':').and_then(|name| self.parameters.named.get(name)),
        };
        reject_foreign([(!marker.starts_with(['?', ':']), marker)])?;
        let message =
            || format!("Found the unbound parameter: {marker}. Please, fix `args` and provide a value for it.");
        value.cloned().ok_or_else(|| SparkError::analysis("UNBOUND_SQL_PARAMETER", message()))
    }
}

fn balance(name: &str, mut operands: Vec<Expr>) -> Expr {
    if operands.len() < 2 {
        return operands.pop().unwrap_or_else(Expr::null);
    }
    let right = operands.split_off(operands.len().div_ceil(2));
    Expr::call(name, [balance(name, operands), balance(name, right)])
}

fn operator_name(operator: &BinaryOperator) -> Result<&str> {
    Ok(match operator {
        BinaryOperator::Plus => "+",
        BinaryOperator::Minus => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "/",
        BinaryOperator::Modulo => "%",
        BinaryOperator::StringConcat => "concat",
        BinaryOperator::Eq => "=",
        BinaryOperator::Spaceship => "<=>",
        BinaryOperator::Lt => "<",
        BinaryOperator::LtEq => "<=",
        BinaryOperator::Gt => ">",
        BinaryOperator::GtEq => ">=",
        BinaryOperator::BitwiseAnd => "&",
        BinaryOperator::BitwiseOr => "|",
        BinaryOperator::BitwiseXor => "^",
        BinaryOperator::Custom(name) => name,
        other => return Err(not_spark_sql(format_args!("the operator {other}"))),
    })
}

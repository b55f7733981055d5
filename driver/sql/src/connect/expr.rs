//! Expressions.

use ferro_functions::{CastMode, Metadata, Result, SparkError};
use proto::expression::cast::{CastToType, EvalMode};
use proto::expression::sort_order::{NullOrdering, SortDirection};
use proto::expression::{self as message, ExprType};
use proto::subquery_expression::SubqueryType;
use recursive::recursive;
use spark_connect_proto as proto;

use super::literal::literal;
use super::{Conversion, required, variant_name};
use crate::error::invalid_plan;
use crate::name::split;
use crate::text::data_type::parse_cast_type;
use crate::tree::{Call, ColumnRef, Direction, Expr, Lambda, Star, SubqueryKind, TableArgument};
use crate::types::from_proto;

/// Only a name in backticks is a pattern.
fn column_pattern(name: &str, frame: Option<i64>) -> Result<Expr> {
    let Some((table, pattern)) = name.strip_suffix('`').and_then(|name| name.split_once('`')) else {
        return Ok(Expr::Column(ColumnRef { frame, ..ColumnRef::new(split(name)?) }));
    };
    let target = table.strip_suffix('.').map(str::to_owned).into_iter().collect();
    Ok(Expr::Star(Star { target, pattern: Some(pattern.to_owned()), ..Star::default() }))
}

impl<'a> Conversion<'a> {
    pub fn exprs(&mut self, messages: &'a [proto::Expression]) -> Result<Vec<Expr>> {
        messages.iter().map(|message| self.expr(message)).collect()
    }

    pub(super) fn operand(&mut self, message: &'a Option<Box<proto::Expression>>) -> Result<Expr> {
        self.expr(required(message, "an operand")?)
    }

    #[recursive]
    pub(super) fn expr(&mut self, message: &'a proto::Expression) -> Result<Expr> {
        let feature = match required(&message.expr_type, "an expression's kind")? {
            ExprType::Literal(value) => return literal(value),
            ExprType::ExpressionString(text) => return self.lowering().expression(&text.expression),
            ExprType::UnresolvedAttribute(column) => {
                return Ok(Expr::Column(ColumnRef {
                    parts: split(&column.unparsed_identifier)?,
                    frame: column.plan_id,
                    position: None,
                    local: None,
                }));
            }
            ExprType::UnresolvedStar(star) => {
                let target = star.unparsed_target.as_deref().map(|target| split(target.trim_end_matches(".*")));
                let target = target.transpose()?.unwrap_or_default();
                return Ok(Expr::Star(Star { target, frame: star.plan_id, ..Star::default() }));
            }
            ExprType::UnresolvedFunction(function) => {
                // SQL has no function of this name.
                let name = if function.function_name == "product" { "<product>" } else { &function.function_name };
                let call = Call::new(name, self.exprs(&function.arguments)?);
                return Ok(Expr::Call(Box::new(Call { distinct: function.is_distinct, ..call })));
            }
            ExprType::CallFunction(call) => return Ok(Expr::call(&call.function_name, self.exprs(&call.arguments)?)),
            ExprType::Alias(alias) if alias.name.len() > 1 => {
                return Ok(Expr::Aliases(Box::new(self.operand(&alias.expr)?), alias.name.clone()));
            }
            ExprType::UnresolvedRegex(column) => return column_pattern(&column.col_name, column.plan_id),
            ExprType::Alias(alias) => return self.alias(alias).map(|(name, value)| value.alias(name)),
            ExprType::Cast(cast) => return self.cast(cast),
            ExprType::UnresolvedExtractValue(access) => {
                return Ok(self.operand(&access.child)?.extract(self.operand(&access.extraction)?));
            }
            ExprType::SubqueryExpression(subquery) => return self.subquery(subquery),
            ExprType::CommonInlineUserDefinedFunction(call) => return self.python_call(call),
            ExprType::NamedArgumentExpression(named) => {
                return Ok(Expr::Keyword(named.key.clone(), Box::new(self.operand(&named.value)?)));
            }
            ExprType::Window(window) => return self.window(window),
            ExprType::LambdaFunction(lambda) => {
                let variables = lambda.arguments.iter().map(|variable| variable.name_parts.concat()).collect();
                return Ok(Expr::Lambda(Box::new(Lambda { variables, body: self.operand(&lambda.function)? })));
            }
            ExprType::UnresolvedNamedLambdaVariable(variable) => return Ok(Expr::column(variable.name_parts.clone())),
            ExprType::UpdateFields(update) => {
                let base = Box::new(self.operand(&update.struct_expression)?);
                let value = update.value_expression.as_ref().map(|value| self.expr(value).map(Box::new)).transpose()?;
                let path = if update.field_name.is_empty() { vec![String::new()] } else { split(&update.field_name)? };
                return Ok(Expr::UpdateField { base, path, value });
            }
            ExprType::SortOrder(_) => "a sort order outside a sort".to_owned(),
            other => format!("the expression {}", variant_name(other)),
        };
        Err(SparkError::unsupported(feature))
    }

    pub(super) fn alias(&mut self, alias: &'a message::Alias) -> Result<(String, Expr)> {
        let [name] = alias.name.as_slice() else {
            return Err(invalid_plan("a column must have one name"));
        };
        let described = |value, json: &String| Expr::Described(Box::new(value), Metadata::new(Some(json)));
        Ok((name.clone(), alias.metadata.iter().fold(self.operand(&alias.expr)?, described)))
    }

    /// Unlike an alias, `withColumn` does not pass a column's metadata on.
    pub(super) fn new_column(&mut self, alias: &'a message::Alias) -> Result<(String, Expr)> {
        Ok(match self.alias(alias)? {
            (name, column @ Expr::Column(_)) => (name, Expr::Described(Box::new(column), Metadata::default())),
            other => other,
        })
    }

    fn cast(&mut self, cast: &'a message::Cast) -> Result<Expr> {
        let to = match required(&cast.cast_to_type, "a cast's type")? {
            CastToType::Type(data_type) => from_proto(data_type)?,
            CastToType::TypeStr(text) => parse_cast_type(text)?,
        };
        let mode = match cast.eval_mode() {
            EvalMode::Unspecified => None,
            EvalMode::Legacy => Some(CastMode::Legacy),
            EvalMode::Ansi => Some(CastMode::Ansi),
            EvalMode::Try => Some(CastMode::Try),
        };
        Ok(self.operand(&cast.expr)?.cast(to, mode))
    }

    fn subquery(&mut self, subquery: &'a proto::SubqueryExpression) -> Result<Expr> {
        let kind = match subquery.subquery_type() {
            SubqueryType::Scalar | SubqueryType::TableArg => SubqueryKind::Scalar,
            SubqueryType::Exists => SubqueryKind::Exists,
            SubqueryType::In => SubqueryKind::In(self.exprs(&subquery.in_subquery_values)?),
            SubqueryType::Unknown => return Err(invalid_plan("a subquery has no type")),
        };
        // Taken out while it is converted, so that a relation that refers to itself is an error and not a loop.
        let relation =
            self.references.remove(&subquery.plan_id).ok_or_else(|| invalid_plan("a subquery is missing"))?;
        let plan = self.relation(relation)?;
        self.references.insert(subquery.plan_id, relation);
        if subquery.subquery_type() != SubqueryType::TableArg {
            return Ok(Expr::Subquery(kind, Box::new(plan), subquery.plan_id as u64));
        }
        let mut table = TableArgument { rows: plan, partition: Vec::new(), order: Vec::new() };
        if let Some(options) = &subquery.table_arg_options {
            table.partition = if options.with_single_partition() {
                vec![Expr::boolean(true)]
            } else {
                self.exprs(&options.partition_spec)?
            };
            table.order = options.order_spec.iter().map(|order| self.sort_key(order)).collect::<Result<_>>()?;
        }
        Ok(Expr::Table(Box::new(table)))
    }

    pub(super) fn sort_key(&mut self, order: &'a message::SortOrder) -> Result<(Expr, Direction)> {
        let nulls_first = match order.null_ordering() {
            NullOrdering::SortNullsUnspecified => None,
            stated => Some(stated == NullOrdering::SortNullsFirst),
        };
        let direction = Direction::new(order.direction() != SortDirection::Descending, nulls_first);
        Ok((self.operand(&order.child)?.into_key(), direction))
    }
}

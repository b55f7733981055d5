//! Function calls, and the functions that have a syntax of their own.

use ferro_functions::Result;
use sqlparser::ast;

use super::query::star;
use super::{Lowering, identifier_text, name_parts, not_spark_sql, reject_foreign};
use crate::name::same;
use crate::tree::{Call, Expr, Lambda, Star};

const UNITS: &str = "YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND";

/// A star, and the names that it leaves out.
fn except(args: Vec<Expr>) -> Result<Expr> {
    let mut args = args.into_iter();
    let Some(Expr::Star(star)) = args.next() else { return Err(not_spark_sql("this form of EXCEPT")) };
    let name =
        |arg| if let Expr::Column(name) = arg { Ok(name.parts) } else { Err(not_spark_sql("an expression in EXCEPT")) };
    Ok(Expr::Star(Star { except: args.map(name).collect::<Result<_>>()?, ..star }))
}

/// Without the qualifiers of a built-in or a temporary function.
fn routine_name(parts: Vec<String>) -> String {
    let is_own = |schema: &str| same(schema, "builtin") || same(schema, "session");
    match &parts[..] {
        [schema, name] if is_own(schema) => name.clone(),
        [catalog, schema, name] if same(catalog, "system") && is_own(schema) => name.clone(),
        _ => parts.join("."),
    }
}

impl Lowering<'_> {
    pub(super) fn function(&mut self, function: ast::Function) -> Result<Expr> {
        let ast::Function { name, uses_odbc_syntax, parameters, args, within_group, filter, null_treatment, over } =
            function;
        if let Some(marker) = name.0.first().and_then(|name| super::clauses::as_marker(name.as_ident()?))
            && let ast::FunctionArguments::List(list) = args
        {
            let args = self.arguments(list.args)?;
            return match over {
                Some(window) if marker == "table" => self.table_argument(args, window),
                _ => except(args),
            };
        }
        let (position, name) = (super::position(&name), routine_name(name_parts(name)?));
        reject_foreign([
            (uses_odbc_syntax, "ODBC escapes"),
            (parameters != ast::FunctionArguments::None, "two lists of arguments"),
        ])?;
        let ast::FunctionArguments::List(ast::FunctionArgumentList { duplicate_treatment, args, clauses }) = args
        else {
            return Err(not_spark_sql(format_args!("this form of call to {name}")));
        };
        let mut nulls = null_treatment;
        for clause in clauses {
            match clause {
                ast::FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => nulls = Some(treatment),
                other => return Err(not_spark_sql(format_args!("{other} among arguments"))),
            }
        }
        let is_one_of = |names: &str| names.split(' ').any(|known| same(known, &name));
        if args.len() == 3 && is_one_of("timestampadd timestampdiff timediff dateadd date_add datediff date_diff") {
            return self.with_unit(&name, args);
        }
        let call = Expr::Call(Box::new(Call {
            name,
            position,
            args: self.arguments(args)?,
            distinct: duplicate_treatment == Some(ast::DuplicateTreatment::Distinct),
            filter: self.optional(filter.map(|filter| *filter))?,
            ignore_nulls: nulls == Some(ast::NullTreatment::IgnoreNulls),
            respect_nulls: nulls == Some(ast::NullTreatment::RespectNulls),
            within_group: self.ordering(within_group)?,
        }));
        match over {
            Some(window) => self.over(call, window),
            None => Ok(call),
        }
    }

    /// `timestampadd(DAY, ...)`, whose first argument is a keyword.
    fn with_unit(&mut self, name: &str, args: Vec<ast::FunctionArg>) -> Result<Expr> {
        let mut args = self.arguments(args)?;
        let Expr::Column(unit) = &args[0] else {
            let message = format!("The first argument of `{name}` must be a unit such as DAY, without quotes.");
            return Err(super::parse_error("INVALID_PARAMETER_VALUE.DATETIME_UNIT", message));
        };
        let unit = unit.parts.join(".");
        if !UNITS.split(' ').any(|known| same(known, &unit)) {
            let message = format!("Cannot resolve routine `{name}` with the unit {unit}. The units are {UNITS}.");
            return Err(ferro_functions::SparkError::analysis("UNRESOLVED_ROUTINE", message));
        }
        args[0] = Expr::string(unit);
        Ok(Expr::call(if name.to_lowercase().ends_with("add") { "timestampadd" } else { "timestampdiff" }, args))
    }

    pub(super) fn arguments(&mut self, args: Vec<ast::FunctionArg>) -> Result<Vec<Expr>> {
        let argument = |arg| match arg {
            ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(expr)) => self.expr(expr),
            ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Wildcard) => Ok(Expr::Star(Star::default())),
            ast::FunctionArg::Unnamed(ast::FunctionArgExpr::WildcardWithOptions(options)) => star(Vec::new(), options),
            ast::FunctionArg::Unnamed(ast::FunctionArgExpr::QualifiedWildcard(name)) => {
                Ok(Expr::Star(Star { target: name_parts(name)?, ..Star::default() }))
            }
            ast::FunctionArg::Named { name, arg: ast::FunctionArgExpr::Expr(value), operator: _ } => {
                Ok(Expr::Keyword(identifier_text(name)?, Box::new(self.expr(value)?)))
            }
            named @ (ast::FunctionArg::Named { .. } | ast::FunctionArg::ExprNamed { .. }) => {
                Err(not_spark_sql(format_args!("the argument {named}")))
            }
        };
        args.into_iter().map(argument).collect()
    }

    pub(super) fn special_form(&mut self, expr: ast::Expr) -> Result<Expr> {
        match expr {
            ast::Expr::Extract { field, syntax: _, expr } => {
                let field = match field {
                    ast::DateTimeField::Custom(name) => name.value,
                    known => known.to_string(),
                };
                Ok(Expr::call("extract", [Expr::string(field), self.expr(*expr)?]))
            }
            ast::Expr::Substring { expr, substring_from, substring_for, special, shorthand } => {
                reject_foreign([(substring_from.is_none() && substring_for.is_some(), "SUBSTRING without FROM")])?;
                let name = if shorthand && special { "substr" } else { "substring" };
                self.call(name, [Some(expr), substring_from, substring_for].into_iter().flatten())
            }
            ast::Expr::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    None | Some(ast::TrimWhereField::Both) => "trim",
                    Some(ast::TrimWhereField::Leading) => "ltrim",
                    Some(ast::TrimWhereField::Trailing) => "rtrim",
                };
                let after_comma = trim_characters.into_iter().flatten().map(Box::new);
                self.call(name, trim_what.into_iter().chain([expr]).chain(after_comma))
            }
            ast::Expr::Position { expr, r#in } => self.call("locate", [expr, r#in]),
            ast::Expr::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                self.call("overlay", [expr, overlay_what, overlay_from].into_iter().chain(overlay_for))
            }
            ast::Expr::Lambda(ast::LambdaFunction { params, body, syntax: _ }) => {
                reject_foreign([(params.iter().any(|param| param.data_type.is_some()), "a typed lambda variable")])?;
                let variables = params.into_iter().map(|param| identifier_text(param.name)).collect::<Result<_>>()?;
                Ok(Expr::Lambda(Box::new(Lambda { variables, body: self.expr(*body)? })))
            }
            ast::Expr::Collate { expr, collation } => {
                Ok(Expr::call("collate", [self.expr(*expr)?, Expr::string(name_parts(collation)?.join("."))]))
            }
            ast::Expr::JsonAccess { value, path } => super::variant_path::lower(self.expr(*value)?, path),
            ast::Expr::Rollup(_) | ast::Expr::Cube(_) | ast::Expr::GroupingSets(_) => {
                Err(not_spark_sql("ROLLUP, CUBE or GROUPING SETS before WITH"))
            }
            other => Err(not_spark_sql(format_args!("the expression {other}"))),
        }
    }
}

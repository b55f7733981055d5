//! Functions that are written in SQL. A call is replaced by the function's body.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use ferro_functions::{CastMode, Context, Keywords, Result, SparkError, Typed, cast};
use itertools::Itertools;

use super::aggregate::has_aggregate;
use super::expr::{Names, Reach, outer_reference};
use super::scope::{Field, Scope};
use super::select::Selection;
use super::window::has_window;
use super::{Relation, Resolver};
use crate::error::refuse;
use crate::name::{digest, quoted, same};
use crate::tree::procedure::{Body, SqlFunction};
use crate::tree::{Call, ColumnRef, Expr, Plan, Source, Step};

const MAX_DEPTH: usize = 100;

/// A call whose body is being resolved.
pub struct Invocation<'a> {
    function: &'a SqlFunction,
    arguments: Vec<Typed>,
    /// What the arguments read.
    caller: &'a Scope,
    depth: usize,
}

/// A query that calls the function with nulls, and so resolves only if its body does.
pub fn trial_call(SqlFunction { name, parameters, body }: &SqlFunction) -> Plan {
    let args = parameters.iter().map(|parameter| Expr::null().cast(parameter.data_type.clone(), None)).collect_vec();
    match body {
        Body::Value(..) => Plan::from(Source::OneRow).then(Step::Select(vec![Expr::call(name, args)])),
        Body::Table(..) => Source::Function { name: name.clone(), args, names: None }.into(),
    }
}

fn invalid(condition: &str, function: &SqlFunction, problem: &str) -> SparkError {
    SparkError::analysis(condition, format!("The function {} {problem}.", quoted([&function.name])))
}

impl Names<'_> {
    pub fn sql_value(&self, call: &Call, (function, context): &(SqlFunction, Context)) -> Result<Typed> {
        let Body::Value(body, returns) = &function.body else {
            return Err(invalid("NOT_A_SCALAR_FUNCTION", function, "gives a table"));
        };
        if self.reach == Reach::Unambiguous {
            return Err(invalid(
                "UNSUPPORTED_SQL_UDF_USAGE",
                function,
                "cannot be a sort key. Select it, and sort by its alias",
            ));
        }
        refuse([(call.distinct || call.filter.is_some(), "DISTINCT and FILTER in a call of a SQL function")])?;
        let invocation = self.invoke(function, &call.args)?;
        let inside = self.resolver.inside(&invocation, context);
        let key = digest((&function.name, invocation.arguments.iter().map(|argument| &argument.expr).collect_vec()));
        let value = self.scope.remembered(key, || inside.without_input(body))?;
        let value = returns.iter().try_fold(value, |value, to| cast(value, to, CastMode::Ansi, &inside.context))?;
        let given = invocation.arguments.iter().take(call.args.len()).map(|argument| &argument.name).join(", ");
        Ok(value.named(format!("{}({given})", function.name)))
    }

    fn invoke<'i>(&'i self, function: &'i SqlFunction, args: &[Expr]) -> Result<Invocation<'i>> {
        let depth = self.resolver.invocation.map_or(0, |around| around.depth + 1);
        if depth > MAX_DEPTH {
            return Err(invalid("USER_DEFINED_FUNCTIONS.CYCLIC_FUNCTION_REFERENCE", function, "calls itself"));
        }
        let keywords = function.parameters.iter().map(|parameter| parameter.name.as_str()).collect_vec();
        let defaults = function.parameters.iter().filter_map(|parameter| parameter.default.as_ref());
        let defaults: Vec<_> = defaults.map(|default| self.resolver.without_input(default)).try_collect()?;
        let given = self.keyword_arguments(args)?;
        let given = Keywords { function: &function.name, names: &keywords, defaults: &defaults }.order(given)?;
        let convert = |(value, parameter): (Typed, &crate::tree::procedure::Parameter)| {
            let name = value.name.clone();
            cast(value, &parameter.data_type, CastMode::Ansi, &self.resolver.context).map(|value| value.named(name))
        };
        let arguments = given.into_iter().zip(&function.parameters).map(convert).try_collect()?;
        Ok(Invocation { function, arguments, caller: self.scope, depth })
    }

    /// In the body of a SQL function, its parameters are what a name may have meant.
    pub(super) fn unresolved(&self, name: &ColumnRef) -> SparkError {
        let Some(Invocation { function, arguments, .. }) =
            self.resolver.invocation.filter(|_| self.scope.columns.is_empty())
        else {
            return self.scope.unresolved(name);
        };
        let pairs = function.parameters.iter().zip(arguments);
        let columns = pairs.map(|(parameter, value)| self.resolver.new_column(&value.clone().named(&parameter.name)));
        super::lookup::unresolved_column(&name.parts, &columns.collect_vec())
    }

    /// The argument that `name` starts with, and how many of its parts that took.
    pub(super) fn parameter(&self, name: &ColumnRef) -> Result<Option<(Typed, usize)>> {
        let Some(Invocation { function, arguments, caller, .. }) = self.resolver.invocation else { return Ok(None) };
        let taken = if name.parts.len() > 1 && same(&name.parts[0], &function.name) { 2 } else { 1 };
        let mut pairs = function.parameters.iter().zip(arguments);
        let Some((_, value)) = pairs.find(|(parameter, _)| same(&parameter.name, &name.parts[taken - 1])) else {
            return Ok(None);
        };
        if self.resolver.outer.is_none() {
            return Ok(Some((value.clone(), taken)));
        }
        // In a subquery of the body, the caller's columns are those of an outer query.
        let unsupported = || SparkError::unsupported("this argument to a SQL function that has a subquery");
        if has_aggregate(&value.expr) || has_window(&value.expr) || value.expr.contains_outer() {
            return Err(unsupported());
        }
        let from_outside = |node| {
            let Some(field) = Field::of(&node) else { return Ok(Transformed::no(node)) };
            let mut columns =
                caller.columns.iter().chain(&caller.hidden).chain(caller.beneath.iter().flat_map(|older| older.iter()));
            let column = columns.find(|column| column.field == field).ok_or_else(unsupported)?;
            Ok(Transformed::yes(outer_reference(column).expr))
        };
        Ok(Some((Typed { expr: value.expr.clone().transform_up(from_outside)?.data, ..value.clone() }, taken)))
    }
}

impl Resolver<'_> {
    /// With the settings that it was made under.
    pub(super) fn sql_function(&self, name: &str) -> Option<&Arc<(SqlFunction, Context)>> {
        let function = self.views.sql_function(name)?;
        self.shared.views_read.borrow_mut().set_sql_function(name, function.clone());
        Some(function)
    }

    fn inside<'i>(&'i self, invocation: &'i Invocation<'i>, context: &Context) -> Resolver<'i> {
        let context = Context { now: self.context.now, ..*context };
        Resolver { context, invocation: Some(invocation), tables: None, outer: None, ..*self }
    }

    pub(super) fn sql_table(&self, (function, context): &(SqlFunction, Context), args: &[Expr]) -> Result<Relation> {
        let Body::Table(body, declared) = &function.body else {
            return Err(invalid("NOT_A_TABLE_FUNCTION", function, "gives a value"));
        };
        let nothing = Scope::default();
        let names = self.names(&nothing, Reach::Input);
        let invocation = names.invoke(function, args)?;
        let mut rows = self.inside(&invocation, context).plan(body)?;
        if let Some(declared) = declared {
            if declared.len() != rows.scope.columns.len() {
                let condition = "USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH";
                return Err(invalid(condition, function, "gives another number of columns than it declares"));
            }
            let mut selection = Selection::default();
            for (column, declared) in rows.scope.columns.iter().zip(declared) {
                let value = cast(column.value(), &declared.data_type, CastMode::Ansi, context)?;
                selection.push(self, value.named(&declared.name).into());
            }
            rows = self.finish_selection(rows, selection)?;
        }
        Ok(rows.map_scope(|scope| scope.aliased(Some(&function.name))))
    }
}

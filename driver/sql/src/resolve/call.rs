//! Calls of functions and operators.

use ferro_engine::logical;
use ferro_functions::{
    CallOptions, Function, FunctionKind, Result, SparkError, SparkType, Typed, is_spark_function, lookup,
};
use itertools::Itertools;

use super::Resolver;
use super::aggregate::has_aggregate;
use super::expr::{Names, Reach};
use super::grouping_sets::{GROUPING, GROUPING_ID};
use super::subquery::negated_membership;
use super::time_window::is_time_window;
use super::window::forbid_windows;
use crate::error::refuse;
use crate::name::{quoted, same};
use crate::tree::{Call, Expr, InlineCall, Star, new_call_site};

/// The functions with an argument that spells a type, and its position.
const TYPE_ARGUMENTS: [(&str, usize); 5] =
    [("from_json", 1), ("from_csv", 1), ("from_xml", 1), ("variant_get", 2), ("try_variant_get", 2)];

/// Whether this function is a cast to the type that it is named after.
pub fn is_cast(name: &str) -> bool {
    let types = "boolean tinyint smallint int bigint float double decimal date timestamp binary string";
    types.split(' ').any(|known| same(known, name))
}

pub fn function(name: &str) -> Result<&'static Function> {
    lookup(name).ok_or_else(|| {
        if ferro_functions::is_time_function(name) {
            return ferro_functions::time_type_is_off();
        }
        // SQL does not have this one, which works only as an entry of a select list.
        if is_spark_function(name) || name == "distributed_sequence_id" {
            return SparkError::unsupported(format_args!("the function {name}"));
        }
        SparkError::analysis("UNRESOLVED_ROUTINE", format!("Cannot resolve routine {}.", quoted([name])))
    })
}

pub fn forbid_nested_aggregates<'a>(args: impl IntoIterator<Item = &'a Typed>) -> Result<()> {
    let args = Vec::from_iter(args);
    args.iter().try_for_each(|arg| forbid_windows(arg, "_LEGACY_ERROR_TEMP_1031"))?;
    if !args.iter().any(|arg| has_aggregate(&arg.expr)) {
        return Ok(());
    }
    let message = "An aggregate function cannot be the argument of another. Put the inner one in a sub-query.";
    Err(SparkError::analysis("NESTED_AGGREGATE_FUNCTION", message))
}

fn forbid_random_arguments(args: &[Typed], filter: Option<&Typed>) -> Result<()> {
    let is_random = |value: &Typed| super::placement::is_random(&value.expr);
    let (random, condition) = match (args.iter().find(|arg| is_random(arg)), filter) {
        (_, Some(filter)) if is_random(filter) => (filter, "INVALID_AGGREGATE_FILTER.NON_DETERMINISTIC"),
        (Some(arg), _) => (arg, "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION"),
        _ => return Ok(()),
    };
    let message = format!("An aggregate function cannot take \"{}\", which is not deterministic.", random.name);
    Err(SparkError::analysis(condition, message))
}

/// A null of the type that a constant text spells. The table of functions has no parser of types.
fn schema_argument(text: &Typed) -> Result<Typed> {
    let constant = text.constant()?;
    let Some(spelling) = constant.as_ref().and_then(|constant| constant.try_as_str()?) else {
        let message = format!("The input schema \"{}\" must be a constant string that is not null.", text.name);
        return Err(SparkError::analysis("INVALID_SCHEMA.NON_STRING_LITERAL", message));
    };
    Ok(super::expr::null(crate::types::parse_json_or_ddl(spelling)?))
}

impl Resolver<'_> {
    /// The call of a Python function that was registered under this name. As in Spark, a built-in one comes first.
    pub(super) fn registered(&self, name: &str, args: &[Expr], is_table: bool) -> Option<InlineCall> {
        let function = self.views.function(name, is_table)?.clone();
        let is_built_in = if is_table { same(name, "range") } else { is_spark_function(name) };
        if is_built_in {
            return None;
        }
        self.shared.views_read.borrow_mut().register(function.clone());
        Some(InlineCall { function, args: args.to_vec(), site: new_call_site() })
    }

    /// A call that the query did not spell out.
    pub(super) fn apply(&self, name: &str, args: impl Into<Vec<Typed>>) -> Result<Typed> {
        function(name)?.call(args.into(), CallOptions::default(), &self.context)
    }

    /// Folds `values` with a binary function, in a balanced tree.
    pub(super) fn combine(&self, name: &str, mut values: Vec<Typed>) -> Result<Option<Typed>> {
        if values.len() < 2 {
            return Ok(values.pop());
        }
        let right = values.split_off(values.len() / 2);
        let halves = self.combine(name, values)?.into_iter().chain(self.combine(name, right)?);
        self.apply(name, halves.collect::<Vec<_>>()).map(Some)
    }
}

impl Names<'_> {
    pub fn call(&self, call: &Call) -> Result<Typed> {
        if let Some(function) = self.resolver.sql_function(&call.name) {
            return self.sql_value(call, function);
        }
        if let Some(python) = self.resolver.registered(&call.name, &call.args, false) {
            let has_clause = call.distinct || call.filter.is_some() || call.ignore_nulls;
            refuse([(has_clause, "DISTINCT, FILTER and IGNORE NULLS in a call of a Python function")])?;
            return self.python_value(&python);
        }
        if super::generator::is_generator(&call.name) {
            return Err(super::generate::misplaced_generator(&call.name, self.reach));
        }
        if super::generator::is_variant_explode(&call.name) {
            let message = format!("{} is a table function. Move the call to the FROM clause.", quoted([&call.name]));
            return Err(SparkError::analysis("NOT_A_SCALAR_FUNCTION", message));
        }
        if same(&call.name, "struct") {
            return self.structure(&call.args);
        }
        if same(&call.name, "arrays_zip") {
            return self.zip(call);
        }
        // Only a task knows it, so it is the engine's and not in the table of functions.
        if same(&call.name, "spark_partition_id") && call.args.is_empty() {
            let name = "SPARK_PARTITION_ID()".to_owned();
            return Ok(Typed { expr: logical::partition_id(), data_type: SparkType::Int, nullable: false, name });
        }
        if let Some(value) = self.resolver.file_call(call) {
            return Ok(value);
        }
        if same(&call.name, GROUPING) || same(&call.name, GROUPING_ID) {
            return self.grouping_call(call);
        }
        if is_time_window(&call.name) {
            return self.time_window(&call.name);
        }
        if let ([span], true) = (call.args.as_slice(), same(&call.name, "window_time")) {
            return self.window_time(self.value(span)?);
        }
        if let Some(value) = self.resolver.about_database(call) {
            return Ok(value);
        }
        let function = function(&call.name)?;
        let is_aggregate = function.kind() == FunctionKind::Aggregate;
        let names = self.of_arguments(is_aggregate);
        let args = names.padded(call, names.arguments(call)?)?;
        let options = names.options(call)?;
        if options.filter.as_ref().is_some_and(|filter| has_aggregate(&filter.expr)) {
            return Err(SparkError::analysis(
                "INVALID_AGGREGATE_FILTER.CONTAINS_AGGREGATE",
                "A FILTER cannot hold an aggregate.",
            ));
        }
        if is_aggregate {
            forbid_nested_aggregates(
                args.iter().chain(&options.filter).chain(options.order.iter().map(|(key, _)| key)),
            )?;
            forbid_random_arguments(&args, options.filter.as_ref())?;
        }
        if is_aggregate && let Some(outer) = self.outer_aggregate(call, &args)? {
            return Ok(outer);
        }
        let membership = match args.as_slice() {
            [operand] if same(&call.name, "not") => negated_membership(&operand.expr),
            _ => None,
        };
        let value = function.call(args, options, &self.resolver.context)?;
        if function.kind() == FunctionKind::Window {
            let message = format!("Window function \"{}\" requires an OVER clause.", value.name);
            return Err(SparkError::analysis("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", message));
        }
        Ok(Typed { expr: membership.unwrap_or(value.expr), ..value })
    }

    pub fn options(&self, call: &Call) -> Result<CallOptions> {
        let &Call { distinct, ignore_nulls, respect_nulls, .. } = call;
        let filter = call.filter.as_ref().map(|filter| self.value(filter)).transpose()?;
        Ok(CallOptions { distinct, filter, ignore_nulls, respect_nulls, order: self.ordering(&call.within_group)? })
    }

    /// Above an aggregation, a further aggregate reads the rows that went into it.
    pub fn of_arguments(&self, is_aggregate: bool) -> Self {
        match &self.scope.grouping {
            Some(grouping) if is_aggregate && self.reach != Reach::Input => {
                Names { variables: self.variables, ..self.resolver.names(&grouping.input, Reach::Input) }
            }
            _ => *self,
        }
    }

    /// `struct` names its fields after its arguments.
    fn structure(&self, args: &[Expr]) -> Result<Typed> {
        let (mut fields, mut spellings) = (Vec::new(), Vec::new());
        for arg in args {
            let values = match arg {
                Expr::Star(star) => self.star(star)?.into_iter().map(|item| item.value).collect(),
                _ => vec![self.value(arg)?],
            };
            for value in values {
                let name = if matches!(arg, Expr::Star(_)) { value.name.clone() } else { arg.field_name(fields.len()) };
                spellings.push(value.name.clone());
                fields.push(value.named(name));
            }
        }
        Ok(self.resolver.apply("struct", fields)?.named(format!("struct({})", spellings.join(", "))))
    }

    /// `arrays_zip` names its fields after its arguments, or else by their positions.
    fn zip(&self, call: &Call) -> Result<Typed> {
        let arrays = self.arguments(call)?;
        let display = format!("arrays_zip({})", arrays.iter().map(|array| &array.name).join(", "));
        let has_star = call.args.iter().any(|arg| matches!(arg, Expr::Star(_)));
        let named = arrays.into_iter().enumerate().map(|(index, array)| match has_star {
            true => array,
            false => array.named(call.args[index].own_name().map_or_else(|| index.to_string(), str::to_owned)),
        });
        Ok(self.resolver.apply("arrays_zip", named.collect_vec())?.named(display))
    }

    pub fn keyword_arguments<'e>(&self, args: &'e [Expr]) -> Result<Vec<(Option<&'e str>, Typed)>> {
        let argument = |arg: &'e Expr| match arg {
            Expr::Keyword(keyword, value) => Ok((Some(keyword.as_str()), self.value(value)?)),
            _ => Ok((None, self.value(arg)?)),
        };
        args.iter().map(argument).collect()
    }

    pub fn arguments(&self, call: &Call) -> Result<Vec<Typed>> {
        if let [Expr::Star(Star { target, .. })] = call.args.as_slice()
            && same(&call.name, "count")
            && !call.distinct
        {
            let message = format!("count({}.*) is not allowed. Use count(*) or list the columns.", quoted(target));
            let misuse = SparkError::analysis("INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT", message);
            return if target.is_empty() { Ok(vec![1.into()]) } else { Err(misuse) };
        }
        if call.args.iter().any(|arg| matches!(arg, Expr::Keyword(..))) {
            return function(&call.name)?.order_arguments(self.keyword_arguments(&call.args)?);
        }
        let mut args = Vec::with_capacity(call.args.len());
        for arg in &call.args {
            match arg {
                Expr::Star(star) => args.extend(self.star(star)?.into_iter().map(|item| item.value)),
                _ if TYPE_ARGUMENTS
                    .iter()
                    .any(|&(name, position)| position == args.len() && same(name, &call.name)) =>
                {
                    args.push(schema_argument(&self.value(arg)?)?);
                }
                Expr::Lambda(lambda) => args.push(self.lambda(&call.name, &args, lambda)?),
                _ => args.push(self.value(arg)?),
            }
        }
        Ok(args)
    }
}

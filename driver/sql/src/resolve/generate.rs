//! The places where a generator may stand: a select list, `withColumn`, `LATERAL VIEW` and `FROM`.

use ferro_functions::{Result, SparkError, is_spark_function};
use itertools::Itertools;

use super::aggregate::has_aggregate;
use super::expr::Reach;
use super::generator::is_generator;
use super::rows::{MISPLACED_AGGREGATE, forbid_aggregates};
use super::scope::{Column, Scope};
use super::source::require_alias_count;
use super::{Relation, Resolver};
use crate::name::quoted;
use crate::tree::{Call, Expr, GroupKeys};

/// The name of the column that carries a generator's arguments out of an aggregation.
const ARGUMENTS: &str = "\0arguments";

/// The call and its aliases, if this entry of a select list is a generator.
pub fn as_generator(entry: &Expr) -> Option<(&Call, Option<&[String]>)> {
    match entry {
        Expr::Call(call) if is_generator(&call.name) => Some((call, None)),
        Expr::Alias(value, name) => Some((as_generator(value)?.0, Some(std::slice::from_ref(name)))),
        Expr::Aliases(value, names) => Some((as_generator(value)?.0, Some(names))),
        _ => None,
    }
}

pub fn misplaced_generator(name: &str, reach: Reach) -> SparkError {
    let (reason, place) = match reach {
        Reach::Input => ("NESTED_IN_EXPRESSIONS", "nested in an expression"),
        _ => ("OUTSIDE_SELECT", "outside the SELECT clause"),
    };
    SparkError::analysis(
        format!("UNSUPPORTED_GENERATOR.{reason}"),
        format!("The generator `{name}` cannot be {place}."),
    )
}

impl Resolver<'_> {
    pub(super) fn select_generating(
        &self,
        mut input: Relation,
        entries: &[Expr],
        keys: Option<&GroupKeys>,
    ) -> Result<Relation> {
        let names = self.names(&input.scope, Reach::Input);
        let mut parts = entries
            .iter()
            .flat_map(|entry| as_generator(entry).map_or(std::slice::from_ref(entry), |(call, _)| &call.args[..]));
        let aggregates =
            |part| names.items(part).is_ok_and(|items| items.iter().any(|item| has_aggregate(&item.value.expr)));
        if keys.is_some() || parts.any(aggregates) {
            return self.generate_after_aggregating(input, entries, keys);
        }
        let mut plain = Vec::new();
        for entry in entries {
            input = self.expand(input, entry, &mut plain)?;
        }
        Ok(self.select(input, &plain, None)?.map_scope(Scope::without_handles))
    }

    pub(super) fn with_generated_columns(&self, mut input: Relation, columns: &[(String, Expr)]) -> Result<Relation> {
        let mut plain = Vec::new();
        for (name, value) in columns {
            input = self.expand(input, &value.clone().alias(name), &mut plain)?;
        }
        let named = |entry| if let Expr::Alias(value, name) = entry { Some((name, *value)) } else { None };
        Ok(self
            .with_columns(input, &plain.into_iter().filter_map(named).collect_vec())?
            .map_scope(Scope::without_handles))
    }

    /// Adds `entry` to `plain`, or if it is a generator, runs it and adds its columns.
    fn expand(&self, Relation { plan, mut scope }: Relation, entry: &Expr, plain: &mut Vec<Expr>) -> Result<Relation> {
        let Some((call, aliases)) = as_generator(entry) else {
            plain.push(entry.clone());
            return Ok(Relation { plan, scope });
        };
        let generator = self.names(&scope, Reach::Input).generator(call)?.named(aliases)?;
        forbid_aggregates(&generator.collection, MISPLACED_AGGREGATE)?;
        let (plan, columns) = self.generate(plan, generator)?;
        plain.extend(columns.iter().map(|column| scope.handle(column).alias(&*column.name)));
        Ok(Relation { plan, scope: Scope { grouping: None, ..scope } })
    }

    fn generate_after_aggregating(
        &self,
        input: Relation,
        entries: &[Expr],
        keys: Option<&GroupKeys>,
    ) -> Result<Relation> {
        let key = |index: usize| Expr::string(index.to_string());
        let pack = |entry: &Expr| {
            let Some((call, _)) = as_generator(entry) else { return entry.clone() };
            let fields = call.args.iter().enumerate().flat_map(|(index, arg)| [key(index), arg.clone()]);
            Expr::call("named_struct", fields.collect_vec()).alias(ARGUMENTS)
        };
        let Relation { plan, mut scope } = self.select(input, &entries.iter().map(pack).collect_vec(), keys)?;
        let (columns, mut generators) = (scope.columns.clone(), entries.iter().filter_map(as_generator));
        let unpack = |column: &Column| {
            let value = scope.handle(column);
            let Some((call, aliases)) = (&*column.name == ARGUMENTS).then(|| generators.next()).flatten() else {
                return value.alias(&*column.name);
            };
            let arg = |(index, arg): (usize, &Expr)| match arg {
                Expr::Literal(..) => arg.clone(),
                _ => value.clone().extract(key(index)),
            };
            let call = Expr::call(&call.name, call.args.iter().enumerate().map(arg).collect_vec());
            aliases.into_iter().fold(call, |call, names| Expr::Aliases(Box::new(call), names.to_vec()))
        };
        let entries = columns.iter().map(unpack).collect_vec();
        self.select_generating(Relation { plan, scope }, &entries, None)
    }

    pub(super) fn lateral_view(
        &self,
        input: Relation,
        call: &Call,
        outer: bool,
        table: Option<&str>,
        names: Option<&[String]>,
    ) -> Result<Relation> {
        let (plan, columns) = if is_generator(&call.name) {
            let mut generator = self.names(&input.scope, Reach::Input).generator(call)?.named(names)?;
            forbid_aggregates(&generator.collection, MISPLACED_AGGREGATE)?;
            generator.how.outer |= outer;
            self.generate(input.plan, generator)?
        } else {
            return Err(self.not_a_generator(&call.name));
        };
        let generated = Scope::new(columns, Vec::new()).aliased(table);
        Ok(Relation { plan, scope: super::join::side_by_side(&input.scope, &generated) })
    }

    fn not_a_generator(&self, name: &str) -> SparkError {
        if is_spark_function(name) {
            SparkError::analysis(
                "UNSUPPORTED_GENERATOR.NOT_GENERATOR",
                format!("{} is not a generator.", quoted([name])),
            )
        } else if self.views.function(name, true).is_some() {
            SparkError::unsupported("Python table functions in LATERAL VIEW")
        } else {
            SparkError::analysis("ROUTINE_NOT_FOUND", format!("The routine {} cannot be found.", quoted([name])))
        }
    }

    pub(super) fn generated_table(&self, name: &str, args: &[Expr], names: Option<&[String]>) -> Result<Relation> {
        let generator = self.names(&Scope::default(), Reach::Input).generator(&Call::new(name, args.to_vec()))?;
        forbid_aggregates(&generator.collection, MISPLACED_AGGREGATE)?;
        require_alias_count(name, generator.columns.len(), names.map_or(generator.columns.len(), <[_]>::len))?;
        let (plan, columns) = self.generate(Relation::one_row().plan, generator.named(names)?)?;
        Ok(Relation { plan, scope: Scope::new(columns, Vec::new()) })
    }
}

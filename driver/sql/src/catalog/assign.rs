//! Makes a query's columns those of a table.

use ferro_conf::settings::tables::STORE_ASSIGNMENT_POLICY;
use ferro_functions::assignment::{fit_lengths, reorder_fields, store};
use ferro_functions::{CastMode, Context, Result, SparkError, SparkType, StructField, Typed, cast};
use itertools::Itertools;

use super::column::lengths;
use super::defaults::default_value;
use crate::error::{refuse, require_distinct};
use crate::name::{quoted, same};
use crate::output::Query;
use crate::resolve::is_assignable;
use crate::session::Session;
use crate::tree::ddl::Matching;

pub struct Assignment<'a> {
    table: String,
    /// All columns but the partition columns whose values the statement gives.
    targets: &'a [StructField],
    context: Context,
    any_cast: bool,
}

impl Session {
    pub(super) fn assignment<'a>(&self, table: String, targets: &'a [StructField]) -> Result<Assignment<'a>> {
        let policy = self.conf().get(&STORE_ASSIGNMENT_POLICY);
        let any_cast = same(&policy, "legacy");
        refuse([(!any_cast && !same(&policy, "ansi"), &format!("the store assignment policy {policy}"))])?;
        Ok(Assignment { table, targets, context: self.context()?, any_cast })
    }
}

impl Assignment<'_> {
    pub fn apply(&self, query: Query, matching: &Matching) -> Result<Query> {
        let mut values = query.values();
        let wanted = match matching {
            Matching::ByPosition => self.targets.len(),
            Matching::Listed(names) => names.len(),
            Matching::ByName => values.len().min(self.targets.len()),
        };
        if values.len() != wanted {
            let reason = if values.len() < wanted { "NOT_ENOUGH" } else { "TOO_MANY" };
            let message = format!(
                "Cannot write to {}: it takes {wanted} columns, but the data has {}.",
                self.table,
                values.len()
            );
            return Err(SparkError::analysis(format!("INSERT_COLUMN_ARITY_MISMATCH.{reason}_DATA_COLUMNS"), message));
        }
        let names = match matching {
            Matching::ByPosition => self.targets.iter().map(|target| target.name.clone()).collect(),
            Matching::Listed(names) => require_distinct(names.iter().map(String::as_str)).map(|()| names.clone())?,
            Matching::ByName => Vec::new(),
        };
        values.iter_mut().zip(names).for_each(|(value, name)| value.name = name);
        let stored =
            |target: &StructField| match values.iter().filter(|value| same(&value.name, &target.name)).at_most_one() {
                Ok(Some(value)) => self.stored(value.clone(), target, matches!(matching, Matching::ByName)),
                Ok(None) => default_value(target, &self.context),
                Err(_) => {
                    Err(self
                        .misfit("AMBIGUOUS_COLUMN_NAME", format!("Ambiguous column name {}", quoted([&target.name]))))
                }
            };
        let stored: Vec<_> = self.targets.iter().map(stored).try_collect()?;
        match values.iter().find(|value| !self.targets.iter().any(|target| same(&target.name, &value.name))) {
            Some(extra) => {
                Err(self.misfit("EXTRA_COLUMNS", format!("Cannot write the extra column {}", quoted([&extra.name]))))
            }
            None => query.with_values(stored, self.targets.to_vec()),
        }
    }

    fn stored(&self, value: Typed, target: &StructField, by_name: bool) -> Result<Typed> {
        let aligned = self.aligned(&value.data_type, &target.data_type, &quoted([&target.name]), by_name)?;
        let value = reorder_fields(value, aligned)?;
        let value = match self.any_cast {
            true => cast(value, &target.data_type, CastMode::Legacy, &self.context)?,
            false => store(value, target, &self.context)?,
        };
        fit_lengths(value, &lengths(&target.metadata), true)
    }

    /// `from`, with the fields of its structs in the order of those that they go to. Fails if it cannot become `to`.
    fn aligned(&self, from: &SparkType, to: &SparkType, path: &str, by_name: bool) -> Result<SparkType> {
        let inner = |from, to, name: &str| self.aligned(from, to, &format!("{path}.{}", quoted([name])), by_name);
        match (from, to) {
            (SparkType::Array { element, contains_null }, SparkType::Array { element: to, .. }) => {
                Ok(SparkType::array(inner(element, to, "element")?, *contains_null))
            }
            (
                SparkType::Map { key, value, value_contains_null },
                SparkType::Map { key: to_key, value: to_value, .. },
            ) => Ok(SparkType::map(inner(key, to_key, "key")?, inner(value, to_value, "value")?, *value_contains_null)),
            (SparkType::Struct(from), SparkType::Struct(to)) => {
                let field = |(place, target): (usize, &StructField)| {
                    let (found, reason) = match by_name {
                        true => (from.iter().find(|field| same(&field.name, &target.name)), "CANNOT_FIND_DATA"),
                        false => (from.get(place), "STRUCT_MISSING_FIELDS"),
                    };
                    let missing = || self.misfit(reason, format!("The struct {path} lacks {}", quoted([&target.name])));
                    let found = found.ok_or_else(missing)?;
                    let path = format!("{path}.{}", quoted([&target.name]));
                    let data_type = self.aligned(&found.data_type, &target.data_type, &path, by_name)?;
                    Ok::<_, SparkError>(StructField { data_type, ..found.clone() })
                };
                let fields = to.iter().enumerate().map(field).try_collect()?;
                if from.len() > to.len() {
                    return Err(
                        self.misfit("EXTRA_STRUCT_FIELDS", format!("Cannot write extra fields to the struct {path}"))
                    );
                }
                Ok(SparkType::Struct(fields))
            }
            _ if self.any_cast || is_assignable(from, to) => Ok(from.clone()),
            _ => Err(self.misfit(
                "CANNOT_SAFELY_CAST",
                format!("Cannot safely cast {path} \"{}\" to \"{}\"", from.sql(), to.sql()),
            )),
        }
    }

    fn misfit(&self, reason: &str, problem: String) -> SparkError {
        let message = format!("Cannot write incompatible data for the table {}: {problem}.", self.table);
        SparkError::analysis(format!("INCOMPATIBLE_DATA_FOR_TABLE.{reason}"), message)
    }
}

//! `PARTITION (...)`, checked against a table.

use ferro_functions::assignment::fit_lengths;
use ferro_functions::{CastMode, ErrorKind, Result, SparkError, SparkType, StructField, cast};

use super::column::lengths;
use super::entry::{Partition, Table, Values};
use crate::name::{quoted, same};
use crate::resolve::resolve_value;
use crate::session::Session;
use crate::tree::Expr;
use crate::tree::ddl::PartitionSpec;

/// For each partition column its value, if one was given.
pub struct Choice(pub Vec<Option<Option<String>>>);

impl Choice {
    pub fn covers(&self, values: &Values) -> bool {
        self.0.iter().zip(values).all(|(chosen, value)| chosen.as_ref().is_none_or(|chosen| chosen == value))
    }

    /// The values, if all were given.
    pub fn whole(&self) -> Option<Values> {
        self.0.iter().cloned().collect()
    }

    pub fn among<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = (&'a Values, &'a Partition)> {
        table.partitions.iter().flatten().filter(|(values, _)| self.covers(values))
    }
}

pub fn no_partition(table: &Table, what: &str) -> SparkError {
    let message = format!("The partition {what} cannot be found in the table {}.", table.heading.name.quoted());
    SparkError::analysis("PARTITIONS_NOT_FOUND", message)
}

impl Table {
    pub fn partition(&self, values: &Values) -> Result<&Partition> {
        let found = self.partitions.as_ref().and_then(|partitions| partitions.get(values));
        found.ok_or_else(|| no_partition(self, &self.partition_path(values)))
    }

    /// Fails with this condition if it has no record of partitions.
    pub fn require_partitioned(&self, condition: &str) -> Result<()> {
        let message = format!("The table {} is not partitioned.", self.heading.name.quoted());
        self.partitions.as_ref().map(drop).ok_or_else(|| SparkError::analysis(condition, message))
    }
}

impl Session {
    /// Columns may be named without a value.
    pub(super) fn open_choice(&self, table: &Table, spec: &PartitionSpec) -> Result<Choice> {
        let (columns, mut choice) = (table.partition_columns(), vec![None; table.partition_count]);
        for (name, value) in spec {
            let place = columns.iter().position(|column| same(&column.name, name));
            let place = place.ok_or_else(|| no_partition(table, &format!("column {}", quoted([name]))))?;
            choice[place] = value.as_ref().map(|value| self.partition_value(value, &columns[place])).transpose()?;
        }
        Ok(Choice(choice))
    }

    pub(super) fn choice(&self, table: &Table, spec: Option<&PartitionSpec>) -> Result<Choice> {
        if let Some((name, _)) = spec.into_iter().flatten().find(|(_, value)| value.is_none()) {
            let message = format!("The partition key {} must have a value.", quoted([name]));
            return Err(SparkError::new(ErrorKind::Parse, "INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE", message));
        }
        self.open_choice(table, spec.unwrap_or(&Vec::new()))
    }

    pub(super) fn partition_values(&self, table: &Table, spec: &PartitionSpec) -> Result<Values> {
        let message = format!("The partition spec must name all of ({}).", table.partition_names().join(", "));
        self.choice(table, Some(spec))?.whole().ok_or_else(|| SparkError::analysis("_LEGACY_ERROR_TEMP_1232", message))
    }

    /// Spelled as a value of the column's type is, so that `'05'` and `5` are one partition.
    fn partition_value(&self, value: &Expr, column: &StructField) -> Result<Option<String>> {
        let context = self.context()?;
        let convert = |value, to: &SparkType| cast(value, to, CastMode::Ansi, &context);
        let written = convert(resolve_value(value, &self.views.read(), context)?, &SparkType::String)?;
        if written.constant()?.is_none_or(|text| text.try_as_str() == Some(Some(""))) {
            let message = format!(
                "The value of the partition column {} must be a constant that is not empty.",
                quoted([&column.name])
            );
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1076", message));
        }
        let typed = fit_lengths(convert(written, &column.data_type)?, &lengths(&column.metadata), true)?;
        Ok(convert(typed, &SparkType::String)?.constant()?.and_then(|text| Some(text.try_as_str()??.to_owned())))
    }
}

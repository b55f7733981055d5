//! The calls on `DataFrameWriter` and `DataFrameWriterV2` that name a table.

use std::collections::HashMap;

use ferro_functions::{Result, SparkError};
use itertools::Itertools;
use proto::write_operation::SaveTable;
use proto::write_operation::save_table::TableSaveMethod;
use proto::write_operation_v2::Mode;
use spark_connect_proto as proto;

use super::create::DEFAULT_FORMAT;
use super::entry::Table;
use super::{operation_refused, take_option};
use crate::connect::{Conversion, required};
use crate::error::{invalid_plan, refuse};
use crate::name::{quoted, same};
use crate::output::Observation;
use crate::session::Session;
use crate::text::ddl::unsupported_transform;
use crate::text::table_name;
use crate::tree::ddl::{
    Buckets, Clauses, Definition, Insert, Matching, NewTable, Properties, Refusal, TableContents, TableInsert,
};
use crate::tree::{Expr, Plan};
use crate::write::observing;
use crate::write::{SaveMode, save_mode};

pub(super) fn in_order(pairs: &HashMap<String, String>) -> Properties {
    pairs.clone().into_iter().sorted().collect()
}

pub(super) fn clauses(format: &Option<String>, options: &HashMap<String, String>) -> Clauses {
    let (format, mut options) = (format.clone().filter(|format| !format.is_empty()), in_order(options));
    Clauses { format, location: take_option(&mut options, "path"), options, ..Clauses::default() }
}

fn plain_insert(
    name: Vec<String>,
    plan: Plan,
    overwrite: bool,
    matching: Matching,
    options: Properties,
) -> Vec<Insert> {
    vec![Insert::Table(TableInsert {
        name,
        plan,
        overwrite,
        partition: Vec::new(),
        if_not_exists: false,
        matching,
        options,
    })]
}

impl Session {
    /// `saveAsTable` and `insertInto`.
    pub async fn save_table(&self, write: &proto::WriteOperation, target: &SaveTable) -> Result<Vec<Observation>> {
        refuse([(write.with_schema_evolution, "schema evolution")])?;
        let (name, mode) = (table_name(&target.table_name)?, save_mode(write.mode()));
        let plan = self.convert(required(&write.input, "the rows to write")?).await?;

        let buckets = write.bucket_by.as_ref().filter(|buckets| buckets.num_buckets > 0).map(|buckets| Buckets {
            count: buckets.num_buckets as u64,
            columns: buckets.bucket_column_names.clone(),
            sorted_by: write.sort_column_names.clone(),
        });
        if buckets.is_none() && !write.sort_column_names.is_empty() {
            return Err(SparkError::analysis(
                "SORT_BY_WITHOUT_BUCKETING",
                "sortBy must be used together with bucketBy.",
            ));
        }
        let (partitioned_by, clustered_by) = (write.partitioning_columns.clone(), write.clustering_columns.clone());
        let clauses = Clauses { partitioned_by, clustered_by, buckets, ..clauses(&write.source, &write.options) };
        let definition = match target.save_method() {
            TableSaveMethod::SaveAsTable => {
                Definition::CreateTable(NewTable { name, mode, contents: TableContents::Query(plan), clauses }.into())
            }
            TableSaveMethod::InsertInto if !clauses.partitioned_by.is_empty() => {
                let message =
                    "partitionBy() cannot be used with insertInto(), since the table has its partition columns.";
                return Err(SparkError::analysis("PARTITION_BY_NOT_ALLOWED_WITH_INSERT_INTO", message));
            }
            // As in Spark, the writer's options do not count here, but only the table's.
            TableSaveMethod::InsertInto => Definition::Insert(plain_insert(
                name,
                plan,
                mode == SaveMode::Overwrite,
                Matching::ByPosition,
                Vec::new(),
            )),
            TableSaveMethod::Unspecified => return Err(invalid_plan("the way to save a table is missing")),
        };
        observing(self.define(definition)).await
    }

    /// `saveAsTable` onto a table that exists. Its layout must be the one that the writer asks for.
    pub(super) async fn append(&self, table: &Table, plan: Plan, clauses: Clauses) -> Result<()> {
        let differs = |number: u32, what: &str, own: String| {
            let message = format!(
                "The {what} of the existing table {} is {own}, and the data's is not.",
                table.heading.name.quoted()
            );
            Err(SparkError::analysis(format!("_LEGACY_ERROR_TEMP_{number}"), message))
        };
        let (given, columns) = (self.query(&plan)?.columns, &table.heading.columns);
        let location =
            clauses.location.map(|path| super::locate(&path, &self.database_location(&table.heading.name.database)?));
        let lower = |names: &[String]| names.iter().map(|name| name.to_lowercase()).collect_vec();
        if !same(clauses.format.as_deref().unwrap_or(DEFAULT_FORMAT), &table.format) {
            return differs(1159, "format", table.format.clone());
        } else if location.transpose()?.is_some_and(|location| location != table.location) {
            return differs(1160, "location", table.location.to_string());
        } else if given.len() != columns.len() {
            return differs(1161, "number of columns", columns.len().to_string());
        } else if let Some(column) =
            columns.iter().find(|column| !given.iter().any(|own| same(&own.name, &column.name)))
        {
            return differs(1162, "name of a column", quoted([&column.name]));
        } else if lower(&clauses.partitioned_by) != lower(&table.partition_names()) {
            return differs(1163, "partitioning", format!("[{}]", table.partition_names().join(", ")));
        } else if clauses.buckets != table.buckets {
            return differs(
                1164,
                "bucketing",
                format!("{} buckets", table.buckets.as_ref().map_or(0, |buckets| buckets.count)),
            );
        }
        let matching = Matching::Listed(given.into_iter().map(|column| column.name).collect());
        self.insert_all(plain_insert(table.heading.name.parts(), plan, false, matching, clauses.options)).await
    }

    /// `writeTo`. As in Spark, it can only create a table of files.
    pub async fn write_to(&self, write: &proto::WriteOperationV2) -> Result<Vec<Observation>> {
        let name = table_name(&write.table_name)?;
        let plan = self.convert(required(&write.input, "the rows to write")?).await?;

        let column = |expr| match expr {
            Expr::Column(column) => Ok(column.parts.join(".")),
            Expr::Call(call) => Err(unsupported_transform(&call.name)),
            _ => Err(unsupported_transform("an expression")),
        };
        let partitioning = Conversion::new(&Default::default()).exprs(&write.partitioning_columns)?;
        let definition = match write.mode() {
            Mode::Create => {
                let clauses = Clauses {
                    partitioned_by: partitioning.into_iter().map(column).try_collect()?,
                    clustered_by: write.clustering_columns.clone(),
                    properties: in_order(&write.table_properties),
                    ..clauses(&write.provider, &write.options)
                };
                let (mode, contents) = (SaveMode::ErrorIfExists, TableContents::Query(plan));
                Definition::CreateTable(NewTable { name, mode, contents, clauses }.into())
            }
            Mode::Replace | Mode::CreateOrReplace => return Err(operation_refused(&name, "REPLACE TABLE AS SELECT")),
            Mode::Append | Mode::Overwrite | Mode::OverwritePartitions => Definition::Refused(name, Refusal::WriteV2),
            Mode::Unspecified => return Err(invalid_plan("the mode of a write is missing")),
        };
        observing(self.define(definition)).await
    }

    /// `mergeInto`, which no table of files allows.
    pub async fn merge_into(&self, merge: &proto::MergeIntoTableCommand) -> Result<()> {
        self.define(Definition::Refused(table_name(&merge.target_table_name)?, Refusal::Rewrite("MERGE INTO TABLE")))
            .await
    }
}

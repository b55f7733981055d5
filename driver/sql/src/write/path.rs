//! `DataFrameWriter.save`.

use std::collections::BTreeMap;

use ferro_engine::storage::Location;
use ferro_functions::{ErrorKind, Result, SparkError};
use proto::write_operation::SaveType;
use spark_connect_proto as proto;

use super::{SaveMode, Write, save_mode};
use crate::connect::required;
use crate::output::Query;
use crate::session::Session;

/// A write that has been resolved, and has had no effect yet.
pub enum PathWrite {
    Files(Write),
    /// The `noop` format, which computes the rows and drops them.
    Nowhere(Query),
}

impl PathWrite {
    pub fn query(&self) -> &Query {
        let (Self::Files(Write { query, .. }) | Self::Nowhere(query)) = self;
        query
    }
}

impl Session {
    pub async fn resolve_path_write(&self, operation: &proto::WriteOperation) -> Result<PathWrite> {
        refuse_layouts(operation)?;
        let query = self.query(&self.convert(required(&operation.input, "the rows to write")?).await?)?;
        let format = operation.source.clone().filter(|format| !format.is_empty()).unwrap_or_else(|| "parquet".into());
        let (mode, options) = (save_mode(operation.mode()), BTreeMap::from_iter(operation.options.clone()));
        if !format.eq_ignore_ascii_case("noop") {
            let location = Location::parse(path(operation, &options)?)?;
            let (partition_columns, static_partitions) = (operation.partitioning_columns.clone(), Vec::new());
            let write = Write { query, format, location, mode, partition_columns, static_partitions, options };
            return self.plan_write(&write).map(|_| PathWrite::Files(write));
        }
        if matches!(mode, SaveMode::ErrorIfExists | SaveMode::Ignore) {
            let message = format!("The data source \"noop\" cannot be written in the \"{mode:?}\" mode.");
            return Err(SparkError::analysis("UNSUPPORTED_DATA_SOURCE_SAVE_MODE", message));
        }
        Ok(PathWrite::Nowhere(query))
    }

    pub async fn write_path(&self, write: PathWrite) -> Result<()> {
        match write {
            PathWrite::Files(write) => self.write(write).await.map(drop),
            PathWrite::Nowhere(query) => self.run_writer(query, None).await.map(drop),
        }
    }
}

/// Only tables have buckets. As in Spark, `clusterBy` does nothing to a path.
fn refuse_layouts(operation: &proto::WriteOperation) -> Result<()> {
    let (condition, message) = if operation.bucket_by.is_some() {
        ("_LEGACY_ERROR_TEMP_1312", "'save' does not support bucketBy right now.")
    } else if !operation.sort_column_names.is_empty() {
        ("SORT_BY_WITHOUT_BUCKETING", "sortBy must be used together with bucketBy.")
    } else if !operation.clustering_columns.is_empty() && !operation.partitioning_columns.is_empty() {
        ("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", "Cannot specify both CLUSTER BY and PARTITIONED BY.")
    } else {
        return Ok(());
    };
    Err(SparkError::analysis(condition, message))
}

fn path<'a>(operation: &'a proto::WriteOperation, options: &'a BTreeMap<String, String>) -> Result<&'a str> {
    let option = options.iter().find(|(key, _)| key.eq_ignore_ascii_case("path")).map(|(_, path)| path);
    let argument = if let Some(SaveType::Path(path)) = &operation.save_type { Some(path) } else { None };
    match (argument, option) {
        (Some(_), Some(_)) => {
            let message =
                "There is a 'path' option set and save() is called with a path parameter. Remove one of them.";
            Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1307", message))
        }
        (None, None) => {
            Err(SparkError::new(ErrorKind::IllegalArgument, "_LEGACY_ERROR_TEMP_2047", "'path' is not specified."))
        }
        // It would be taken for the working directory.
        (Some(path), _) | (_, Some(path)) if path.is_empty() => {
            Err(SparkError::plain(ErrorKind::IllegalArgument, "Can not create a Path from an empty string"))
        }
        (Some(path), _) | (_, Some(path)) => Ok(path),
    }
}

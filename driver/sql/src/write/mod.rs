//! The one description of a write, and the way to run it.

mod format;
mod path;
mod refresh;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;

use datafusion::logical_expr::{Expr, LogicalPlan, Projection};
use ferro_conf::Conf;
use ferro_conf::settings::writing::{MARK_SUCCESS, MAX_RECORDS_PER_FILE, PARTITION_OVERWRITE_MODE};
use ferro_engine::storage::{Location, Storage};
use ferro_engine::write::{self as engine, Partition};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, StructField};
use itertools::Itertools;
use spark_connect_proto as proto;

pub use engine::SaveMode;
pub use path::PathWrite;

use crate::error::require_distinct;
use crate::name::same;
use crate::output::{Observation, Query};
use crate::session::Session;

/// Runs a plan into files, and gives the folders that got any. Without a write, the rows are dropped.
pub type Writer = Arc<dyn Fn(LogicalPlan, Option<engine::Write>, Conf) -> Written + Send + Sync>;
type Written = Pin<Box<dyn Future<Output = Result<Vec<Location>>> + Send>>;

pub struct Write {
    /// The data columns and the dynamic partition columns, in any order.
    pub query: Query,
    pub format: String,
    pub location: Location,
    pub mode: SaveMode,
    /// Static and dynamic, in the order of their folders.
    pub partition_columns: Vec<String>,
    /// Values as text. An overwrite replaces only what is beneath the leading ones.
    pub static_partitions: Vec<(String, Option<String>)>,
    pub options: BTreeMap<String, String>,
}

pub(crate) fn save_mode(mode: proto::write_operation::SaveMode) -> SaveMode {
    use proto::write_operation::SaveMode as Given;
    match mode {
        Given::Append => SaveMode::Append,
        Given::Overwrite => SaveMode::Overwrite,
        Given::Ignore => SaveMode::Ignore,
        Given::Unspecified | Given::ErrorIfExists => SaveMode::ErrorIfExists,
    }
}

tokio::task_local! {
    static OBSERVED: RefCell<Vec<Observation>>;
}

/// Runs a command, and gives the observations of the queries that it wrote. Resolving those again would observe other rows.
pub(crate) async fn observing(command: impl Future<Output = Result<()>>) -> Result<Vec<Observation>> {
    OBSERVED.scope(RefCell::default(), async { command.await.map(|()| OBSERVED.with(RefCell::take)) }).await
}

impl Session {
    /// Returns the folders that got files. If the future is dropped, the write is undone.
    pub(crate) async fn write(&self, write: Write) -> Result<Vec<Location>> {
        let observations = write.query.observations.clone();
        let (query, write) = self.prepare(&write)?;
        let location = write.location.clone();
        let folders = self.run_writer(query, Some(write)).await?;
        _ = OBSERVED.try_with(|observed| observed.borrow_mut().extend(observations));
        self.refresh_path(&location).await?;
        Ok(folders)
    }

    /// Checks a write, and gives the query that it would run.
    pub fn plan_write(&self, write: &Write) -> Result<Query> {
        Ok(self.prepare(write)?.0)
    }

    async fn run_writer(&self, query: Query, write: Option<engine::Write>) -> Result<Vec<Location>> {
        let run = self.writer.as_ref().ok_or_else(|| SparkError::internal("this session cannot write"))?;
        run(query.plan, write, self.conf()).await
    }

    fn prepare(&self, write: &Write) -> Result<(Query, engine::Write)> {
        let (conf, context) = (self.conf(), self.context()?);
        let options: BTreeMap<_, _> =
            write.options.iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect();
        let source = format::Source::named(&write.format)?;
        if source != format::Source::Csv {
            require_distinct(write.query.columns.iter().map(|column| column.name.as_str()))?;
        }
        let (partitions, keys) = partitions(write)?;
        let data = (0..write.query.columns.len()).filter(|index| !keys.contains(index)).collect_vec();
        if data.is_empty() && !keys.is_empty() {
            let message = "Cannot use all columns for partition columns.";
            return Err(SparkError::analysis("ALL_PARTITION_COLUMNS_NOT_ALLOWED", message));
        }
        let columns = data.iter().map(|&index| write.query.columns[index].clone()).collect_vec();
        let prepared = engine::Write {
            location: write.location.clone(),
            storage: Storage::default().with_options(&write.options),
            mode: write.mode,
            dynamic_overwrite: is_dynamic(&options, &conf)?,
            format: source.format(&columns, &options, &conf, context.time_zone)?,
            columns,
            partitions,
            spelling: (context.mode(), context.time_zone),
            most_rows_per_file: most_rows_per_file(&options, &conf)?,
            marks_success: marks_success(&options, &conf),
        };
        Ok((reordered(&write.query, &[data, keys].concat())?, prepared))
    }
}

type Partitions = Vec<(String, Partition)>;

/// With the places of the dynamic ones among the query's columns.
fn partitions(write: &Write) -> Result<(Partitions, Vec<usize>)> {
    require_distinct(write.partition_columns.iter().map(String::as_str))?;
    let (columns, mut keys) = (&write.query.columns, Vec::new());
    let partition = |name: &String| {
        if let Some((_, value)) = write.static_partitions.iter().find(|(column, _)| same(column, name)) {
            return Ok((name.clone(), Partition::Static(value.clone())));
        }
        let Some((index, StructField { data_type, .. })) =
            columns.iter().find_position(|column| same(&column.name, name))
        else {
            let message =
                format!("Partition column `{name}` not found in schema {}.", SparkType::Struct(columns.clone()));
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1155", message));
        };
        if data_type.to_arrow().is_nested() || *data_type == SparkType::Null {
            let message = format!("Cannot use \"{}\" for partition column.", data_type.sql());
            return Err(SparkError::analysis("INVALID_PARTITION_COLUMN_DATA_TYPE", message));
        }
        keys.push(index);
        Ok((name.clone(), Partition::Dynamic(data_type.clone())))
    };
    let partitions = write.partition_columns.iter().map(partition).collect::<Result<_>>()?;
    Ok((partitions, keys))
}

fn reordered(query: &Query, order: &[usize]) -> Result<Query> {
    let fields = query.plan.schema().columns();
    let exprs = order.iter().map(|&index| Expr::Column(fields[index].clone()).alias(format!("written#{index}")));
    Ok(Query {
        plan: LogicalPlan::Projection(Projection::try_new(exprs.collect(), query.plan.clone().into())?),
        columns: order.iter().map(|&index| query.columns[index].clone()).collect(),
        observations: query.observations.clone(),
    })
}

fn is_dynamic(options: &BTreeMap<String, String>, conf: &Conf) -> Result<bool> {
    let mode = options.get("partitionoverwritemode").cloned().unwrap_or_else(|| conf.get(&PARTITION_OVERWRITE_MODE));
    match mode.trim().to_lowercase().as_str() {
        "static" => Ok(false),
        "dynamic" => Ok(true),
        _ => {
            let message = format!("The partitionOverwriteMode '{mode}' is neither 'static' nor 'dynamic'.");
            Err(SparkError::plain(ErrorKind::IllegalArgument, message))
        }
    }
}

fn marks_success(options: &BTreeMap<String, String>, conf: &Conf) -> bool {
    let key = MARK_SUCCESS.key().trim_start_matches("spark.hadoop.");
    let given = options.get(key).map(String::as_str).or(conf.explicit(key));
    given.map_or_else(|| conf.get(&MARK_SUCCESS), |text| !text.trim().eq_ignore_ascii_case("false"))
}

fn most_rows_per_file(options: &BTreeMap<String, String>, conf: &Conf) -> Result<usize> {
    let invalid =
        |text| SparkError::plain(ErrorKind::NumberFormat, format!("maxRecordsPerFile is no number: \"{text}\""));
    let given = options.get("maxrecordsperfile").map(|text| text.parse::<i64>().map_err(|_| invalid(text)));
    let most = given.transpose()?.unwrap_or_else(|| conf.get(&MAX_RECORDS_PER_FILE));
    Ok(usize::try_from(most).ok().filter(|&most| most > 0).unwrap_or(usize::MAX))
}

//! Writes a query's rows to files, in its last stage.

use std::sync::Arc;

use arrow::datatypes::DataType;
use ferro_conf::Conf;
use ferro_engine::batch::positional;
use ferro_engine::plan::{Dataset, Kind, Operator};
use ferro_engine::storage::{Location, Storage};
use ferro_engine::write::{Job, Uploads, Write, commit};
use ferro_functions::Result;

use crate::{Cluster, Stage};

/// Returns the folders that got files. `rows` is not polled if the save mode forbids the write.
/// Without a `write`, the rows are computed and dropped.
pub async fn write(
    rows: impl Future<Output = Result<Dataset>>,
    write: Option<Write>,
    cluster: &dyn Cluster,
    conf: &Conf,
) -> Result<Vec<Location>> {
    let run_tasks = move |job: Option<Job>, uploads: Option<Arc<Uploads>>| async move {
        let Dataset { root, splits, parents } = rows.await?;
        let label = job.as_ref().map_or_else(String::new, |job| job.write.location.to_string());
        let root = Operator::new(Kind::Write(job.map(Box::new)), vec![root], &positional([DataType::Binary]));
        let stage = Stage::new(Dataset { root: Operator { label, ..root }, splits, parents }, None)?;
        cluster.collect(Stage { uploads, ..stage }).await
    };
    match write {
        Some(write) => commit(write, &Storage::new(conf), |job, uploads| run_tasks(Some(job), uploads)).await,
        None => run_tasks(None, None).await.map(|_| Vec::new()),
    }
}

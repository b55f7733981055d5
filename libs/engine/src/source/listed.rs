//! Opens a file that the driver has listed.

use std::fmt::Display;
use std::sync::Arc;
use std::time::SystemTime;

use datafusion::error::Result;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use ferro_functions::{ErrorKind, SparkError};
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};

use crate::plan::FileRange;

const MISSING: &str = "The file does not exist. Every executor must see it at the same path as the driver.";
const CHANGED: &str = "The file has changed since it was listed. Create the DataFrame or view again.";

pub(crate) async fn open(listed: &FileRange, runtime: &RuntimeEnv) -> Result<(Arc<dyn ObjectStore>, ObjectMeta)> {
    let (path, store) = (&listed.path, runtime.object_store(ObjectStoreUrl::local_filesystem())?);
    let location = Path::from_absolute_path(path).map_err(|error| unreadable(path, "NO_HINT", error))?;
    let object = store.head(&location).await.map_err(|error| match error {
        object_store::Error::NotFound { .. } => unreadable(path, "FILE_NOT_EXIST", MISSING),
        error => unreadable(path, "NO_HINT", error),
    })?;
    // The splits of a stage tile the file as it was listed: on another version they would lose or repeat rows.
    if object.size != listed.size || SystemTime::from(object.last_modified) != listed.modified {
        return Err(unreadable(path, "NO_HINT", CHANGED).into());
    }
    Ok((store, object))
}

pub(crate) fn unreadable(path: &str, reason: &str, detail: impl Display) -> SparkError {
    let message = format!("Encountered error while reading file file://{path}. {detail}");
    SparkError::new(ErrorKind::Spark, format!("FAILED_READ_FILE.{reason}"), message)
}

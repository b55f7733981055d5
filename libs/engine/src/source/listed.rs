//! Opens a file that the driver has listed.

use std::fmt::Display;
use std::sync::Arc;
use std::time::SystemTime;

use datafusion::error::Result;
use ferro_functions::{ErrorKind, SparkError};
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};

use crate::plan::FileRange;
use crate::storage::{Location, Storage};

const MISSING: &str = "The file does not exist. Every executor must see it at the same path as the driver.";
const CHANGED: &str = "The file has changed since it was listed. Create the DataFrame or view again.";

pub(crate) async fn open(listed: &FileRange, storage: &Storage) -> Result<(Arc<dyn ObjectStore>, ObjectMeta)> {
    let (path, (store, key)) = (&listed.path, storage.store(&listed.path)?);
    let object = store.head(&key).await.map_err(|error| match error {
        object_store::Error::NotFound { .. } => unreadable(path, "FILE_NOT_EXIST", MISSING),
        error => unreadable(path, "NO_HINT", error),
    })?;
    let is_same = match listed.e_tag {
        Some(_) => object.e_tag == listed.e_tag,
        None => SystemTime::from(object.last_modified) == listed.modified,
    };
    // The splits of a stage tile the file as it was listed: on another version they would lose or repeat rows.
    if object.size != listed.size || !is_same {
        return Err(unreadable(path, "NO_HINT", CHANGED).into());
    }
    Ok((store, object))
}

pub(crate) fn unreadable(path: &Location, reason: &str, detail: impl Display) -> SparkError {
    let message = format!("Encountered error while reading file {}. {detail}", path.uri());
    SparkError::new(ErrorKind::Spark, format!("FAILED_READ_FILE.{reason}"), message)
}

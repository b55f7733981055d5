//! The files that every executor gets: broadcasts, and what users add.

use std::collections::BTreeMap;

use bytes::Bytes;
use ferro_functions::{ErrorKind, Result, SparkError};

/// With the executor's folder before it, a name must still be a path that Linux takes.
const LONGEST_NAME: usize = 1024;
const LONGEST_PART: usize = 255;

/// An executor that cannot store a file stops, so a name that could not be a file's is refused here.
pub(super) fn check_name(name: &str, shared: &BTreeMap<String, Bytes>) -> Result<()> {
    let mut folders = name.match_indices('/').map(|(end, _)| &name[..end]);
    let as_folder = format!("{name}/");
    let problem = if name.split('/').any(|part| matches!(part, "" | "." | "..") || part.contains('\0')) {
        "must be a relative path that stays in its folder".to_owned()
    } else if name.len() > LONGEST_NAME || name.split('/').any(|part| part.len() > LONGEST_PART) {
        format!("is too long: the limits are {LONGEST_NAME} bytes, and {LONGEST_PART} between slashes")
    } else if folders.any(|folder| shared.contains_key(folder)) {
        "has an earlier file in place of a folder".to_owned()
    } else if shared.range(as_folder.clone()..).next().is_some_and(|(other, _)| other.starts_with(&as_folder)) {
        "is that of a folder with earlier files".to_owned()
    } else {
        return Ok(());
    };
    Err(SparkError::new(ErrorKind::IllegalArgument, "INVALID_ARTIFACT_PATH", format!("The name '{name}' {problem}.")))
}

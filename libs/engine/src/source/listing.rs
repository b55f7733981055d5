//! Finds the files that a path names, as Spark does.

use ferro_functions::{Result, SparkError};

use crate::plan::FileRange;
use crate::storage::{Location, Storage, not_found};

/// The whole of each file that `given` names: a file, a folder or a glob. A folder's files come in name order.
pub(super) async fn list(storage: &Storage, given: &str) -> Result<Vec<FileRange>> {
    let location = Location::parse(given)?;
    let roots = storage.glob(&location).await?;
    if roots.is_empty() {
        return Err(not_found(&location));
    }
    let mut files = Vec::new();
    for root in roots {
        let entries = if root.is_folder { storage.children(&root.location).await? } else { vec![root] };
        for entry in entries {
            let name = entry.location.name();
            if entry.is_folder && name.contains('=') && !name.starts_with('.') {
                return Err(SparkError::unsupported(format!("partitioned folders, such as {}", entry.location)));
            }
            if !entry.is_folder && !is_hidden(name) && entry.size > 0 {
                files.push(FileRange::whole(entry));
            }
        }
    }
    Ok(files)
}

/// Markers such as `_SUCCESS`, checksums, and copies in progress.
fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.']) || name.ends_with("._COPYING_")
}

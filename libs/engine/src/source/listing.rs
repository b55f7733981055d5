//! Finds the files that a path names, as Spark does.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ferro_functions::{ErrorKind, Result, SparkError};
use url::Url;

use crate::plan::FileRange;

/// The whole of each file that `given` names: a file, a folder or a glob. A folder's files come in name order.
pub(super) fn list(given: &str) -> Result<Vec<FileRange>> {
    let path = local_path(given)?;
    let roots = if path.exists() { vec![path.clone()] } else { expand(&path)? };
    if roots.is_empty() {
        return Err(SparkError::analysis("PATH_NOT_FOUND", format!("Path does not exist: file:{}.", path.display())));
    }
    let mut files = Vec::new();
    for root in roots {
        let entries =
            if root.is_dir() { children(&root).map_err(|error| unreadable(&root, &error))? } else { vec![root] };
        for entry in entries {
            let name = entry.file_name().unwrap_or_default().to_string_lossy();
            if entry.is_dir() && name.contains('=') && !name.starts_with('.') {
                return Err(SparkError::unsupported(format!("partitioned folders, such as {}", entry.display())));
            }
            if !entry.is_dir() && !is_hidden(&name) {
                files.push(describe(&entry).map_err(|error| unreadable(&entry, &error))?);
            }
        }
    }
    files.retain(|file| file.size > 0);
    Ok(files)
}

fn local_path(given: &str) -> Result<PathBuf> {
    let path = match Url::parse(given) {
        // Hadoop's paths are not percent-encoded, so the text counts as it is.
        Ok(url) if url.scheme() == "file" && url.host().is_none() => {
            given.split_once(':').map_or(given, |(_, rest)| rest)
        }
        Ok(url) if url.has_host() => return Err(SparkError::unsupported(format!("paths on {}://", url.scheme()))),
        _ => given,
    };
    std::path::absolute(path).map_err(|error| unreadable(Path::new(given), &error))
}

fn expand(pattern: &Path) -> Result<Vec<PathBuf>> {
    let pattern = pattern.to_string_lossy();
    if pattern.contains('{') {
        return Err(SparkError::unsupported("{a,b} alternatives in paths"));
    }
    let Ok(matches) = glob::glob(&pattern.replace("[^", "[!").replace("**", "*")) else { return Ok(Vec::new()) };
    matches.map(|found| found.map_err(|error| unreadable(error.path(), error.error()))).collect()
}

fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut children = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    Ok(children)
}

/// Markers such as `_SUCCESS`, checksums, and copies in progress.
fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.']) || name.ends_with("._COPYING_")
}

fn describe(path: &Path) -> io::Result<FileRange> {
    let metadata = fs::metadata(path)?;
    let size = metadata.len();
    Ok(FileRange { path: path.to_string_lossy().into_owned(), size, modified: metadata.modified()?, bytes: 0..size })
}

fn unreadable(path: &Path, error: &io::Error) -> SparkError {
    SparkError::new(ErrorKind::Spark, "FAILED_READ_FILE.NO_HINT", format!("Cannot list {}: {error}", path.display()))
}

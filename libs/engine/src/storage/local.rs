//! Lists and deletes files of this machine. `object_store` knows no empty folders, and cannot skip hidden ones.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use ferro_functions::{Result, SparkError};

use super::{Entry, Location, failed};

pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(SparkError::internal)?
}

pub(super) fn status(location: Location) -> Result<Option<Entry>> {
    let metadata = fs::metadata(path(&location));
    describe(location, metadata)
}

pub(super) fn children(folder: &Location, wanted: fn(&str) -> bool) -> Result<Vec<Entry>> {
    let unlisted = |error| failed("list", folder, error);
    let mut children = Vec::new();
    for child in if_there(fs::read_dir(path(folder))).map_err(unlisted)?.into_iter().flatten() {
        let child = child.map_err(unlisted)?;
        let name = child.file_name();
        if wanted(&name.to_string_lossy()) {
            let name = name.to_str().ok_or_else(|| failed("list", folder, format!("{name:?} is not UTF-8")))?;
            let is_link = child.file_type().is_ok_and(|kind| kind.is_symlink());
            let metadata = if is_link { fs::metadata(child.path()) } else { child.metadata() };
            children.extend(describe(folder.join(name), metadata)?);
        }
    }
    Ok(children)
}

pub(super) fn files_under(folder: Location, wanted: fn(&str) -> bool) -> Result<Vec<Entry>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder]);
    while let Some(folder) = folders.pop() {
        for child in children(&folder, wanted)? {
            if child.is_folder { folders.push(child.location) } else { files.push(child) }
        }
    }
    Ok(files)
}

pub(super) fn delete(location: &Location) -> Result<()> {
    let path = path(location);
    let deleted = fs::symlink_metadata(path)
        .and_then(|metadata| if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) });
    if_there(deleted).map(drop).map_err(|error| failed("delete", location, error))
}

fn describe(location: Location, metadata: io::Result<Metadata>) -> Result<Option<Entry>> {
    let found = if_there(metadata.and_then(|metadata| Ok((metadata.modified()?, metadata))));
    Ok(found.map_err(|error| failed("list", &location, error))?.map(|(modified, metadata)| {
        let is_folder = metadata.is_dir();
        Entry { location, is_folder, size: if is_folder { 0 } else { metadata.len() }, modified, e_tag: None }
    }))
}

/// Others may delete a file at any time, even between its listing and the next call.
fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn path(location: &Location) -> &Path {
    location.local_path().unwrap_or(Path::new(""))
}

//! What is at a location, and below it.

use std::time::SystemTime;

use ferro_functions::Result;

use super::{Location, Storage, local};

/// A file or a folder, as it was listed. On S3, a folder is there if any key starts with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub location: Location,
    pub is_folder: bool,
    pub size: u64,
    pub modified: SystemTime,
    /// On S3, what tells one version of a file from the next.
    pub e_tag: Option<String>,
}

impl Entry {
    pub(super) fn folder(location: Location) -> Self {
        Self { location, is_folder: true, size: 0, modified: SystemTime::UNIX_EPOCH, e_tag: None }
    }
}

impl Storage {
    pub async fn status(&self, location: &Location) -> Result<Option<Entry>> {
        let location = location.clone();
        match location.local_path() {
            Some(_) => local::blocking(move || local::status(location)).await,
            None => self.bucket(&location)?.status(&location).await,
        }
    }

    pub async fn exists(&self, location: &Location) -> Result<bool> {
        Ok(self.status(location).await?.is_some())
    }

    /// The files and folders in `folder`, in order. What is no folder has none.
    pub async fn children(&self, folder: &Location) -> Result<Vec<Entry>> {
        let folder = folder.clone();
        Ok(in_order(match folder.local_path() {
            Some(_) => local::blocking(move || local::children(&folder, |_| true)).await?,
            None => self.bucket(&folder)?.children(&folder).await?,
        }))
    }

    /// The files at any depth below `folder`, in order, but for those that lie behind a name that is not `wanted`.
    pub async fn files_under(&self, folder: &Location, wanted: fn(&str) -> bool) -> Result<Vec<Entry>> {
        let folder = folder.clone();
        Ok(in_order(match folder.local_path() {
            Some(_) => local::blocking(move || local::files_under(folder, wanted)).await?,
            None => self.bucket(&folder)?.files_under(&folder, wanted).await?,
        }))
    }
}

pub(super) fn in_order(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by(|left, right| left.location.cmp(&right.location));
    entries
}

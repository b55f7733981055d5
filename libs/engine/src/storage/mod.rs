//! Files, on this machine or on S3.
//!
//! A [`Location`] says where a file is. A [`Storage`] holds the settings with which it is reached.

mod glob;
mod listing;
mod local;
mod location;
mod s3;
mod transfer;

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display};
use std::sync::Arc;

use ferro_conf::Conf;
use ferro_conf::settings::storage::{PART_SIZE, S3_PREFIX};
use ferro_functions::{ErrorKind, Result, SparkError};
use itertools::Itertools;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use serde::{Deserialize, Serialize};

pub(crate) use glob::name_test;
pub use listing::Entry;
pub use location::Location;
use s3::Bucket;
pub(crate) use s3::REQUESTS_AT_ONCE;

/// S3 refuses smaller parts, but for an upload's last.
const SMALLEST_PART: u64 = 5 << 20;
const LARGEST_PART: u64 = 5 << 30;

/// The `fs.s3a.*` settings, by what follows that prefix. Clients are kept by the process, so this is cheap to make.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Storage(Arc<BTreeMap<String, String>>);

impl Storage {
    /// As in Spark, a session may leave out `spark.hadoop.`, and such a setting wins.
    pub fn new(conf: &Conf) -> Self {
        let submitted = conf.iter().filter_map(|(key, value)| Some((key.strip_prefix(S3_PREFIX)?, value)));
        Self::default().with_settings(submitted.chain(conf.iter().filter_map(as_s3_setting)))
    }

    /// Adds the `fs.s3a.*` options of a reader or a writer.
    pub fn with_options(&self, options: &BTreeMap<String, String>) -> Self {
        self.with_settings(options.iter().filter_map(|(key, value)| as_s3_setting((key, value))))
    }

    /// These settings, and over them those of `other`.
    pub fn with(&self, other: &Self) -> Self {
        if other.0.is_empty() { self.clone() } else { self.with_settings(other.settings()) }
    }

    /// The same settings, for clients that share no connections with others. A connection needs the runtime that made it.
    pub fn apart(&self, purpose: &str) -> Self {
        self.with_settings(std::iter::once(("purpose", purpose)))
    }

    fn with_settings<'a>(&self, added: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut settings = BTreeMap::clone(&self.0);
        settings.extend(added.map(|(key, value)| (key.to_owned(), value.trim().to_owned())));
        Self(Arc::new(settings))
    }

    fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The store retries by itself, and its errors hold no secrets.
    pub fn store(&self, location: &Location) -> Result<(Arc<dyn ObjectStore>, Path)> {
        let store: Arc<dyn ObjectStore> = match location.local_path() {
            Some(_) => Arc::new(LocalFileSystem::new()),
            None => self.bucket(location)?.store.clone(),
        };
        Ok((store, location.key()?))
    }

    /// For uploads to S3 that one process starts and another completes.
    pub fn multipart(&self, location: &Location) -> Result<(Arc<dyn MultipartStore>, Path)> {
        let store: Arc<dyn MultipartStore> = self.bucket(location)?.store.clone();
        Ok((store, location.key()?))
    }

    pub fn part_size(&self, location: &Location) -> Result<usize> {
        Ok(self.bucket(location)?.conf.get(&PART_SIZE).0.clamp(SMALLEST_PART, LARGEST_PART) as usize)
    }

    fn bucket(&self, location: &Location) -> Result<Arc<Bucket>> {
        Bucket::open(self, location)
    }

    /// A file that is not there is no error.
    pub async fn delete_files(&self, files: Vec<Location>) -> Result<()> {
        for (root, files) in files.into_iter().into_group_map_by(Location::root) {
            match root.local_path() {
                Some(_) => local::blocking(move || files.iter().try_for_each(local::delete)).await?,
                None => self.bucket(&root)?.delete(files).await?,
            }
        }
        Ok(())
    }

    /// Deletes a file, or a folder with all that it holds. A symbolic link is deleted, and not followed.
    pub async fn delete_all(&self, location: &Location) -> Result<()> {
        let location = location.clone();
        match location.local_path() {
            Some(_) => local::blocking(move || local::delete(&location)).await,
            None => self.bucket(&location)?.delete_all(&location).await,
        }
    }
}

impl Debug for Storage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Storage")
    }
}

fn as_s3_setting<'a>((key, value): (&'a str, &'a str)) -> Option<(&'a str, &'a str)> {
    Some((key.strip_prefix("fs.s3a.")?, value))
}

/// The error for something that could not be done to a file. A task that raises it is tried again.
pub fn failed(verb: &str, location: &Location, cause: impl Display) -> SparkError {
    SparkError::new(ErrorKind::Spark, "FAILED_FILE_OPERATION", format!("Cannot {verb} {location}: {cause}"))
}

pub fn not_found(location: &Location) -> SparkError {
    SparkError::analysis("PATH_NOT_FOUND", format!("Path does not exist: {location}."))
}

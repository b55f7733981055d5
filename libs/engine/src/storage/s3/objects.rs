//! A bucket's keys as files and folders.
//!
//! Hadoop and the web consoles mark a folder with an empty object whose key ends in a slash. `object_store` drops that
//! slash, so in a listing such a marker looks like an empty file.

use std::collections::HashSet;

use ferro_conf::settings::storage::{RETRY_INTERVAL, RETRY_LIMIT};
use ferro_functions::Result;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::{Error, ObjectMeta, ObjectStore, ObjectStoreExt};

use super::{Bucket, REQUESTS_AT_ONCE};
use crate::storage::{Entry, Location, failed};

const DELETE_RETRIES: usize = 3;

impl Bucket {
    /// Lists first, since most paths are folders, and since the answer to a refused HEAD gives no reason.
    pub async fn status(&self, location: &Location) -> Result<Option<Entry>> {
        let options = PaginatedListOptions { max_keys: Some(1), ..Default::default() };
        let is_root = location.path().is_empty();
        let file = async { if is_root { Ok(None) } else { self.file(location).await } };
        match self.store.list_paginated(Some(&prefix(location)), options).await {
            Ok(page) if is_root || page.page_token.is_some() || !page.result.objects.is_empty() => {
                Ok(Some(Entry::folder(location.clone())))
            }
            Ok(_) => file.await,
            // A policy may let a user read a file, but not list.
            Err(refusal) => file.await.ok().flatten().map(Some).ok_or_else(|| failed("list", location, refusal)),
        }
    }

    async fn file(&self, location: &Location) -> Result<Option<Entry>> {
        match self.store.head(&location.key()?).await {
            Err(Error::NotFound { .. }) => Ok(None),
            found => Ok(Some(entry(&location.root(), found.map_err(|error| failed("read", location, error))?))),
        }
    }

    pub async fn children(&self, folder: &Location) -> Result<Vec<Entry>> {
        let (root, listing) = (folder.root(), self.store.list_with_delimiter(Some(&folder.key()?)).await);
        let listing = listing.map_err(|error| failed("list", folder, error))?;
        let files = listing.objects.into_iter().map(|object| entry(&root, object));
        let folders = listing.common_prefixes.iter().map(|prefix| Entry::folder(root.join(prefix.as_ref())));
        Ok(files.chain(folders).filter(|entry| entry.location != *folder).collect())
    }

    pub async fn files_under(&self, folder: &Location, wanted: fn(&str) -> bool) -> Result<Vec<Entry>> {
        let objects = self.objects_under(folder).await?;
        let mut folders = HashSet::from([folder.clone()]);
        for object in &objects {
            let mut parent = object.location.parent();
            while let Some(known) = parent.filter(|parent| folders.insert(parent.clone())) {
                parent = known.parent();
            }
        }
        let is_wanted =
            |object: &Entry| object.location.relative_to(folder).is_some_and(|path| path.split('/').all(wanted));
        let (empty, mut files): (Vec<_>, Vec<_>) =
            objects.into_iter().filter(is_wanted).partition(|file| file.size == 0);
        // Only asking tells an empty file from the marker of an empty folder.
        let doubtful = empty.into_iter().filter(|entry| !folders.contains(&entry.location)).collect_vec();
        let answers = stream::iter(doubtful).map(|entry| async move { self.file(&entry.location).await });
        let answers: Vec<_> = answers.buffer_unordered(REQUESTS_AT_ONCE).try_collect().await?;
        files.extend(answers.into_iter().flatten());
        Ok(files)
    }

    /// Files and markers.
    async fn objects_under(&self, folder: &Location) -> Result<Vec<Entry>> {
        let (root, objects) = (folder.root(), self.store.list(Some(&folder.key()?)));
        objects.map_ok(|object| entry(&root, object)).try_collect().await.map_err(|error| failed("list", folder, error))
    }

    /// The client repeats neither a request to delete many keys, nor the single keys that fail in one.
    pub async fn delete(&self, files: Vec<Location>) -> Result<()> {
        let Some(first) = files.first() else { return Ok(()) };
        let mut left: HashSet<_> = files.iter().map(Location::key).try_collect()?;
        let mut retries = self.conf.get(&RETRY_LIMIT).min(DELETE_RETRIES);
        loop {
            let keys = stream::iter(left.iter().cloned().map(Ok).collect_vec());
            let (mut outcomes, mut failure) = (self.store.delete_stream(keys.boxed()), None);
            while let Some(outcome) = outcomes.next().await {
                match outcome {
                    Ok(key) => _ = left.remove(&key),
                    Err(Error::NotFound { .. }) => {}
                    Err(error) => failure = Some(error),
                }
            }
            let Some(error) = failure else { return Ok(()) };
            if retries == 0 || matches!(error, Error::PermissionDenied { .. }) {
                return Err(failed("delete files in", &first.parent().unwrap_or_else(|| first.root()), error));
            }
            retries -= 1;
            tokio::time::sleep(self.conf.get(&RETRY_INTERVAL)).await;
        }
    }

    pub async fn delete_all(&self, location: &Location) -> Result<()> {
        let mut objects = self.objects_under(location).await?;
        if objects.is_empty() && !location.path().is_empty() {
            objects.extend(self.file(location).await?);
        }
        self.delete(objects.iter().map(|object| object.location.clone()).collect()).await?;
        if objects.iter().all(|object| object.size > 0) {
            return Ok(());
        }
        // Whatever is still there and empty is a marker.
        let markers = self.objects_under(location).await?.into_iter().filter(|object| object.size == 0).collect_vec();
        let deletions = stream::iter(markers).map(|marker| async move { self.delete_marker(&marker.location).await });
        deletions.buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
    }
}

/// What the keys in a folder start with.
pub(super) fn prefix(folder: &Location) -> String {
    if folder.path().is_empty() { String::new() } else { format!("{}/", folder.path()) }
}

fn entry(root: &Location, object: ObjectMeta) -> Entry {
    let ObjectMeta { location, last_modified, size, e_tag, .. } = object;
    Entry { location: root.join(location.as_ref()), is_folder: false, size, modified: last_modified.into(), e_tag }
}

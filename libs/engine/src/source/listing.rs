//! Finds the files that a read names, as Spark does.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, SystemTime};

use arrow::array::AsArray;
use arrow::datatypes::TimestampMicrosecondType;
use ferro_functions::formats::{Options, folder_names};
use ferro_functions::{ErrorKind, Result, SparkError, SparkType, Zone};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use super::Read;
use super::partitions::{Folder, discover};
use crate::plan::FileRange;
use crate::storage::{Entry, Location, Storage, name_test, not_found};

const LISTINGS_AT_ONCE: usize = 32;

pub(super) struct Listing {
    /// What the paths name, after globs.
    pub roots: Vec<Location>,
    /// Each root's files come in name order. Some may be empty.
    pub files: Vec<FileRange>,
    /// The partitions, by [`FileRange::folder`].
    pub folders: Vec<Folder>,
}

pub(super) async fn list(read: &Read, options: &Options, storage: &Storage) -> Result<Listing> {
    let given: Vec<_> = read.paths.iter().map(|path| Location::parse(path)).try_collect()?;
    let mut listing = match (&read.folders, &read.partitions) {
        (Some(folders), Some(columns)) if !columns.is_empty() => {
            let folders = folders.iter().map(|(values, location)| Folder::declared(location, columns, values));
            tracked(given, folders.collect(), storage).await?
        }
        _ => found(given, read.partitions.is_some(), options, storage).await?,
    };
    let has_name = options.get("pathGlobFilter").map(name_test).transpose()?;
    let (after, before) = (time_option(options, "modifiedAfter")?, time_option(options, "modifiedBefore")?);
    listing.files.retain(|file| {
        has_name.as_ref().is_none_or(|has_name| has_name(file.path.name()))
            && after.is_none_or(|after| file.modified > after)
            && before.is_none_or(|before| file.modified < before)
    });
    Ok(listing)
}

async fn tracked(roots: Vec<Location>, folders: Vec<Folder>, storage: &Storage) -> Result<Listing> {
    let locations = folders.iter().map(|folder| folder.location.clone()).enumerate().collect_vec();
    let listings = stream::iter(locations).map(|(folder, location)| async move {
        let children = storage.children(&location).await?.into_iter();
        let files = children.filter(|entry| !entry.is_folder && is_visible(entry.location.name()));
        Result::<_>::Ok(files.map(|entry| FileRange { folder, ..FileRange::whole(entry) }).collect_vec())
    });
    Ok(Listing { roots, files: listings.buffered(LISTINGS_AT_ONCE).try_concat().await?, folders })
}

async fn found(given: Vec<Location>, is_table: bool, options: &Options, storage: &Storage) -> Result<Listing> {
    let matches = stream::iter(given.clone()).map(|location| async move {
        let matches = storage.glob(&location).await?;
        if matches.is_empty() && !is_table { Err(not_found(&location)) } else { Ok(matches) }
    });
    let roots: Vec<Entry> = matches.buffered(LISTINGS_AT_ONCE).try_concat().await?;
    let listings = stream::iter(roots.clone()).map(|root| async move {
        let files = match root.is_folder {
            true => storage.files_under(&root.location, is_visible).await?,
            false => Vec::from_iter(Some(root.clone()).filter(|file| is_visible(file.location.name()))),
        };
        let is_direct =
            |file: &Entry| file.location.relative_to(&root.location).is_some_and(|rest| !rest.contains('/'));
        Result::<_>::Ok(files.into_iter().map(|file| (is_direct(&file), FileRange::whole(file))).collect_vec())
    });
    let files: Vec<(bool, FileRange)> = listings.buffered(LISTINGS_AT_ONCE).try_concat().await?;
    let locations = roots.iter().map(|root| root.location.clone()).chain(given.into_iter().filter(|_| is_table));
    let mut listing = Listing { roots: locations.unique().collect(), files: Vec::new(), folders: Vec::new() };
    if options.flag("recursiveFileLookup", false)? {
        listing.files.extend(files.into_iter().map(|(_, file)| file));
        return Ok(listing);
    }
    let bases = bases(&roots, options, storage).await?;
    let leaves = files.iter().filter_map(|(_, file)| file.path.parent()).dedup().unique();
    listing.folders = discover(leaves, &bases, options)?;
    if listing.folders.is_empty() {
        listing.files.extend(files.into_iter().filter_map(|(is_direct, file)| is_direct.then_some(file)));
        return Ok(listing);
    }
    let numbers: HashMap<_, _> = listing.folders.iter().map(|folder| &folder.location).zip(0..).collect();
    let files = files.into_iter().unique_by(|(_, file)| file.path.clone());
    listing.files =
        files.filter_map(|(_, file)| Some(FileRange { folder: *numbers.get(&file.path.parent()?)?, ..file })).collect();
    Ok(listing)
}

/// The folders below which names may hold partition values.
async fn bases(roots: &[Entry], options: &Options, storage: &Storage) -> Result<HashSet<Location>> {
    let Some(given) = options.get("basePath") else {
        let folder = |root: &Entry| if root.is_folder { Some(root.location.clone()) } else { root.location.parent() };
        return Ok(roots.iter().filter_map(folder).collect());
    };
    let (base, illegal) = (Location::parse(given)?, |message| SparkError::plain(ErrorKind::IllegalArgument, message));
    if !storage.status(&base).await?.is_some_and(|entry| entry.is_folder) {
        return Err(illegal(format!("Option 'basePath' must be a directory, which {base} is not.")));
    }
    match roots.iter().find(|root| !root.location.is_within(&base)) {
        Some(root) => Err(illegal(format!("Wrong basePath {base} for the root path: {}", root.location))),
        None => Ok(HashSet::from([base])),
    }
}

/// Markers such as `_SUCCESS` and EMR's for folders, checksums, and copies in progress are not.
fn is_visible(name: &str) -> bool {
    // A partition column may start with `_`.
    let is_hidden = name.starts_with('.') || name.starts_with('_') && !name.contains('=');
    !(is_hidden || name.ends_with("._COPYING_") || name.ends_with("_$folder$"))
}

fn time_option(options: &Options, name: &str) -> Result<Option<SystemTime>> {
    let Some(text) = options.get(name) else { return Ok(None) };
    let instant = folder_names::convert(&[Some(text)], &SparkType::Timestamp, options.zone(Zone::UTC)?)?;
    let micros = instant.as_primitive::<TimestampMicrosecondType>().iter().flatten().next().ok_or_else(|| {
        let message = format!("The option {name} must be a timestamp such as 2020-06-01T13:00:00, not '{text}'.");
        SparkError::analysis("_LEGACY_ERROR_TEMP_1240", message)
    })?;
    Ok(Some(SystemTime::UNIX_EPOCH + Duration::from_micros(micros.try_into().unwrap_or(0))))
}

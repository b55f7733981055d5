//! Fetches what a program adds from S3, so that the program needs no client and no credentials of its own.

use ferro_engine::storage::{Location, Storage, not_found};
use ferro_functions::Result;
use futures::StreamExt;
use serde_json::{Value, json};

use super::{Packets, packet};

/// The paths within a folder, or null for a file.
pub(super) async fn contents(storage: &Storage, path: &str) -> Result<Value> {
    let location = Location::parse(path)?;
    if !storage.status(&location).await?.ok_or_else(|| not_found(&location))?.is_folder {
        return Ok(json!({"files": null}));
    }
    let files = storage.files_under(&location, |_| true).await?;
    Ok(json!({"files": Vec::from_iter(files.iter().filter_map(|file| file.location.relative_to(&location)))}))
}

pub(super) async fn fetch(storage: &Storage, path: &str) -> Result<Packets> {
    Ok(storage.stream(&Location::parse(path)?).await?.map(|piece| packet::encode(&json!({}), &[piece?])).boxed())
}

//! The files of RDDs. The program cuts a listing into partitions, and the engine reads and writes them.

use std::ops::Range;

use bytes::Bytes;
use ferro_engine::frames;
use ferro_engine::plan::{self, Dataset, FileFrames, FileRange, Kind, Operator, Split};
use ferro_engine::storage::{Entry, Location, Storage};
use ferro_engine::write::{Format, FormatKind, SaveMode, Write};
use ferro_functions::formats::Options;
use ferro_functions::{CastMode, Result, SparkType, StructField, Zone};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde_json::json;

use super::{invalid, packet};

const LISTINGS_AT_ONCE: usize = 32;

/// By Hadoop's rules: a folder stands for what is directly in it. Each entry has a frame, which [`read`] takes back.
pub(super) async fn list(storage: &Storage, pattern: &str) -> Result<Bytes> {
    let is_visible = |entry: &Entry| !entry.location.name().starts_with(['_', '.']);
    let location = Location::parse(pattern)?;
    let matches = storage.glob(&location).await?.into_iter().filter(is_visible).collect_vec();
    let missing = matches.is_empty().then(|| location.to_string());
    let listings = stream::iter(matches).map(|found| async move {
        if found.is_folder { storage.children(&found.location).await } else { Ok(vec![found]) }
    });
    let mut entries: Vec<Entry> = listings.buffered(LISTINGS_AT_ONCE).try_concat().await?;
    entries.retain(is_visible);
    let described = entries.iter().map(|entry| json!([entry.location.to_string(), entry.size, entry.is_folder]));
    let header = json!({"missing": missing, "entries": described.collect_vec()});
    let frames: Vec<_> = entries.into_iter().map(|entry| plan::encode(&FileRange::whole(entry))).try_collect()?;
    packet::encode(&header, &frames)
}

/// There is a frame from [`list`] for each range.
pub(super) fn read(what: FileFrames, partitions: Vec<Vec<Range<u64>>>, listed: &[Bytes]) -> Result<Dataset> {
    let mut listed = listed.iter();
    let mut range = |bytes: Range<u64>| -> Result<FileRange> {
        let file = plan::decode(listed.next().ok_or_else(|| invalid("there are fewer files than ranges"))?)?;
        Ok(FileRange { bytes, ..file })
    };
    let mut splits = Vec::new();
    for ranges in partitions {
        splits.push(Split::Files(ranges.into_iter().map(&mut range).try_collect()?));
    }
    let root = Operator::new(Kind::FileFrames(what), Vec::new(), &frames::SCHEMA);
    Ok(Dataset { root, splits, parents: Default::default() })
}

/// `codec` is the name of Hadoop's class.
pub(super) fn write(path: &str, codec: Option<&str>) -> Result<Write> {
    let options = Options::from_iter(codec.map(|codec| ("compression", codec)));
    let format = Format { kind: FormatKind::Frames, options, zone: Zone::UTC };
    let columns = vec![StructField::new("frame", SparkType::Binary, false)];
    format.check(&columns)?;
    Ok(Write {
        location: Location::parse(path)?,
        storage: Storage::default(),
        mode: SaveMode::ErrorIfExists,
        dynamic_overwrite: false,
        format,
        columns,
        partitions: Vec::new(),
        spelling: (CastMode::Legacy, Zone::UTC),
        most_rows_per_file: usize::MAX,
        marks_success: true,
    })
}

//! Files as the frames that an RDD's Python functions take.

use std::sync::Arc;

use bytes::Bytes;
use datafusion::error::Result;
use ferro_functions::formats::Charset;
use futures::{StreamExt, TryStreamExt, stream};

use super::blocks::Terminator;
use super::{Codec, Framing, Input, corrupt, files_ahead};
use crate::frames::{Frames, to_batch};
use crate::plan::{FileFrames, FileRange};
use crate::run::{Batches, Task};

pub(crate) fn frames(what: FileFrames, files: &[FileRange], task: &Task) -> Batches {
    let task = Arc::new(task.clone());
    let open = move |range| {
        let task = task.clone();
        async move { of_file(what, &Input::open(range, &task.storage, task.meter.clone()).await?) }
    };
    let frames = stream::iter(files.to_vec()).map(open).buffered(files_ahead(files)).try_flatten();
    // Each in a batch of its own, since a task may need only the first.
    frames.map(|frame: Result<Bytes>| to_batch(&[frame?])).boxed()
}

fn of_file(what: FileFrames, input: &Input) -> Result<Frames> {
    let (range, path) = (input.listed.bytes.clone(), input.path().clone());
    let name = Bytes::from(path.to_string());
    let pieces = match (what, Codec::of(&path)) {
        (FileFrames::Lines, Some(_)) if range.start > 0 => return Ok(stream::empty().boxed()),
        (FileFrames::Lines, _) => {
            let lines = Framing { terminator: Terminator::Line, charset: Some(Charset::Utf8), spans_lines: false };
            return Ok(lines.blocks(input, range)?.map_ok(Bytes::from).boxed());
        }
        (FileFrames::Expanded, Some(codec)) => {
            codec.expand(input.stream(range))?.map_err(move |error| corrupt(&path, "NO_HINT", &error)).boxed()
        }
        _ => first_bytes(input.stream(range.clone()), range.end.saturating_sub(range.start)),
    };
    let pieces = pieces.try_filter(|piece| std::future::ready(!piece.is_empty()));
    Ok(stream::iter([Ok(name)]).chain(pieces).chain(stream::iter([Ok(Bytes::new())])).boxed())
}

fn first_bytes(pieces: Frames, count: u64) -> Frames {
    let next = |(mut pieces, left): (Frames, u64)| async move {
        let piece = if left == 0 { None } else { pieces.try_next().await? };
        Result::<_>::Ok(piece.map(|piece| {
            let taken = left.min(piece.len() as u64);
            (piece.slice(..taken as usize), (pieces, left - taken))
        }))
    };
    stream::try_unfold((pieces, count), next).boxed()
}

//! An RDD's rows: frames of pickled objects, in one binary column.

use std::sync::{Arc, LazyLock};

use arrow::array::{BinaryArray, Int64Array, RecordBatch};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::cast::as_binary_array;
use datafusion::common::{exec_datafusion_err, exec_err};
use datafusion::error::{DataFusionError, Result};
use ferro_functions::{ErrorKind, SparkError};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt, TryStreamExt};

use crate::batch::{assemble, positional};
use crate::run::Batches;

pub type Frames = BoxStream<'static, Result<bytes::Bytes>>;

pub static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| positional([DataType::Binary]));
/// A frame's target partition, then the frame.
pub static ADDRESSED: LazyLock<SchemaRef> = LazyLock::new(|| positional([DataType::Int64, DataType::Binary]));

/// Frames that are ready are put in one batch, up to this many.
const FRAMES_PER_BATCH: usize = 64;

pub fn to_batch(frames: &[impl AsRef<[u8]>]) -> Result<RecordBatch> {
    assemble(&SCHEMA, vec![Arc::new(column(frames.iter())?)], frames.len())
}

fn column(frames: impl Iterator<Item = impl AsRef<[u8]>> + Clone) -> Result<BinaryArray> {
    if frames.clone().map(|frame| frame.as_ref().len()).sum::<usize>() > i32::MAX as usize {
        return exec_err!("A batch of pickled rows is larger than 2 GiB.");
    }
    Ok(BinaryArray::from_iter_values(frames))
}

/// The frames point into the batch.
pub fn of_batch(batch: &RecordBatch) -> Result<Vec<bytes::Bytes>> {
    let frames = batch.columns().last().ok_or_else(|| exec_datafusion_err!("a batch of frames has no column"))?;
    let frames = as_binary_array(frames)?;
    let values = bytes::Bytes::from_owner(Shared(frames.values().clone()));
    Ok(frames.value_offsets().windows(2).map(|ends| values.slice(ends[0] as usize..ends[1] as usize)).collect())
}

struct Shared(arrow::buffer::Buffer);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub(crate) fn unbatch(batches: Batches) -> Frames {
    batches.map(|batch| of_batch(&batch?).map(|frames| stream::iter(frames).map(Ok))).try_flatten().boxed()
}

pub(crate) fn batch(frames: Frames) -> Batches {
    frames.try_ready_chunks(FRAMES_PER_BATCH).map(|ready| to_batch(&ready.map_err(|error| error.1)?)).boxed()
}

/// Turns frames that alternate a big-endian partition number and a payload into [`ADDRESSED`] rows.
pub(crate) fn address(input: Batches) -> Batches {
    let pairs = unbatch(input).try_chunks(2).map(|pair| match pair.map_err(|error| error.1)?.as_slice() {
        [target, payload] if let Ok(target) = target[..].try_into() => {
            Ok((i64::from_be_bytes(target), payload.clone()))
        }
        _ => exec_err!("a shuffle's frames must alternate a partition number and a payload"),
    });
    let batch = |pairs: Vec<(i64, bytes::Bytes)>| {
        let targets = Int64Array::from_iter_values(pairs.iter().map(|pair| pair.0));
        assemble(&ADDRESSED, vec![Arc::new(targets), Arc::new(column(pairs.iter().map(|pair| &pair.1))?)], pairs.len())
    };
    pairs.try_ready_chunks(FRAMES_PER_BATCH).map(move |ready| batch(ready.map_err(|error| error.1)?)).boxed()
}

/// Alternates the frames of both sides.
pub(crate) fn zip(left: Batches, right: Batches) -> Batches {
    let pairs = stream::try_unfold((unbatch(left), unbatch(right)), |(mut left, mut right)| async move {
        match (left.try_next().await?, right.try_next().await?) {
            (Some(first), Some(second)) => Ok(Some((stream::iter([Ok(first), Ok(second)]), (left, right)))),
            (None, None) => Ok(None),
            _ => {
                let message = "Can only zip RDDs with same number of elements in each partition.";
                Err(DataFusionError::from(SparkError::new(ErrorKind::Runtime, "UNEQUAL_ZIP", message)))
            }
        }
    });
    batch(pairs.try_flatten().boxed())
}

/// Each left frame before each right frame. The right side is held in memory.
pub(crate) fn cartesian(left: Batches, right: Batches) -> Batches {
    let with_each = |right: Vec<bytes::Bytes>| {
        let right: Arc<[_]> = right.into();
        let pairs = unbatch(left).map_ok(move |first| {
            let right = right.clone();
            stream::iter((0..right.len()).flat_map(move |index| [Ok(first.clone()), Ok(right[index].clone())]))
        });
        pairs.try_flatten()
    };
    batch(unbatch(right).try_collect().map_ok(with_each).try_flatten_stream().boxed())
}

//! The files that an RDD is saved to. Python has made their bytes.

use arrow::array::RecordBatch;
use datafusion::error::Result;
use ferro_functions::formats::Options;

use super::compression::{Codec, Compressor};
use super::{Encoder, Encoders};
use crate::frames;

pub(super) fn encoders(options: &Options) -> Result<Encoders> {
    let codec = Codec::named(options.get("compression").unwrap_or("none"))?;
    Ok(Encoders {
        extension: codec.extension().to_owned(),
        open: Box::new(move |sink| Ok(Box::new(FramesFile(codec.compress(sink)?)))),
    })
}

struct FramesFile(Compressor);

impl Encoder for FramesFile {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        Ok(frames::of_batch(batch)?.iter().try_for_each(|frame| self.0.write_all(frame))?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(self.0.finish()?)
    }
}

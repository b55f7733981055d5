//! Batches as bytes, for disk and network: Arrow's IPC stream format.

use arrow::array::RecordBatch;
use arrow::buffer::Buffer;
use arrow::ipc::CompressionType;
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::{IpcWriteOptions, StreamWriter};
use bytes::Bytes;
use datafusion::error::Result;

use crate::batch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Lz4,
}

/// One whole stream, schema included.
pub fn encode(batch: &RecordBatch, compression: Compression) -> Result<Bytes> {
    let batch = batch::compact(batch)?;
    let codec = (compression == Compression::Lz4).then_some(CompressionType::LZ4_FRAME);
    let options = IpcWriteOptions::default().try_with_compression(codec)?;
    let bytes = Vec::with_capacity(batch::size(&batch) + 256 * (batch.num_columns() + 2));
    let mut writer = StreamWriter::try_new_with_options(bytes, batch.schema_ref(), options)?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?.into())
}

/// The batches point into `bytes` wherever alignment allows.
pub fn decode(bytes: Bytes) -> Result<Vec<RecordBatch>> {
    let (mut decoder, mut buffer, mut batches) = (StreamDecoder::new(), Buffer::from(bytes), Vec::new());
    while !buffer.is_empty() {
        batches.extend(decoder.decode(&mut buffer)?);
    }
    decoder.finish()?;
    Ok(batches)
}

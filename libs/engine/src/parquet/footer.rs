//! A Parquet file's footer. A process keeps those of large files, which many tasks and queries read.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use arrow::datatypes::TimeUnit;
use bytes::Bytes;
use datafusion::datasource::physical_plan::parquet::Int96Coercer;
use datafusion::error::Result;
use datafusion::parquet::arrow::ArrowStringType;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::errors::{ParquetError, Result as ParquetResult};
use datafusion::parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use parking_lot::Mutex;

use crate::plan::FileRange;
use crate::read::{Input, corrupt};

const KEPT_BYTES: usize = 64 << 20;
/// Most footers come with one read of this size.
const LIKELY_BYTES: usize = 64 << 10;

#[derive(Default)]
struct Kept {
    /// By the whole of a file's version.
    footers: HashMap<FileRange, ArrowReaderMetadata>,
    bytes: usize,
}

static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);

pub(super) async fn load(input: &Input) -> Result<ArrowReaderMetadata> {
    let version = FileRange { bytes: 0..input.listed.size, folder: 0, ..FileRange::clone(&input.listed) };
    if let Some(known) = KEPT.lock().footers.get(&version) {
        return Ok(known.clone());
    }
    let footer = input.clone().get_metadata(None).await.and_then(as_spark_reads);
    let footer = footer.map_err(|error| corrupt(input.path(), "CANNOT_READ_FILE_FOOTER", &error))?;
    if !input.is_small() {
        let mut kept = KEPT.lock();
        if kept.bytes > KEPT_BYTES {
            *kept = Kept::default();
        }
        kept.bytes += footer.metadata().memory_size();
        kept.footers.insert(version, footer.clone());
    }
    Ok(footer)
}

/// Spark goes by Parquet's own types, not by the Arrow schema that some writers add. INT96 is an instant.
fn as_spark_reads(footer: Arc<ParquetMetaData>) -> ParquetResult<ArrowReaderMetadata> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let strings = Some(ArrowStringType::Utf8View);
    let metadata = ArrowReaderMetadata::try_new(footer.clone(), options.clone().with_arrow_string_type(strings))?;
    let coercer = Int96Coercer::new(metadata.parquet_schema(), metadata.schema(), &TimeUnit::Microsecond);
    Ok(match coercer.with_timezone(Some("UTC".into())).coerce() {
        Some(schema) => ArrowReaderMetadata::try_new(footer, options.with_schema(Arc::new(schema)))?,
        None => metadata,
    })
}

impl Input {
    fn check_bounds(&self, range: &Range<u64>) -> ParquetResult<()> {
        let is_inside = range.start <= range.end && range.end <= self.listed.size;
        is_inside.then_some(()).ok_or_else(|| ParquetError::EOF("its footer points beyond its end".into()))
    }
}

impl AsyncFileReader for Input {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, ParquetResult<Bytes>> {
        self.get_byte_ranges(vec![range]).map_ok(|mut parts| parts.pop().unwrap_or_default()).boxed()
    }

    fn get_byte_ranges(&mut self, ranges: Vec<Range<u64>>) -> BoxFuture<'_, ParquetResult<Vec<Bytes>>> {
        async move {
            ranges.iter().try_for_each(|range| self.check_bounds(range))?;
            self.read_ranges(&ranges).await.map_err(|error| ParquetError::External(Box::new(error)))
        }
        .boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, ParquetResult<Arc<ParquetMetaData>>> {
        let (reader, size) = (ParquetMetaDataReader::new().with_prefetch_hint(Some(LIKELY_BYTES)), self.listed.size);
        reader.load_and_finish(self, size).map(|footer| Ok(Arc::new(mended(footer?)?))).boxed()
    }
}

/// Some writers give a dictionary's offset as 0, to say that they do not record it.
fn mended(footer: ParquetMetaData) -> ParquetResult<ParquetMetaData> {
    let mut builder = footer.into_builder();
    let mut groups = builder.take_row_groups();
    for chunk in groups.iter_mut().flat_map(|group| group.columns_mut()) {
        if chunk.dictionary_page_offset() == Some(0) {
            *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
        }
    }
    Ok(builder.set_row_groups(groups).build())
}

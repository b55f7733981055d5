//! One Parquet file.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{Schema, TimeUnit};
use bytes::Bytes;
use datafusion::datasource::physical_plan::parquet::Int96Coercer;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::error::Result;

use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::parquet::arrow::ArrowStringType;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, RowGroupMetaData};

use ferro_functions::SparkType;

use itertools::Itertools;

use object_store::{ObjectMeta, ObjectStore};

use super::decode::{Chunks, ColumnReader};
use crate::plan::FileRange;
use crate::run::Meter;
use crate::source::listed::{self, unreadable};
use crate::storage::{Location, Storage};

pub(crate) struct ParquetFile {
    pub path: Location,
    store: Arc<dyn ObjectStore>,
    object: ObjectMeta,
    metadata: ArrowReaderMetadata,
}

impl ParquetFile {
    /// Reads the footer, or takes it from the runtime's cache.
    pub async fn open(listed: &FileRange, storage: &Storage, runtime: &RuntimeEnv) -> Result<Self> {
        let path = listed.path.clone();
        let (store, object) = listed::open(listed, storage).await?;
        let footer = DFParquetMetadata::new(store.as_ref(), &object)
            .with_metadata_size_hint(Some(64 << 10))
            .with_page_index_policy(Some(PageIndexPolicy::Skip))
            .with_file_metadata_cache(Some(runtime.cache_manager.get_file_metadata_cache()))
            .fetch_metadata()
            .await;
        let metadata = footer.and_then(as_spark_reads).map_err(|error| {
            unreadable(&path, "CANNOT_READ_FILE_FOOTER", format!("It is not a whole Parquet file: {error}"))
        })?;
        Ok(Self { path, store, object, metadata })
    }

    pub fn footer(&self) -> &ParquetMetaData {
        self.metadata.metadata()
    }

    pub fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    pub fn columns(&self) -> impl Iterator<Item = ferro_functions::Result<(String, SparkType)>> {
        self.schema().fields().iter().map(|field| Ok((field.name().clone(), SparkType::from_arrow(field.data_type())?)))
    }

    /// The row groups whose middle is in `bytes`.
    pub fn row_groups(&self, bytes: &Range<u64>) -> Vec<usize> {
        let inside = |group: &RowGroupMetaData| bytes.contains(&middle(group).min(self.object.size.saturating_sub(1)));
        self.footer().row_groups().iter().positions(inside).collect()
    }

    /// Fetches these columns of a row group. Gives a reader for each, and the number of rows.
    pub(super) async fn fetch(
        &self,
        row_group: usize,
        roots: &[usize],
        meter: &Meter,
    ) -> Result<(HashMap<usize, ColumnReader>, u32), ParquetError> {
        let (group, schema) = (self.footer().row_group(row_group), self.metadata.parquet_schema());
        let leaves = (0..group.num_columns()).into_group_map_by(|&leaf| schema.get_column_root_idx(leaf));
        let leaves = |root: &usize| leaves.get(root).map_or(&[][..], Vec::as_slice);
        let place = |&leaf: &usize| {
            let chunk = group.column(leaf);

            let start = u64::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())).ok()?;
            Some(
                start
                    ..start
                        .checked_add(chunk.compressed_size().try_into().ok()?)
                        .filter(|&end| end <= self.object.size)?,
            )
        };
        let places: Option<Vec<_>> = roots.iter().flat_map(leaves).map(place).collect();
        let places = places.ok_or_else(|| ParquetError::EOF("a column lies outside the file".into()))?;
        let fetched = self.store.get_ranges(&self.object.location, &places).await?;
        meter.text_bytes.add(fetched.iter().map(Bytes::len).sum());
        let mut chunks = places.iter().map(|place| place.start).zip(fetched);
        let reader = |root: &usize| {
            let own = Chunks(chunks.by_ref().take(leaves(root).len()).collect());
            Ok((*root, ColumnReader::new(own, &self.metadata, row_group, *root, leaves(root))?))
        };
        Ok((roots.iter().map(reader).collect::<Result<_, ParquetError>>()?, group.num_rows().try_into()?))
    }
}

/// Spark goes by Parquet's own types, not by the Arrow schema that some writers add. INT96 is an instant.
fn as_spark_reads(footer: Arc<ParquetMetaData>) -> Result<ArrowReaderMetadata> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let strings = Some(ArrowStringType::Utf8View);
    let metadata = ArrowReaderMetadata::try_new(footer.clone(), options.clone().with_arrow_string_type(strings))?;
    let coercer = Int96Coercer::new(metadata.parquet_schema(), metadata.schema(), &TimeUnit::Microsecond);
    Ok(match coercer.with_timezone(Some("UTC".into())).coerce() {
        Some(schema) => ArrowReaderMetadata::try_new(footer, options.with_schema(Arc::new(schema)))?,
        None => metadata,
    })
}

fn middle(group: &RowGroupMetaData) -> u64 {
    let start = group.columns().first().map_or(0, |column| column.data_page_offset());
    u64::try_from(start.saturating_add(group.compressed_size() / 2)).unwrap_or(0)
}

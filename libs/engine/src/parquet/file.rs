//! One Parquet file.

use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{Schema, TimeUnit};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::datasource::physical_plan::parquet::{
    DefaultParquetFileReaderFactory, Int96Coercer, ParquetFileReaderFactory,
};
use datafusion::error::Result;

use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, RowFilter};
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::arrow::{ArrowStringType, ParquetRecordBatchStreamBuilder, ProjectionMask};
use datafusion::parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, RowGroupMetaData};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use ferro_functions::SparkType;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;

use object_store::{ObjectMeta, ObjectStore};

use crate::batch::BATCH_ROWS;
use crate::plan::FileRange;
use crate::run::{Batches, Meter};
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

    pub fn read(&self, row_group: usize, columns: ProjectionMask, filter: RowFilter, meter: &Meter) -> Result<Batches> {
        let file = PartitionedFile::from(self.object.clone());
        let factory = DefaultParquetFileReaderFactory::new(self.store.clone());
        let metrics = ExecutionPlanMetricsSet::new();
        let reader: Box<dyn AsyncFileReader> = factory.create_reader(0, file, None, &metrics)?;
        meter.adopt(metrics.clone_inner());
        let builder = ParquetRecordBatchStreamBuilder::new_with_metadata(reader, self.metadata.clone())
            .with_batch_size(BATCH_ROWS)
            .with_row_groups(vec![row_group])
            .with_projection(columns)
            .with_row_filter(filter);
        let path = self.path.clone();
        Ok(builder.build()?.map_err(move |error| unreadable(&path, "NO_HINT", error).into()).boxed())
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

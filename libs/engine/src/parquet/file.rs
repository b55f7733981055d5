//! One Parquet file.

use std::collections::HashMap;

use arrow::datatypes::Schema;
use datafusion::error::{DataFusionError, Result};
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::basic::{ConvertedType, Type};
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use ferro_functions::formats::Options;
use ferro_functions::{SparkType, StructField};
use itertools::Itertools;

use super::decode::{Chunks, ColumnReader};
use super::footer;
use crate::read::survey::Finding;
use crate::read::{FileColumns, Input, Rebase, corrupt};

pub(crate) struct ParquetFile {
    input: Input,
    metadata: ArrowReaderMetadata,
}

impl ParquetFile {
    pub async fn open(input: Input) -> Result<Self> {
        Ok(Self { metadata: footer::load(&input).await?, input })
    }

    pub fn footer(&self) -> &ParquetMetaData {
        self.metadata.metadata()
    }

    pub fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    fn noted(&self, key: &str) -> Option<String> {
        let pair = self.footer().file_metadata().key_value_metadata()?.iter().find(|pair| pair.key == key)?;
        Some(pair.value.clone().unwrap_or_default())
    }

    /// The file's columns.
    pub fn finding(&self, options: &Options) -> Result<Finding> {
        let leaves = self.metadata.parquet_schema().columns().iter();
        let is_text = options.flag("binaryAsString", false)?;
        let mut are_text = leaves.map(|leaf| {
            leaf.converted_type() == ConvertedType::ENUM || is_text && leaf.physical_type() == Type::BYTE_ARRAY
        });
        let has_ntz = options.flag("inferTimestampNTZ", true)?;
        let mut columns: Vec<_> =
            self.schema().fields().iter().map(|field| StructField::from_arrow(field)).try_collect()?;
        for column in &mut columns {
            each_leaf(&mut column.data_type, &mut |leaf| match (&*leaf, are_text.next()) {
                (SparkType::Binary, Some(true)) => *leaf = SparkType::String,
                // As pandas writes a column of `None`. Spark goes by what holds it.
                (SparkType::Null, _) => *leaf = SparkType::Int,
                (SparkType::TimestampNtz, _) if !has_ntz => *leaf = SparkType::Timestamp,
                _ => {}
            });
        }
        Ok(Finding { columns, noted: self.noted("org.apache.spark.sql.parquet.row.metadata") })
    }

    /// Finds a scan's data columns in this file.
    pub fn locate(&self, columns: FileColumns, options: &Options) -> Result<FileColumns> {
        let rebase = |is_int96| Rebase::of_file(|key| self.noted(key), is_int96, options);
        let (usual, int96, leaves) = (rebase(false)?, rebase(true)?, self.metadata.parquet_schema());
        let old = leaves.columns().iter().positions(|leaf| leaf.physical_type() == Type::INT96);
        let old = old.map(|leaf| leaves.get_column_root_idx(leaf)).collect_vec();
        columns.in_file(self.schema(), self.input.path(), |root| if old.contains(&root) { int96 } else { usual })
    }

    /// The row groups whose middle is in the task's range.
    pub fn row_groups(&self) -> Vec<usize> {
        let listed = &self.input.listed;
        let inside =
            |group: &RowGroupMetaData| listed.bytes.contains(&middle(group).min(listed.size.saturating_sub(1)));
        self.footer().row_groups().iter().positions(inside).collect()
    }

    /// How many rows come before a row group.
    pub fn first_row(&self, row_group: usize) -> i64 {
        self.footer().row_groups()[..row_group].iter().map(RowGroupMetaData::num_rows).sum()
    }

    /// What these columns of a row group take in the file.
    pub fn stored_bytes(&self, row_group: usize, roots: &[usize]) -> usize {
        let (group, schema) = (self.footer().row_group(row_group), self.metadata.parquet_schema());
        let is_read = |leaf: &usize| roots.binary_search(&schema.get_column_root_idx(*leaf)).is_ok();
        let sizes = (0..group.num_columns()).filter(is_read).map(|leaf| group.column(leaf).compressed_size());
        sizes.fold(0, i64::saturating_add).clamp(0, self.input.listed.size as i64) as usize
    }

    /// Fetches these columns of a row group. Gives a reader for each, and the number of rows.
    pub(super) async fn fetch(
        &self,
        row_group: usize,
        roots: &[usize],
    ) -> Result<(HashMap<usize, ColumnReader>, u32), ParquetError> {
        let (group, schema) = (self.footer().row_group(row_group), self.metadata.parquet_schema());
        let leaves = (0..group.num_columns()).into_group_map_by(|&leaf| schema.get_column_root_idx(leaf));
        let leaves = |root: &usize| leaves.get(root).map_or(&[][..], Vec::as_slice);
        let place = |&leaf: &usize| {
            let chunk = group.column(leaf);
            let start = u64::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())).ok()?;
            Some(start..start.checked_add(chunk.compressed_size().try_into().ok()?)?)
        };
        let places: Option<Vec<_>> = roots.iter().flat_map(leaves).map(place).collect();
        let places = places.ok_or_else(|| ParquetError::EOF("a column lies outside the file".into()))?;
        let fetched = self.input.clone().get_byte_ranges(places.clone()).await?;
        let mut chunks = places.iter().map(|place| place.start).zip(fetched);
        let reader = |root: &usize| {
            let own = Chunks(chunks.by_ref().take(leaves(root).len()).collect());
            Ok((*root, ColumnReader::new(own, &self.metadata, row_group, *root, leaves(root))?))
        };
        Ok((roots.iter().map(reader).collect::<Result<_, ParquetError>>()?, group.num_rows().try_into()?))
    }

    pub(super) fn damaged(&self, error: &ParquetError) -> DataFusionError {
        corrupt(self.input.path(), "NO_HINT", error)
    }
}

/// In the order of Parquet's columns.
fn each_leaf(data_type: &mut SparkType, visit: &mut dyn FnMut(&mut SparkType)) {
    match data_type {
        SparkType::Array { element, .. } => each_leaf(element, visit),
        SparkType::Map { key, value, .. } => [key, value].into_iter().for_each(|side| each_leaf(side, visit)),
        SparkType::Struct(fields) => fields.iter_mut().for_each(|field| each_leaf(&mut field.data_type, visit)),
        leaf => visit(leaf),
    }
}

fn middle(group: &RowGroupMetaData) -> u64 {
    let start = group.columns().first().map_or(0, |column| column.data_page_offset());
    u64::try_from(start.saturating_add(group.compressed_size() / 2)).unwrap_or(0)
}

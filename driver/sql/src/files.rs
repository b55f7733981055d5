//! Opens the files that a query names.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use ferro_engine::source::{self, Analyst, FileSet, Read, Table};
use ferro_functions::formats::Options;
use ferro_functions::{Result, StructField};
use parking_lot::Mutex;

use crate::session::Session;
use crate::tree::{FileSource, Source};
use crate::types::parse_schema;

/// An older DataFrame than so many lists its files again.
const KEPT_LISTINGS: usize = 128;

/// The files of the DataFrames that were used last. A client sends a DataFrame's whole plan with each query, and as in
/// Spark its files are listed, and their schema inferred, only the first time.
#[derive(Default)]
pub(crate) struct Listings(Mutex<VecDeque<(Key, Arc<Table>)>>);

/// A plan id, what its plan reads, and the options as the session's settings complete them.
type Key = (i64, Read, Options);

impl Listings {
    fn take(&self, key: &Key) -> Option<Arc<Table>> {
        let mut kept = self.0.lock();
        let position = kept.iter().position(|(known, _)| known == key)?;
        kept.remove(position).map(|(_, table)| table)
    }

    pub fn forget(&self, set: &FileSet) {
        self.0.lock().retain(|(_, table)| !table.files().is_some_and(|kept| std::ptr::eq(kept, set)));
    }

    fn keep(&self, key: Key, table: Arc<Table>) {
        let mut kept = self.0.lock();
        kept.push_front((key, table));
        kept.truncate(KEPT_LISTINGS);
    }
}

impl Session {
    /// Lists the files anew.
    pub(crate) async fn open_files(&self, read: &Read) -> Result<Arc<Table>> {
        Ok(Arc::new(source::open(read, &self.conf(), Some(self)).await?))
    }

    pub(crate) async fn open_source(&self, FileSource { read, frame, opened }: &FileSource) -> Result<()> {
        let options = read.settled_options(&self.conf())?;
        let key = frame.get().map(|&frame| (frame, read.clone(), options));
        let table = match key.as_ref().and_then(|key| self.listings.take(key)) {
            Some(table) => table,
            None => self.open_files(read).await?,
        };
        key.into_iter().for_each(|key| self.listings.keep(key, table.clone()));
        opened.get_or_init(|| table);
        Ok(())
    }
}

#[async_trait]
impl Analyst for Session {
    async fn rows_of(&self, table: Table) -> Result<RecordBatch> {
        let columns = table.files().map(|set| set.columns.clone()).unwrap_or_default();
        self.collect(self.query(&Source::Local { provider: Arc::new(table), columns }.into())?).await
    }

    fn parse_schema(&self, json: &str) -> Result<Vec<StructField>> {
        parse_schema(json)
    }
}

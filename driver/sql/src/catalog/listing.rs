//! A table's files.

use std::sync::Arc;

use ferro_conf::Conf;
use ferro_engine::source::{self, Format, Read};
use ferro_engine::storage::Location;
use ferro_functions::{Result, SparkError};
use parking_lot::{Mutex, RwLock};
use tokio::runtime::Handle;

use super::column::nullable;
use super::entry::{Entry, Table};
use super::names::{Named, TableName};
use super::store::Store;
use crate::session::Session;
use crate::tree::ddl::Clauses;
use crate::tree::{FileSource, Source};
use crate::view::View;

/// The store, as one session sees it.
pub struct Catalog {
    pub store: Arc<Store>,
    pub conf: Arc<RwLock<Conf>>,
}

/// The files that were last found, and the settings under which. A copy is empty, since its table is about to change.
#[derive(Default)]
pub struct Listing(Mutex<Option<(Conf, Arc<source::Table>)>>);

impl Clone for Listing {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Catalog {
    /// Which tables a query reads shows only while it is resolved, so this one step of the resolver waits for I/O.
    pub fn files_of(&self, table: &Table) -> Result<Arc<source::Table>> {
        let conf = self.conf.read().clone();
        if let Some((_, files)) = table.listing.0.lock().as_ref().filter(|(then, _)| *then == conf) {
            return Ok(files.clone());
        }
        let files =
            tokio::task::block_in_place(|| Handle::current().block_on(source::open(&table.read(), &conf, None)))?;
        let files = Arc::new(files);
        *table.listing.0.lock() = Some((conf, files.clone()));
        Ok(files)
    }

    /// The files that are now where these were.
    pub fn listed_again(&self, files: &source::Table) -> Result<Arc<source::Table>> {
        let (set, conf) =
            (files.files().ok_or_else(|| SparkError::internal("a table has no files"))?, self.conf.read().clone());
        Ok(Arc::new(tokio::task::block_in_place(|| Handle::current().block_on(source::reopen(set, &conf)))?))
    }
}

impl Table {
    fn read(&self) -> Read {
        let folders = self.partitions.as_ref().map(|partitions| {
            partitions.iter().map(|(values, partition)| (values.clone(), partition.location.clone())).collect()
        });
        Read {
            format: self.format.to_lowercase(),
            paths: vec![self.location.to_string()],
            schema: Some(self.heading.columns.clone()).filter(|columns| !columns.is_empty()),
            options: self.lower_case_options(),
            partitions: Some(self.partition_columns().to_vec()),
            folders,
            backfills: self.backfills.clone(),
        }
    }
}

pub fn check_format(table: &Table) -> Result<()> {
    let format = Format::named(&table.format)?;
    table.data_columns().chunks(1).try_for_each(|column| format.check(column))
}

impl Session {
    /// Takes from a new table's files what its definition leaves open: its columns, or how it is partitioned.
    pub(super) async fn learn_layout(&self, table: &mut Table) -> Result<()> {
        let has_columns = !table.heading.columns.is_empty();
        let exists = !self.storage_of(table).glob(&table.location).await?.is_empty();
        if has_columns && (table.partitions.is_some() || !exists) {
            return Ok(());
        }
        let opened = self.open_files(&Read { partitions: (!exists).then(Vec::new), ..table.read() }).await?;
        let files = opened.files().ok_or_else(|| SparkError::internal("a table has no files"))?;
        let declared = |column: &ferro_functions::StructField| {
            let own = table.heading.columns.iter().find(|own| crate::name::same(&own.name, &column.name));
            nullable(own.unwrap_or(column).clone())
        };
        table.heading.columns = files.columns.iter().map(declared).collect();
        table.partition_count = files.partitions.columns.len();
        // As in Spark, a table whose columns were inferred is empty until its partitions are added.
        table.partitions = (!has_columns && table.partition_count > 0).then(Default::default);
        Ok(())
    }

    /// The table that a temporary view amounts to, if it is no more than the files in one place. It is in no database.
    pub(super) fn files_of_view(&self, name: String, view: &View) -> Result<Option<Table>> {
        let Source::Files(source) = &view.plan.source else { return Ok(None) };
        let is_whole = view.plan.steps.iter().all(|step| matches!(step, crate::tree::Step::Frame(_)));
        let (Some(files), [path], true) =
            (source.opened.get().and_then(|table| table.files()), &source.read.paths[..], is_whole)
        else {
            return Ok(None);
        };
        let clauses = Clauses {
            format: Some(source.read.format.clone()),
            options: source.read.options.clone().into_iter().collect(),
            partitioned_by: files.partitions.columns.iter().map(|column| column.name.clone()).collect(),
            ..Clauses::default()
        };
        Table::new(TableName { database: String::new(), name }, view.columns.clone(), clauses, Location::parse(path)?)
            .map(Some)
    }

    pub(super) async fn refresh_table(&self, name: &[String]) -> Result<()> {
        let read = match self.named(name)? {
            Named::Stored(table @ Entry::Table(_)) => vec![table],
            Named::Temporary(key, view) if matches!(view.plan.source, Source::Files(_)) => {
                return self.refresh_view(&key, &view);
            }
            _ => self.query_and_sources(&Source::Table(name.to_vec(), None).into())?.1.entries,
        };
        let mut tables = read.iter().filter(|entry| matches!(entry, Entry::Table(_)));
        tables.try_for_each(|table| self.store().update_table(&table.heading().name, |_| Ok(())))
    }

    /// Lists again the files from which a temporary view starts.
    fn refresh_view(&self, key: &str, view: &View) -> Result<()> {
        let Source::Files(old) = &view.plan.source else { return Ok(()) };
        let Some(opened) = old.opened.get().map(|files| self.catalog.listed_again(files)).transpose()? else {
            return Ok(());
        };
        let mut view = view.clone();
        view.plan.source = Source::Files(Arc::new(FileSource {
            read: old.read.clone(),
            frame: Default::default(),
            opened: opened.into(),
        }));
        Arc::make_mut(&mut self.views.write()).define(key, Arc::new(view));
        Ok(())
    }

    /// The tables whose files may lie there are listed again when they are next read.
    pub(crate) fn forget_listings(&self, location: &Location) {
        let overlaps = |root: &Location| root.is_within(location) || location.is_within(root);
        for entry in self.store().entries() {
            if matches!(&entry, Entry::Table(table) if table.roots().iter().any(overlaps)) {
                // It may have been dropped meanwhile.
                let _ = self.store().update_table(&entry.heading().name, |_| Ok(()));
            }
        }
    }
}

//! The facts about a table, a view or a partition, under Spark's labels and in its order.

use chrono::{DateTime, Utc};
use ferro_engine::partition_folder::NULL_PARTITION;
use ferro_functions::quote_if_needed;
use itertools::Itertools;

use super::answers::shown;
use super::entry::{Entry, Partition, StoredView, Table, Values};
use super::names::CATALOG;
use crate::name::quoted;
use crate::tree::ddl::SchemaMode;

pub type Facts = Vec<(&'static str, String)>;

/// The release whose catalog this one behaves like.
const CREATED_BY: &str = "Spark 4.2.1";

fn bracketed(items: impl Iterator<Item = String>) -> Option<String> {
    Some(items.collect_vec()).filter(|items| !items.is_empty()).map(|items| format!("[{}]", items.join(", ")))
}

pub fn names<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<String> {
    bracketed(names.into_iter().map(|name| quoted([name])))
}

fn settings<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> Option<String> {
    bracketed(pairs.map(|(key, value)| format!("{key}={}", shown(key, value))))
}

fn present(facts: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Facts {
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

fn times(created: DateTime<Utc>) -> Facts {
    vec![
        ("Created Time", created.format("%a %b %d %H:%M:%S UTC %Y").to_string()),
        ("Last Access", "UNKNOWN".to_owned()),
    ]
}

impl SchemaMode {
    pub fn sql(self) -> &'static str {
        ["BINDING", "COMPENSATION", "TYPE EVOLUTION", "EVOLUTION"][self as usize]
    }
}

impl Entry {
    /// With the one in which Spark keeps the clustering columns.
    pub(super) fn properties(&self) -> std::collections::BTreeMap<String, String> {
        let mut properties = self.heading().properties.clone();
        if let Self::Table(table) = self
            && !table.clustered_by.is_empty()
        {
            let paths: serde_json::Value = table.clustered_by.iter().map(|name| vec![name.as_str()]).collect();
            properties.insert("clusteringColumns".to_owned(), paths.to_string());
        }
        properties
    }

    pub(super) fn facts(&self) -> Facts {
        let heading = self.heading();
        let name = ["Catalog", "Database", "Table"].into_iter().zip(heading.name.parts()).collect();
        let kind = vec![("Created By", CREATED_BY.to_owned()), ("Type", self.kind().to_owned())];
        let comment = present([("Comment", heading.comment.clone())]);
        let properties = present([("Table Properties", settings(self.properties().iter()))]);
        let own = match self {
            Self::View(view) => [comment, view.facts(), properties].concat(),
            Self::Table(table) => {
                let size = present([("Statistics", table.statistics.size.clone())]);
                let tracked =
                    present([("Partition Provider", table.partitions.as_ref().map(|_| "Catalog".to_owned()))]);
                let format = vec![("Provider", table.format.clone())];
                [format, table.bucket_facts(), comment, properties, size, table.storage_facts(None), tracked].concat()
            }
        };
        [name, times(heading.created), kind, own].concat()
    }
}

impl StoredView {
    fn facts(&self) -> Facts {
        present([
            ("View Text", Some(self.text.clone())),
            ("View Original Text", Some(self.text.clone())),
            ("View Schema Mode", Some(self.schema_mode.sql().to_owned())),
            ("View Catalog and Namespace", Some(format!("{CATALOG}.{}", quote_if_needed(&self.view.database)))),
            ("View Query Output Columns", names(self.view.columns.iter().map(|column| &column.name))),
        ])
    }
}

impl Table {
    pub(super) fn bucket_facts(&self) -> Facts {
        let Some(buckets) = &self.buckets else { return Vec::new() };
        let list = |columns| names(columns).unwrap_or_else(|| "[]".to_owned());
        vec![
            ("Num Buckets", buckets.count.to_string()),
            ("Bucket Columns", list(&buckets.columns)),
            ("Sort Columns", list(&buckets.sorted_by)),
        ]
    }

    pub(super) fn storage_facts(&self, partition: Option<&Partition>) -> Facts {
        let location = partition.map_or(&self.location, |partition| &partition.location);
        let options = settings(self.options.iter().map(|(key, value)| (key, value)));
        present([("Location", Some(location.to_string())), ("Storage Properties", options)])
    }

    pub(super) fn partition_facts(&self, values: &Values, partition: &Partition) -> Facts {
        let pair =
            |(name, value): (String, &Option<String>)| format!("{name}={}", value.as_deref().unwrap_or(NULL_PARTITION));
        let values =
            present([("Partition Values", bracketed(self.partition_names().into_iter().zip(values).map(pair)))]);
        let size = present([("Partition Statistics", partition.size.clone())]);
        [values, self.storage_facts(Some(partition)), times(partition.created), size].concat()
    }
}

//! The settings, one module for each section of the settings page.

pub mod application;
pub mod connect;
pub mod execution;
pub mod kubernetes;
pub mod metrics;
pub mod reading;
pub mod scheduling;
pub mod sql;
pub mod status;
pub mod storage;
pub mod submit;
pub mod tables;
pub mod writing;

use crate::Entry;

pub(crate) static SECTIONS: &[(&str, &[&Entry])] = &[
    ("Application", application::ALL),
    ("Scheduling", scheduling::ALL),
    ("SQL", sql::ALL),
    ("Tables", tables::ALL),
    ("Query execution", execution::ALL),
    ("S3", storage::ALL),
    ("Reading files", reading::ALL),
    ("Writing files", writing::ALL),
    ("Metrics", metrics::ALL),
    ("Kubernetes", kubernetes::ALL),
    ("Submitting to Kubernetes", submit::ALL),
    ("Spark Connect server", connect::ALL),
    ("Web UI and event log", status::ALL),
];

/// Every declared setting.
pub fn all() -> impl Iterator<Item = &'static Entry> {
    SECTIONS.iter().flat_map(|(_, entries)| entries.iter().copied())
}

/// Whether the scheduler reads this setting, under its present name or an old one.
pub fn is_for_scheduler(key: &str) -> bool {
    find(key).is_some_and(|found| scheduling::ALL.iter().any(|entry| entry.key == found.key))
}

pub fn find(key: &str) -> Option<&'static Entry> {
    all().find(|entry| entry.key == key).or_else(|| all().find(|entry| entry.former_key().as_deref() == Some(key)))
}

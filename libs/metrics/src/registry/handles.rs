//! Counters, gauges, and families of handles by label. A handle made by `default` is reported nowhere.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

use parking_lot::Mutex;

use super::{MOST_LABEL_SETS, Reader, Reading};

pub(super) trait Handle: Clone + Default + Send + Sync + 'static {
    fn reading(&self) -> Reading;
}

#[derive(Clone, Debug, Default)]
pub struct Counter(Arc<AtomicU64>);

impl Counter {
    pub fn inc(&self) {
        self.add(1);
    }

    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

impl Handle for Counter {
    fn reading(&self) -> Reading {
        Reading::Counter(self.get())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Gauge(Arc<AtomicI64>);

impl Gauge {
    pub fn set(&self, value: i64) {
        self.0.store(value, Relaxed);
    }

    pub fn add(&self, amount: i64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn get(&self) -> i64 {
        self.0.load(Relaxed)
    }
}

impl Handle for Gauge {
    fn reading(&self) -> Reading {
        Reading::Gauge(self.get() as f64)
    }
}

/// A metric's handles, by the values of its labels.
#[derive(Clone, Debug, Default)]
pub struct Family<H>(Arc<Mutex<BTreeMap<Vec<String>, H>>>);

impl<H: Clone + Default> Family<H> {
    /// The handle for these values. Past 1,000 sets of them, a new set's handle is reported nowhere.
    pub fn with(&self, label_values: &[&str]) -> H {
        let (key, mut members) = (owned(label_values), self.0.lock());
        if members.len() >= MOST_LABEL_SETS {
            return members.get(&key).cloned().unwrap_or_default();
        }
        members.entry(key).or_default().clone()
    }

    pub fn remove(&self, label_values: &[&str]) {
        self.0.lock().remove(&owned(label_values));
    }
}

fn owned(label_values: &[&str]) -> Vec<String> {
    label_values.iter().map(|&value| value.to_owned()).collect()
}

impl<H: Handle> Reader for Family<H> {
    fn read(&self) -> Vec<(Vec<String>, Reading)> {
        let members = self.0.lock().clone();
        members.into_iter().map(|(label_values, handle)| (label_values, handle.reading())).collect()
    }
}

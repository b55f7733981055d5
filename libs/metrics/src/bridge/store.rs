//! The latest value of each series, within a budget. Times are seconds since the epoch.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Record, Refusal};
use crate::process::NAME_LABEL;
use crate::series::{Series, Value, exposition};

/// About what a series, and each of its labels, takes beyond its text.
const SERIES_OVERHEAD: usize = 768;
const LABEL_OVERHEAD: usize = 64;

type Labels = Vec<(String, String)>;

#[derive(Debug)]
pub struct Store {
    by_name: BTreeMap<String, BTreeMap<Labels, Held>>,
    lifetime: u64,
    size: u64,
    max_size: u64,
    swept: u64,
}

#[derive(Debug)]
struct Held {
    series: Arc<Series>,
    time: u64,
    size: u64,
}

impl Store {
    pub fn new(lifetime: Duration, max_size: u64) -> Self {
        Self { by_name: BTreeMap::new(), lifetime: lifetime.as_secs(), size: 0, max_size, swept: 0 }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn take(&mut self, record: Record<'_>, now: u64) -> Result<(), Refusal> {
        self.expire(now);
        let Some((series, time)) = record.decode()? else { return Ok(()) };
        // A time in the future must neither keep a series for ever nor shut out later records.
        let time = time.min(now);
        if now - time >= self.lifetime {
            return Ok(());
        }
        // A program may name its application after the first report.
        let labels: Labels = series.labels.clone().into_iter().filter(|(label, _)| label != NAME_LABEL).collect();
        let family = self.by_name.get(&series.name);
        let sibling = family.and_then(|family| family.values().next());
        if sibling.is_some_and(|sibling| sibling.series.value.metric_type() != series.value.metric_type()) {
            return Err(Refusal::Conflict);
        }
        let earlier = family.and_then(|family| family.get(&labels));
        if earlier.is_some_and(|earlier| earlier.time > time) {
            return Ok(());
        }
        let size = size_of_series(&series);
        let total = self.size - earlier.map_or(0, |earlier| earlier.size) + size;
        if total > self.max_size {
            return Err(Refusal::Full);
        }
        self.size = total;
        self.by_name
            .entry(series.name.clone())
            .or_default()
            .insert(labels, Held { series: Arc::new(series), time, size });
        Ok(())
    }

    /// What has not expired, in Prometheus's text format.
    pub fn exposition(&mut self, now: u64) -> Result<String, fmt::Error> {
        self.expire(now);
        exposition(self.by_name.values().flat_map(BTreeMap::values).map(|held| held.series.clone()).collect())
    }

    fn expire(&mut self, now: u64) {
        if std::mem::replace(&mut self.swept, now) == now {
            return;
        }
        self.by_name.retain(|_, family| {
            let expired = family.extract_if(.., |_, held| now.saturating_sub(held.time) >= self.lifetime);
            self.size -= expired.map(|(_, held)| held.size).sum::<u64>();
            !family.is_empty()
        });
    }
}

/// Covers both what is held and the lines that it takes on the page.
fn size_of_series(series: &Series) -> u64 {
    let labels: usize = series.labels.iter().map(|(name, value)| name.len() + value.len() + LABEL_OVERHEAD).sum();
    let lines = match &series.value {
        Value::Histogram { buckets, .. } => buckets.len() + 3,
        _ => 2,
    };
    (SERIES_OVERHEAD + series.help.len() + lines * (series.name.len() + labels)) as u64
}

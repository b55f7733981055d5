//! Declaring a metric.

use std::any::Any;
use std::sync::Arc;

use super::handles::Handle;
use super::{Counter, Descriptor, Entry, Family, Gauge, Histogram, Reader, Reading, Registry, Timer, Unit};

/// A metric that lacks only its type. Declaring a name again gives the same handle, or replaces the closure.
#[must_use]
#[derive(Debug)]
pub struct Declaration {
    registry: Registry,
    descriptor: Descriptor,
}

struct Computed<F>(F);

impl<F: Fn() -> Vec<(Vec<String>, Reading)> + Send + Sync + 'static> Reader for Computed<F> {
    fn read(&self) -> Vec<(Vec<String>, Reading)> {
        self.0()
    }
}

impl Declaration {
    pub(super) fn new(registry: Registry, descriptor: Descriptor) -> Self {
        Self { registry, descriptor }
    }

    /// The unit in which values are recorded.
    pub fn unit(mut self, unit: Unit) -> Self {
        self.descriptor.unit = Some(unit);
        self
    }

    /// Marks one of Spark's gauges that never falls. `/metrics` shows it as a counter.
    pub fn monotonic(mut self) -> Self {
        self.descriptor.monotonic = true;
        self
    }

    /// Names the series on `/metrics` after these words, where Spark's name would mislead.
    pub fn series(mut self, words: &'static str) -> Self {
        self.descriptor.series = Some(words);
        self
    }

    /// Gives the whole name on `/metrics`, to match another product's. A counter so named has no `_total`, and so no type.
    pub fn exposed_as(mut self, name: &'static str) -> Self {
        self.descriptor.exposed_as = Some(name);
        self
    }

    /// A timer's upper bounds on `/metrics`, in rising seconds of two significant digits.
    pub fn buckets(mut self, seconds: &'static [f64]) -> Self {
        self.descriptor.buckets = seconds;
        self
    }

    pub fn counter(self) -> Counter {
        self.counters().with(&[])
    }

    pub fn gauge(self) -> Gauge {
        self.gauges().with(&[])
    }

    pub fn histogram(self) -> Histogram {
        self.histograms().with(&[])
    }

    pub fn timer(self) -> Timer {
        self.timers().with(&[])
    }

    pub fn counters(self) -> Family<Counter> {
        self.family()
    }

    pub fn gauges(self) -> Family<Gauge> {
        self.family()
    }

    pub fn histograms(self) -> Family<Histogram> {
        self.family()
    }

    pub fn timers(self) -> Family<Timer> {
        self.unit(Unit::Nanoseconds).family()
    }

    /// A counter that is read at each report or scrape.
    pub fn counter_with(self, read: impl Fn() -> u64 + Send + Sync + 'static) {
        self.computed(move || vec![(Vec::new(), Reading::Counter(read()))]);
    }

    /// A gauge that is read at each report or scrape.
    pub fn gauge_with(self, read: impl Fn() -> f64 + Send + Sync + 'static) {
        self.gauges_with(move || vec![(Vec::new(), read())]);
    }

    /// Gauges, each with its label values, that are read at each report or scrape.
    pub fn gauges_with(self, read: impl Fn() -> Vec<(Vec<String>, f64)> + Send + Sync + 'static) {
        self.computed(move || read().into_iter().map(|(labels, value)| (labels, Reading::Gauge(value))).collect());
    }

    fn computed(self, read: impl Fn() -> Vec<(Vec<String>, Reading)> + Send + Sync + 'static) {
        let key = self.descriptor.key();
        let entry = Entry { descriptor: Arc::new(self.descriptor), reader: Arc::new(Computed(read)) };
        self.registry.0.lock().insert(key, entry);
    }

    fn family<H: Handle>(self) -> Family<H> {
        let (key, mut entries) = (self.descriptor.key(), self.registry.0.lock());
        let declared = entries.get(&key).and_then(|entry| (&*entry.reader as &dyn Any).downcast_ref::<Family<H>>());
        let family = declared.cloned().unwrap_or_default();
        entries.insert(key, Entry { descriptor: Arc::new(self.descriptor), reader: Arc::new(family.clone()) });
        family
    }
}

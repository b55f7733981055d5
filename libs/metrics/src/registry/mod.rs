//! The metrics of one process.

mod declaration;
mod descriptor;
mod distribution;
mod handles;
mod timer;

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

pub use declaration::Declaration;
pub use descriptor::Unit;
pub(crate) use descriptor::{Descriptor, words};
pub use distribution::{Histogram, Summary};
pub use handles::{Counter, Family, Gauge};
pub use timer::{Rates, Timer};

/// Label values may come from users, so their number is capped.
const MOST_LABEL_SETS: usize = 1000;

/// Every metric of a process. Clones share them.
#[derive(Clone, Default)]
pub struct Registry(Arc<Mutex<BTreeMap<(&'static str, &'static str), Entry>>>);

#[derive(Clone)]
struct Entry {
    descriptor: Arc<Descriptor>,
    reader: Arc<dyn Reader>,
}

/// Reads a metric: one reading for each set of label values.
trait Reader: Any + Send + Sync {
    fn read(&self) -> Vec<(Vec<String>, Reading)>;
}

/// A metric's value at one moment.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Counter(u64),
    Gauge(f64),
    Histogram(Summary),
    /// The summary is in nanoseconds.
    Timer(Summary, Rates),
}

/// A reading, and what it is a reading of.
#[derive(Clone, Debug)]
pub struct Sample {
    /// `<source>.<metric>`, with label values in their places.
    pub name: String,
    pub reading: Reading,
    pub(crate) descriptor: Arc<Descriptor>,
    pub(crate) label_values: Vec<String>,
}

/// A group of metrics, such as `DAGScheduler`.
#[derive(Clone, Debug)]
pub struct Source {
    registry: Registry,
    name: &'static str,
}

impl Registry {
    pub fn source(&self, name: &'static str) -> Source {
        Source { registry: self.clone(), name }
    }

    /// Reads every metric, in order of name.
    pub fn samples(&self) -> Vec<Sample> {
        // Readers take locks of their own, so none runs under this one.
        let entries: Vec<Entry> = self.0.lock().values().cloned().collect();
        let mut samples = Vec::with_capacity(entries.len());
        for Entry { descriptor, reader } in entries {
            samples.extend(reader.read().into_iter().take(MOST_LABEL_SETS).map(|(label_values, reading)| Sample {
                name: descriptor.spark_name(&label_values),
                reading,
                descriptor: descriptor.clone(),
                label_values,
            }));
        }
        samples.sort_by(|left, right| left.name.cmp(&right.name));
        samples
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Registry").finish_non_exhaustive()
    }
}

impl Source {
    /// Begins to declare a metric. Each `{placeholder}` in its name is a label.
    pub fn metric(&self, name: &'static str, help: &'static str) -> Declaration {
        Declaration::new(self.registry.clone(), Descriptor::new(self.name, name, help))
    }
}

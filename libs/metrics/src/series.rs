//! The registry as `/metrics` shows it: labels, base units and Prometheus's types.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use serde::{Deserialize, Serialize};

use crate::{Reading, Sample, Summary};

/// One series, or one histogram. As JSON it travels in a Kafka record's header, for the bridge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Series {
    /// Without `_total`.
    pub name: String,
    pub help: String,
    pub labels: BTreeMap<String, String>,
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Value {
    Counter(f64),
    Gauge(f64),
    #[serde(skip)]
    Untyped(f64),
    /// Each bucket is an upper bound and the count since the one before. `above` counts the rest.
    Histogram {
        sum: f64,
        buckets: Vec<(f64, u64)>,
        above: u64,
    },
}

impl Value {
    pub fn metric_type(&self) -> MetricType {
        match self {
            Self::Counter(_) => MetricType::Counter,
            Self::Gauge(_) => MetricType::Gauge,
            Self::Untyped(_) => MetricType::Unknown,
            Self::Histogram { .. } => MetricType::Histogram,
        }
    }
}

impl Series {
    pub fn of(sample: &Sample, process_labels: &[(String, String)]) -> Self {
        let descriptor = &sample.descriptor;
        let scaled = |value| descriptor.in_base_unit(value);
        let histogram = |summary: &Summary, bounds: Vec<u64>| {
            let mut counted = 0;
            let bucket = |bound| {
                let before = std::mem::replace(&mut counted, summary.at_most(bound));
                (scaled(bound as f64), counted - before)
            };
            let buckets = bounds.into_iter().map(bucket).collect();
            Value::Histogram { sum: scaled(summary.sum as f64), buckets, above: summary.count - counted }
        };
        let value = match &sample.reading {
            Reading::Counter(count) if descriptor.exposed_as.is_some() => Value::Untyped(scaled(*count as f64)),
            Reading::Counter(count) => Value::Counter(scaled(*count as f64)),
            Reading::Gauge(value) if descriptor.monotonic => Value::Counter(scaled(*value)),
            Reading::Gauge(value) => Value::Gauge(scaled(*value)),
            Reading::Histogram(summary) => histogram(summary, (0..=12).map(|exponent| 10_u64.pow(exponent)).collect()),
            Reading::Timer(summary, _) => {
                histogram(summary, descriptor.buckets.iter().map(|seconds| (seconds * 1e9).round() as u64).collect())
            }
        };
        let own_labels = descriptor.label_names().map(str::to_owned).zip(sample.label_values.iter().cloned());
        let labels = process_labels.iter().cloned().chain(own_labels).collect();
        Self { name: descriptor.series_name(), help: descriptor.help.to_owned(), labels, value }
    }
}

/// Prometheus's text format.
pub(crate) fn exposition(mut series: Vec<Arc<Series>>) -> Result<String, fmt::Error> {
    series.sort_by(|left, right| left.name.cmp(&right.name));
    let (mut registry, mut text) = (prometheus_client::registry::Registry::default(), String::new());
    registry.register_collector(Box::new(ByName(series)));
    prometheus_text::encode(&mut text, &registry)?;
    Ok(text)
}

#[derive(Debug)]
struct ByName(Vec<Arc<Series>>);

impl Collector for ByName {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        for family in self.0.chunk_by(|left, right| left.name == right.name) {
            let Some(first) = family.first() else { continue };
            let mut encoder = encoder.encode_descriptor(&first.name, &first.help, None, first.value.metric_type())?;
            for series in family {
                let labels: Vec<_> =
                    series.labels.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
                let mut encoder = encoder.encode_family(&labels)?;
                match &series.value {
                    Value::Counter(value) => encoder.encode_counter::<NoLabelSet, _, f64>(value, None)?,
                    Value::Gauge(value) | Value::Untyped(value) => encoder.encode_gauge(value)?,
                    Value::Histogram { sum, buckets, above } => {
                        let buckets = [buckets.as_slice(), &[(f64::INFINITY, *above)]].concat();
                        let count = buckets.iter().map(|(_, count)| count).sum();
                        encoder.encode_histogram::<NoLabelSet>(*sum, count, &buckets, None)?;
                    }
                }
            }
        }
        Ok(())
    }
}

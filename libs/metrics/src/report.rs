//! The registry as Spark's sinks show it: full names, and distributions as a few derived numbers.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use serde_json::Number;

use crate::process::Naming;
use crate::{Reading, Registry, Sample, Summary};

/// Makes one process's reports.
#[derive(Clone, Debug)]
pub(crate) struct Reporter {
    pub registry: Registry,
    pub naming: Arc<Mutex<Naming>>,
}

pub(crate) struct Report {
    pub epoch_seconds: u64,
    pub labels: Vec<(String, String)>,
    /// Under their full names, in order.
    pub samples: Vec<Sample>,
}

impl Reporter {
    pub fn report(&self) -> Report {
        let Naming { prefix, labels } = self.naming.lock().clone();
        let mut samples = self.registry.samples();
        for sample in &mut samples {
            sample.name = format!("{prefix}.{}", sample.name);
        }
        // JSON has no way to write the others.
        samples.retain(|sample| !matches!(sample.reading, Reading::Gauge(value) if !value.is_finite()));
        Report { epoch_seconds: epoch_seconds(), labels, samples }
    }
}

pub(crate) fn epoch_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// One of the numbers that a reading is shown as.
pub(crate) struct Field {
    pub name: &'static str,
    /// Its name in the PrometheusServlet.
    pub suffix: &'static str,
    pub value: Number,
}

impl Reading {
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Counter(_) => "counter",
            Self::Gauge(_) => "gauge",
            Self::Histogram(_) => "histogram",
            Self::Timer(..) => "timer",
        }
    }

    /// Its numbers, with durations in milliseconds.
    pub(crate) fn fields(&self) -> Vec<Field> {
        self.fields_in(1e6)
    }

    /// Its numbers, with durations in units of so many nanoseconds.
    pub(crate) fn fields_in(&self, nanoseconds: f64) -> Vec<Field> {
        match self {
            Self::Counter(count) => vec![count_field(*count)],
            Self::Gauge(value) => vec![field("value", "Value", *value)],
            Self::Histogram(summary) => distribution(summary, 1.0),
            Self::Timer(summary, rates) => {
                let mut fields = distribution(summary, nanoseconds);
                fields.extend([
                    field("mean_rate", "MeanRate", rates.mean),
                    field("m1_rate", "OneMinuteRate", rates.moving[0]),
                    field("m5_rate", "FiveMinuteRate", rates.moving[1]),
                    field("m15_rate", "FifteenMinuteRate", rates.moving[2]),
                ]);
                fields
            }
        }
    }
}

impl Sample {
    /// Each number under a name of its own: the metric's, with the field's added if there are several.
    pub(crate) fn flattened(&self) -> Vec<(String, Number)> {
        let fields = self.reading.fields();
        let several = fields.len() > 1;
        let name = |field: &Field| if several { format!("{}.{}", self.name, field.name) } else { self.name.clone() };
        fields.into_iter().map(|field| (name(&field), field.value)).collect()
    }
}

fn distribution(summary: &Summary, unit: f64) -> Vec<Field> {
    let quantile = |name, suffix, share| field(name, suffix, summary.quantile(share) as f64 / unit);
    vec![
        count_field(summary.count),
        field("max", "Max", summary.max as f64 / unit),
        field("mean", "Mean", summary.mean() / unit),
        field("min", "Min", summary.min as f64 / unit),
        field("stddev", "StdDev", summary.standard_deviation() / unit),
        quantile("p50", "50thPercentile", 0.5),
        quantile("p75", "75thPercentile", 0.75),
        quantile("p95", "95thPercentile", 0.95),
        quantile("p98", "98thPercentile", 0.98),
        quantile("p99", "99thPercentile", 0.99),
        quantile("p999", "999thPercentile", 0.999),
    ]
}

fn count_field(count: u64) -> Field {
    Field { name: "count", suffix: "Count", value: count.into() }
}

/// Whole numbers are written without a fraction, as Spark's integer gauges are.
fn field(name: &'static str, suffix: &'static str, value: f64) -> Field {
    let whole = value as i64;
    let value = Number::from_f64(value).filter(|_| whole as f64 != value).unwrap_or_else(|| whole.into());
    Field { name, suffix, value }
}

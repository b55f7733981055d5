//! `MetricsServlet` and `PrometheusServlet`: reports on request, in Spark's formats.

use std::fmt::{self, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::config::Options;
use crate::http::{METRICS_PATH, PROMETHEUS_TEXT, Page};
use crate::report::Report;
use crate::{MetricsError, Reading};

/// The paths at and below which a servlet may be. The rest are the web UI's.
pub(crate) const ROOTS: [&str; 2] = [METRICS_PATH, "/prometheus"];

#[derive(Clone, Copy)]
pub(crate) enum Servlet {
    Json,
    Prometheus,
}

impl Servlet {
    /// Reads its options, and gives its path without a final slash.
    pub(super) fn path(self, options: &mut Options) -> Result<String, MetricsError> {
        let path = options.parsed("path", free_path)?;
        if matches!(self, Self::Json) && options.get("sample")? == Some(true) {
            return Err(options.invalid("sample", "Ferro's histograms keep no samples"));
        }
        options.finish()?;
        match self {
            Self::Json => options.required("path", path),
            Self::Prometheus => Ok(path.unwrap_or_else(|| "/metrics/prometheus".to_owned())),
        }
    }

    pub fn render(self, report: &Report) -> Result<Page, fmt::Error> {
        Ok(match self {
            Self::Json => ("application/json", as_json(report).to_string()),
            Self::Prometheus => (PROMETHEUS_TEXT, as_prometheus(report)?),
        })
    }
}

fn free_path(text: &str) -> Result<String, String> {
    let path = text.trim_end_matches('/');
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    if is_plain && ROOTS.iter().any(|root| Path::new(path).starts_with(root)) {
        return Ok(path.to_owned());
    }
    Err("a plain path at or below /metrics or /prometheus".to_owned())
}

fn as_json(report: &Report) -> Value {
    let mut json =
        json!({"version": "4.0.0", "gauges": {}, "counters": {}, "histograms": {}, "meters": {}, "timers": {}});
    for sample in &report.samples {
        let mut fields: Map<_, _> =
            sample.reading.fields().into_iter().map(|field| (field.name.to_owned(), field.value.into())).collect();
        if let Reading::Timer(..) = sample.reading {
            fields.insert("duration_units".to_owned(), "milliseconds".into());
            fields.insert("rate_units".to_owned(), "calls/second".into());
        }
        json[format!("{}s", sample.reading.kind())][&sample.name] = fields.into();
    }
    json
}

fn as_prometheus(report: &Report) -> Result<String, fmt::Error> {
    let mut text = String::new();
    for sample in &report.samples {
        let (name, kind) = (sample.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), sample.reading.kind());
        // Unlike Spark's other sinks, this one leaves durations in nanoseconds.
        for field in sample.reading.fields_in(1.0) {
            if let Reading::Gauge(_) = sample.reading {
                writeln!(text, "metrics_{name}_Number{{type=\"gauges\"}} {}", field.value)?;
            }
            writeln!(text, "metrics_{name}_{}{{type=\"{kind}s\"}} {}", field.suffix, field.value)?;
        }
    }
    Ok(text)
}

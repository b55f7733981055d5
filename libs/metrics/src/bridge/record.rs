//! Turns a record into a series. Anyone who can write to the topic chooses its bytes, so nothing is taken on trust.

use crate::kafka::Payload;
use crate::process::{APPLICATION_LABEL, EXECUTOR_LABEL};
use crate::registry::words;
use crate::series::{Series, Value};

const MOST_BYTES: usize = 8 << 10;
const MOST_LABELS: usize = 16;
const MOST_BUCKETS: usize = 32;

/// The parts of a record that the bridge reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Record<'a> {
    pub payload: &'a [u8],
    /// Whether it has a `type` header, as Ferro's records do.
    pub typed: bool,
    /// The `series` header.
    pub series: Option<&'a [u8]>,
}

/// Why a record was not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Malformed,
    /// Series of that name have another type.
    Conflict,
    Full,
}

impl Refusal {
    pub(super) const ALL: [Self; 3] = [Self::Malformed, Self::Conflict, Self::Full];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::Conflict => "conflict",
            Self::Full => "full",
        }
    }
}

impl Record<'_> {
    /// The series and its time. There is none for a number derived from a histogram that another record holds whole.
    pub(super) fn decode(&self) -> Result<Option<(Series, u64)>, Refusal> {
        if self.payload.len() + self.series.map_or(0, <[u8]>::len) > MOST_BYTES {
            return Err(Refusal::Malformed);
        }
        let payload: Payload = serde_json::from_slice(self.payload).map_err(|_| Refusal::Malformed)?;
        let series = match self.series {
            Some(json) => serde_json::from_slice(json).ok().filter(|series: &Series| series.name.starts_with("ferro_")),
            None if self.typed => return Ok(None),
            None => plain_gauge(&payload),
        };
        let mut series = series.ok_or(Refusal::Malformed)?;
        // To Prometheus, an empty label is no label.
        series.labels.retain(|_, value| !value.is_empty());
        if is_sound(&series) { Ok(Some((series, payload.timestamp))) } else { Err(Refusal::Malformed) }
    }
}

/// A record from a Kafka sink in Apache Spark, where the name is all that there is to go by.
fn plain_gauge(payload: &Payload) -> Option<Series> {
    let mut parts = payload.name.splitn(3, '.');
    let (application, executor, metric) = (parts.next()?, parts.next()?, parts.next()?);
    let labels = [(APPLICATION_LABEL, application), (EXECUTOR_LABEL, executor)];
    Some(Series {
        name: format!("spark_{}_value", words(metric).join("_")),
        help: "A gauge from Apache Spark.".to_owned(),
        labels: labels.into_iter().map(|(label, value)| (label.to_owned(), value.to_owned())).collect(),
        value: Value::Gauge(payload.value.as_f64()?),
    })
}

/// Whether serving it leaves the page valid, and passes it off as nothing else.
fn is_sound(Series { name, help, labels, value }: &Series) -> bool {
    let is_word = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
    };
    let sound_name = is_word(name)
        && !name.starts_with("ferro_bridge_")
        && !["_total", "_count", "_sum", "_bucket"].iter().any(|suffix| name.ends_with(suffix));
    let sound_labels = labels.len() <= MOST_LABELS
        && [APPLICATION_LABEL, EXECUTOR_LABEL].iter().all(|&label| labels.contains_key(label))
        && labels
            .keys()
            .all(|label| is_word(label) && !["le", "quantile", "job", "instance"].contains(&label.as_str()));
    let sound_value = match value {
        Value::Counter(count) => *count >= 0.0,
        Value::Gauge(_) | Value::Untyped(_) => true,
        Value::Histogram { buckets, above, .. } => {
            buckets.len() <= MOST_BUCKETS
                && buckets.is_sorted_by(|left, right| left.0 < right.0)
                && buckets.iter().try_fold(*above, |sum, (_, count)| sum.checked_add(*count)).is_some()
        }
    };
    sound_name && sound_labels && sound_value && !help.trim().is_empty() && !help.contains(char::is_control)
}

//! What is declared about a metric, and the names that follow from it.

/// The unit in which a metric is recorded. Spark's sinks show values as they are, and `/metrics` in bytes and seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Mebibytes,
    Seconds,
    Milliseconds,
    Nanoseconds,
}

const TIMER_BUCKETS: &[f64] = &[1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0];

#[derive(Debug)]
pub(crate) struct Descriptor {
    source: &'static str,
    name: &'static str,
    pub help: &'static str,
    pub unit: Option<Unit>,
    pub monotonic: bool,
    pub series: Option<&'static str>,
    pub exposed_as: Option<&'static str>,
    pub buckets: &'static [f64],
}

impl Descriptor {
    pub fn new(source: &'static str, name: &'static str, help: &'static str) -> Self {
        Self {
            source,
            name,
            help,
            unit: None,
            monotonic: false,
            series: None,
            exposed_as: None,
            buckets: TIMER_BUCKETS,
        }
    }

    pub fn key(&self) -> (&'static str, &'static str) {
        (self.source, self.name)
    }

    /// The name's fixed parts and its placeholders, in turn.
    fn parts(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.name.split(['{', '}'])
    }

    pub fn label_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.parts().skip(1).step_by(2)
    }

    pub fn spark_name(&self, label_values: &[String]) -> String {
        let (mut name, mut values) = (format!("{}.", self.source), label_values.iter());
        for fixed in self.parts().step_by(2) {
            name.push_str(fixed);
            name.extend(values.next().map(String::as_str));
        }
        name
    }

    /// The name on `/metrics`, before the suffix that its type adds.
    pub fn series_name(&self) -> String {
        if let Some(name) = self.exposed_as {
            return name.to_owned();
        }
        let (source, mut metric) = match self.series {
            Some(series) => (Vec::new(), words(series)),
            None => (words(self.source), self.parts().step_by(2).flat_map(words).collect()),
        };
        if let Some(unit) = self.unit {
            let base = if matches!(unit, Unit::Bytes | Unit::Mebibytes) { "bytes" } else { "seconds" };
            metric.retain(|word| word != base && word != "mb");
            metric.push(base.to_owned());
        }
        // Prometheus keeps these endings for the parts of counters and histograms.
        if metric.last().is_some_and(|last| matches!(last.as_str(), "total" | "count" | "sum" | "bucket")) {
            metric.rotate_right(1);
        }
        [vec!["ferro".to_owned()], source, metric].concat().join("_")
    }

    pub fn in_base_unit(&self, value: f64) -> f64 {
        match self.unit {
            None | Some(Unit::Bytes | Unit::Seconds) => value,
            Some(Unit::Mebibytes) => value * f64::from(1 << 20),
            Some(Unit::Milliseconds) => value / 1e3,
            Some(Unit::Nanoseconds) => value / 1e9,
        }
    }
}

/// The lower-case words of a name such as `DAGScheduler.job.allJobs`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()) {
        let (letters, mut start) = (part.as_bytes(), 0);
        for at in 1..letters.len() {
            let ends_acronym = letters.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[at].is_ascii_uppercase() && (!letters[at - 1].is_ascii_uppercase() || ends_acronym) {
                words.push(part[start..at].to_ascii_lowercase());
                start = at;
            }
        }
        words.push(part[start..].to_ascii_lowercase());
    }
    words
}

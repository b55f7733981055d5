//! Sorts the keys under `spark.metrics.conf.` into the sinks of one instance.

use std::collections::{BTreeMap, BTreeSet};

use ferro_conf::Conf;

use super::{Options, PREFIX};
use crate::{MetricsError, Process};

const EVERY_INSTANCE: &str = "*";
/// Spark's daemons, which a shared file may configure too.
const OTHER_INSTANCES: [&str; 6] =
    ["master", "worker", "applications", "applicationMaster", "shuffleService", "mesos_cluster"];
const BUILT_IN: [(&str, &str); 2] = [
    ("*.sink.servlet.class", "org.apache.spark.metrics.sink.MetricsServlet"),
    ("*.sink.servlet.path", "/metrics/json"),
];
const JVM_SOURCE: &str = "org.apache.spark.metrics.source.JvmSource";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instance {
    Driver,
    Executor,
}

impl Instance {
    fn name(self) -> &'static str {
        match self {
            Self::Driver => "driver",
            Self::Executor => "executor",
        }
    }
}

struct Line<'a> {
    key: &'a str,
    instance: &'a str,
    is_sink: bool,
    name: &'a str,
    option: &'a str,
    value: &'a str,
}

impl<'a> Line<'a> {
    fn parse((key, value): (&'a str, &'a str)) -> Result<Self, MetricsError> {
        let parts: Vec<_> = key.splitn(4, '.').collect();
        let &[instance, kind @ ("sink" | "source"), name, option] = parts.as_slice() else {
            let problem = "a key is <instance>.sink.<name>.<option> or <instance>.source.<name>.class";
            return Err(MetricsError::setting(key, problem));
        };
        if ![EVERY_INSTANCE, "driver", "executor"].contains(&instance) && !OTHER_INSTANCES.contains(&instance) {
            return Err(MetricsError::setting(
                key,
                format!("the instance \"{instance}\" is not *, driver or executor"),
            ));
        }
        Ok(Self { key, instance, is_sink: kind == "sink", name, option, value: value.trim() })
    }
}

fn lines(conf: &Conf) -> Result<Vec<Line<'_>>, MetricsError> {
    let set = conf.iter().filter_map(|(key, value)| Some((key.strip_prefix(PREFIX)?, value)));
    BUILT_IN.into_iter().chain(set).map(Line::parse).collect()
}

/// The options of each of a process's sinks. Its instance's own keys win over those for `*`.
pub(crate) fn sinks_of(conf: &Conf, process: &Process) -> Result<Vec<Options>, MetricsError> {
    let lines = lines(conf)?;
    let sink_lines = || lines.iter().filter(|line| line.is_sink);
    let mut sinks: BTreeMap<&str, BTreeMap<&str, &Line>> = BTreeMap::new();
    for instance in [EVERY_INSTANCE, process.instance.name()] {
        for line in sink_lines().filter(|line| line.instance == instance) {
            sinks.entry(line.name).or_default().insert(line.option, line);
        }
    }

    let mut found = Vec::new();
    for (name, options) in sinks {
        match options.get("class") {
            Some(class) if class.value.is_empty() => {}
            Some(class) => {
                let entry = |line: &&Line| (line.option.into(), (line.key.into(), process.expand(line.value, conf)));
                found.push(Options::new(name, class.key, options.values().map(entry).collect()));
            }
            None => {
                // Defaults for `*` may belong to a sink that only another instance has.
                let exists = sink_lines().any(|line| line.name == name && line.option == "class");
                let mut strays: Vec<_> =
                    options.values().filter(|line| !exists || line.instance != EVERY_INSTANCE).collect();
                // A misspelt `class` is the likeliest cause, so its line is the one to name.
                strays.sort_by_key(|line| !line.value.starts_with("org.apache.spark."));
                if let Some(line) = strays.first() {
                    let problem = format!("the sink has no class; set {}.sink.{name}.class", line.instance);
                    return Err(MetricsError::setting(line.key, problem));
                }
            }
        }
    }
    Ok(found)
}

/// The classes of the configured sources. Spark ships only one, and it describes the JVM.
pub(super) fn ignored_sources(conf: &Conf) -> Result<BTreeSet<String>, MetricsError> {
    let check = |line: &Line| match (line.option, line.value) {
        ("class", JVM_SOURCE) => Ok(JVM_SOURCE.to_owned()),
        ("class", class) => Err(MetricsError::setting(line.key, format!("Ferro cannot load the source \"{class}\""))),
        _ => Err(MetricsError::setting(line.key, "a source's only option is class")),
    };
    let is_ours = |line: &&Line| !line.is_sink && !line.value.is_empty() && !OTHER_INSTANCES.contains(&line.instance);
    lines(conf)?.iter().filter(is_ours).map(check).collect()
}

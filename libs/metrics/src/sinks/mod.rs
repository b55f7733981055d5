//! The sinks, by their class names in Spark.

mod csv;
mod graphite;
mod kafka;
mod remote;
mod schedule;
mod servlet;
mod statsd;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Duration, Instant};

use ferro_conf::Conf;

pub(crate) use schedule::Schedule;
pub(crate) use servlet::{ROOTS, Servlet};

use crate::config::{Options, sinks_of};
use crate::report::Report;
use crate::{MetricsError, Process, Registry};

const PACKAGE: &str = "org.apache.spark.metrics.sink.";
const CLASSES: &str =
    "ConsoleSink, CsvSink, GraphiteSink, KafkaSink, MetricsServlet, PrometheusServlet, Slf4jSink or StatsdSink";

/// Takes a report every period, on a thread of its own. Making one only checks its options.
pub(crate) trait Sink: Send {
    /// A failure stops the process from starting, so this must not depend on a peer.
    fn start(&mut self, _registry: &Registry) -> io::Result<()> {
        Ok(())
    }

    /// Whether the first report comes at once, rather than after a period.
    fn reports_at_start(&self) -> bool {
        false
    }

    /// A failure is logged, and the next report is made as usual.
    fn report(&mut self, report: &Report) -> io::Result<()>;

    /// Follows the last report. The process may end at the deadline.
    fn stop(&mut self, _deadline: Instant) {}
}

pub(crate) struct Polled {
    /// As they were given.
    pub options: Options,
    period: Duration,
    sink: Box<dyn Sink>,
}

/// A process's sinks, checked but not started.
#[derive(Default)]
pub(crate) struct Plan {
    pub polled: Vec<Polled>,
    /// By path.
    pub servlets: BTreeMap<String, Servlet>,
    /// Classes that mean nothing without a JVM.
    pub ignored: BTreeSet<String>,
}

impl Plan {
    pub fn read(conf: &Conf, process: &Process) -> Result<Self, MetricsError> {
        let mut plan = Self::default();
        for mut options in sinks_of(conf, process)? {
            plan.add(&mut options)?;
        }
        Ok(plan)
    }

    fn add(&mut self, options: &mut Options) -> Result<(), MetricsError> {
        let given = options.clone();
        let class: String = options.get("class")?.unwrap_or_default();
        let usual_period = |options: &mut Options| options.period(10, Duration::from_secs(1));
        let (period, sink): (_, Box<dyn Sink>) = match class.strip_prefix(PACKAGE).unwrap_or_default() {
            "ConsoleSink" => (usual_period(options)?, Box::new(text::Console)),
            "Slf4jSink" => (usual_period(options)?, Box::new(text::Log)),
            // Spark's guide spells it the second way.
            "CsvSink" | "CSVSink" => (usual_period(options)?, Box::new(csv::Csv::new(options)?)),
            "GraphiteSink" => (usual_period(options)?, Box::new(graphite::Graphite::new(options)?)),
            "StatsdSink" => (usual_period(options)?, Box::new(statsd::Statsd::new(options)?)),
            "KafkaSink" | "MyKafkaSink" => {
                (options.period(3, Duration::from_millis(1))?, Box::new(kafka::Kafka::new(options)?))
            }
            "MetricsServlet" => return self.add_servlet(Servlet::Json, options),
            "PrometheusServlet" => return self.add_servlet(Servlet::Prometheus, options),
            "JmxSink" => {
                self.ignored.insert(class);
                return Ok(());
            }
            _ => {
                let problem = format!("Ferro has no sink \"{class}\"; a class is {PACKAGE} and then {CLASSES}");
                return Err(MetricsError::setting(&options.class_key, problem));
            }
        };
        self.polled.push(Polled { options: given, period, sink });
        options.finish()
    }

    fn add_servlet(&mut self, servlet: Servlet, options: &mut Options) -> Result<(), MetricsError> {
        let path = servlet.path(options)?;
        match self.servlets.insert(path.clone(), servlet) {
            Some(_) => Err(options.invalid("path", format!("another servlet is at {path} too"))),
            None => Ok(()),
        }
    }
}

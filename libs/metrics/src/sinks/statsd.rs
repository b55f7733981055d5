//! `StatsdSink`: a datagram for each number.

use std::io;

use super::Sink;
use super::remote::Remote;
use crate::config::Options;
use crate::report::Report;
use crate::{MetricsError, Reading};

pub(super) struct Statsd(Remote);

impl Statsd {
    pub fn new(options: &mut Options) -> Result<Self, MetricsError> {
        Remote::new(options, Some(("127.0.0.1", 8125))).map(Self)
    }
}

impl Sink for Statsd {
    fn report(&mut self, report: &Report) -> io::Result<()> {
        let mut lines = Vec::new();
        for sample in self.0.selected(report) {
            for (name, value) in sample.flattened() {
                // The types that Spark sends, which for a counter is its total so far.
                let kind = match sample.reading {
                    Reading::Counter(_) => "c",
                    Reading::Histogram(_) | Reading::Timer(..) if !name.ends_with(".count") => "ms",
                    _ => "g",
                };
                lines.push(format!("{}:{value}|{kind}", self.0.path(&name)));
            }
        }
        self.0.send_datagrams(&lines)
    }
}

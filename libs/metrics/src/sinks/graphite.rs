//! `GraphiteSink`: the plaintext protocol.

use std::io;

use super::Sink;
use super::remote::Remote;
use crate::config::Options;
use crate::report::Report;
use crate::{MetricsError, Reading};

pub(super) struct Graphite {
    remote: Remote,
    over_udp: bool,
}

impl Graphite {
    pub fn new(options: &mut Options) -> Result<Self, MetricsError> {
        let over_udp = options.parsed("protocol", |text| match text.to_ascii_lowercase().as_str() {
            "tcp" => Ok(false),
            "udp" => Ok(true),
            _ => Err("tcp or udp".to_owned()),
        })?;
        Ok(Self { remote: Remote::new(options, None)?, over_udp: over_udp.unwrap_or(false) })
    }
}

impl Sink for Graphite {
    fn report(&mut self, report: &Report) -> io::Result<()> {
        let mut lines = Vec::new();
        for sample in self.remote.selected(report) {
            let suffix = if let Reading::Counter(_) = sample.reading { ".count" } else { "" };
            for (name, value) in sample.flattened() {
                lines.push(format!("{}{suffix} {value} {}\n", self.remote.path(&name), report.epoch_seconds));
            }
        }
        if self.over_udp { self.remote.send_datagrams(&lines) } else { self.remote.send_stream(&lines) }
    }
}

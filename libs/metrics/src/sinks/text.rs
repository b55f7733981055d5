//! `ConsoleSink` and `Slf4jSink`: reports for people to read.

use std::io::{self, Write};

use super::Sink;
use crate::report::Report;

/// Writes to standard error, which leaves standard output to the program.
pub(super) struct Console;

impl Sink for Console {
    fn report(&mut self, report: &Report) -> io::Result<()> {
        let mut text = Vec::new();
        let time = chrono::DateTime::from_timestamp(report.epoch_seconds as i64, 0).unwrap_or_default();
        writeln!(text, "{:=<80}", format!("{time} "))?;
        for (kind, title) in
            [("gauge", "Gauges"), ("counter", "Counters"), ("histogram", "Histograms"), ("timer", "Timers")]
        {
            let mut samples = report.samples.iter().filter(|sample| sample.reading.kind() == kind).peekable();
            if samples.peek().is_some() {
                writeln!(text, "\n{:-<80}", format!("-- {title} "))?;
            }
            for sample in samples {
                writeln!(text, "{}", sample.name.escape_debug())?;
                for field in sample.reading.fields() {
                    writeln!(text, "{:>18} = {}", field.name, field.value)?;
                }
            }
        }
        writeln!(text)?;
        io::stderr().write_all(&text)
    }
}

/// Logs a line for each metric.
pub(super) struct Log;

impl Sink for Log {
    fn report(&mut self, report: &Report) -> io::Result<()> {
        for sample in &report.samples {
            let fields: String =
                sample.reading.fields().iter().map(|field| format!(", {}={}", field.name, field.value)).collect();
            let (kind, name) = (sample.reading.kind().to_uppercase(), sample.name.escape_debug());
            tracing::info!(target: "ferro_metrics::report", "type={kind}, name={name}{fields}");
        }
        Ok(())
    }
}

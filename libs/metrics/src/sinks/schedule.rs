//! Runs a sink on its own thread, so that one that hangs holds up neither the job nor another sink.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::Polled;
use crate::config::Options;
use crate::report::Reporter;

pub(crate) struct Schedule {
    pub options: Options,
    stop: Sender<Instant>,
    stopped: Receiver<()>,
}

impl Schedule {
    pub fn start(Polled { options, period, mut sink }: Polled, reporter: Reporter) -> io::Result<Self> {
        sink.start(&reporter.registry)?;
        let ((stop, asked_to_stop), (has_stopped, stopped)) = (mpsc::channel(), mpsc::channel());
        let name = options.name.clone();
        std::thread::Builder::new().name("metrics".to_owned()).spawn(move || {
            let mut due = if sink.reports_at_start() { Duration::ZERO } else { period };
            let mut failing = false;
            let deadline = loop {
                let asked = asked_to_stop.recv_timeout(due);
                let began = Instant::now();
                let outcome = sink.report(&reporter.report());
                if let (Err(error), false) = (&outcome, failing) {
                    tracing::warn!("The metrics sink \"{name}\" cannot report, and will keep trying: {error}");
                }
                failing = outcome.is_err();
                match asked {
                    Ok(deadline) => break deadline,
                    Err(RecvTimeoutError::Disconnected) => break began,
                    Err(RecvTimeoutError::Timeout) => due = period.checked_sub(began.elapsed()).unwrap_or(period),
                }
            };
            sink.stop(deadline);
            has_stopped.send(()).ok();
        })?;
        Ok(Self { options, stop, stopped })
    }

    pub fn ask_to_stop(&self, deadline: Instant) {
        self.stop.send(deadline).ok();
    }

    pub fn wait(self, deadline: Instant) {
        if self.stopped.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_err() {
            tracing::warn!("The metrics sink \"{}\" did not finish its last report in time", self.options.name);
        }
    }
}

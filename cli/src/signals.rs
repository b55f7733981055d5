//! Being told to stop, and telling others.

use std::ops::ControlFlow;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Child;
use tokio::signal::unix::{self, SignalKind};

use tokio_util::sync::CancellationToken;

use crate::Ending;

/// Catches SIGINT and SIGTERM, from when it is made.
pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Signals {
    pub fn catch() -> Result<Self> {
        Ok(Self {
            interrupt: unix::signal(SignalKind::interrupt())?,
            terminate: unix::signal(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
        }
    }

    /// SIGTERM only cancels `notice`, however often it comes. SIGINT ends this.
    pub async fn give_notice(mut self, notice: CancellationToken) -> Ending {
        while self.next().await == Signal::TERM {
            notice.cancel();
        }
        stopped_by(Signal::INT.as_raw())
    }

    /// Gives up on `work` at the first signal, and gives the ending that this calls for.
    pub async fn race<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<ControlFlow<Ending, T>> {
        tokio::select! {
            done = work => done.map(ControlFlow::Continue),
            signal = self.next() => Ok(ControlFlow::Break(stopped_by(signal.as_raw()))),
        }
    }

    pub async fn cut_short(&mut self, work: impl Future<Output = Result<Ending>>) -> Result<Ending> {
        let (ControlFlow::Break(ending) | ControlFlow::Continue(ending)) = self.race(work).await?;
        Ok(ending)
    }
}

/// The value of `work`, unless a signal comes first: then the function returns.
macro_rules! unless_stopped {
    ($signals:expr, $work:expr) => {
        match $signals.race($work).await? {
            std::ops::ControlFlow::Continue(value) => value,
            std::ops::ControlFlow::Break(ending) => return Ok(ending),
        }
    };
}
pub(crate) use unless_stopped;

/// A write past `ulimit -f` then fails with an error, instead of ending the process.
pub fn survive_file_size_limit() -> std::io::Result<()> {
    unix::signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).map(drop)
}

pub fn stopped_by(signal: i32) -> Ending {
    Ending::Failure { code: 128 | signal as u8, message: format!("The application was stopped by signal {signal}.") }
}

/// Asks a process to end, and kills it if it has not after `grace`.
pub async fn terminate(child: &mut Child, grace: Duration) -> std::io::Result<ExitStatus> {
    if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id as i32)) {
        kill_process(pid, Signal::TERM)?;
        // A stopped process would not get to see it.
        kill_process(pid, Signal::CONT)?;
    }
    if tokio::time::timeout(grace, child.wait()).await.is_err() {
        child.kill().await?;
    }
    child.wait().await
}

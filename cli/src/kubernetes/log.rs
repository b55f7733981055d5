//! Copies a driver's log to standard output, each line once, however often the connection breaks.

use std::time::Duration;

use anyhow::{Context, Result};
use ferro_crds::State;
use futures::AsyncBufReadExt;
use k8s_openapi::jiff::Timestamp;
use kube::api::LogParams;
use tokio::io::AsyncWriteExt;

use super::submitted::Submitted;
use super::{DRIVER_CONTAINER, plainly};

/// How long a log may be silent once its application has ended. That of a lost node never ends.
const LAST_WORDS: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(1);

/// Ends when the application has.
pub async fn follow(application: &Submitted, pod: &str) {
    let (mut latest, mut has_ended, mut has_complained) = (None, false, false);
    loop {
        if let Err(error) = copy(application, pod, &mut latest).await
            && !std::mem::replace(&mut has_complained, true)
        {
            eprintln!("ferro: cannot follow the driver's log: {error:#}");
        }
        if has_ended {
            return;
        }
        match tokio::time::timeout(RETRY, application.until(State::is_terminal)).await {
            Ok(Err(_)) => return,
            ended => has_ended = ended.is_ok(),
        }
    }
}

/// Copies what comes after `latest`, until the stream ends.
async fn copy(application: &Submitted, pod: &str, latest: &mut Option<Timestamp>) -> Result<()> {
    let (container, seen) = (Some(DRIVER_CONTAINER.to_owned()), *latest);
    // The library rounds to whole seconds, which could skip lines.
    let since_time = seen.map(|time| Timestamp::from_second(time.as_second())).transpose()?;
    let options = LogParams { container, follow: true, timestamps: true, since_time, ..LogParams::default() };
    let mut log = Box::pin(patiently(application, application.pods.log_stream(pod, &options)).await?.map_err(plainly)?);
    let (mut line, mut output) = (Vec::new(), tokio::io::stdout());
    while patiently(application, log.read_until(b'\n', &mut line)).await?? > 0 {
        let (stamp, text) = line.split_at(line.iter().position(|&byte| byte == b' ').map_or(0, |space| space + 1));
        // The kubelet's own complaints have no time.
        let time = str::from_utf8(stamp).ok().and_then(|stamp| stamp.trim_end().parse::<Timestamp>().ok());
        let time = time.with_context(|| String::from_utf8_lossy(&line).trim().to_owned())?;
        if Some(time) > seen {
            *latest = Some(time).max(*latest);
            // Whoever reads may have seen enough, as `head` does, and still want the result.
            let _ = output.write_all(text).await.and(output.flush().await);
        }
        line.clear();
    }
    Ok(())
}

async fn patiently<T>(application: &Submitted, work: impl Future<Output = T>) -> Result<T> {
    let long_over = async {
        let _ = application.until(State::is_terminal).await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    tokio::select! {
        biased;
        done = work => Ok(done),
        () = long_over => anyhow::bail!("its node does not answer"),
    }
}

//! Runs a PySpark program in a process of its own.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use ferro_conf::Conf;
use ferro_conf::settings::application::{FILES, PY_FILES};
use ferro_executor::{default_interpreter, unpack_package};
use ferro_protocol::TOKEN_VARIABLE;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::Command;

use crate::Ending;
use crate::signals::{Signals, stopped_by, terminate};

/// How long a program has to end after a signal.
const GRACE: Duration = Duration::from_secs(5);

/// The program has this process's standard streams, and its exit code is this process's.
pub async fn run(
    program: PathBuf,
    arguments: Vec<OsString>,
    url: String,
    conf: &Conf,
    mut signals: Signals,
) -> Result<Ending> {
    let python = std::env::var_os("PYSPARK_DRIVER_PYTHON").unwrap_or_else(default_interpreter);
    let folder = TempDir::with_prefix("ferro-program-")?;
    let failure_file = folder.path().join("failure");
    let mut child = Command::new(&python)
        .args(["-c", "from ferro_spark.launcher import main; main()"])
        .args([&failure_file, &program])
        .args(arguments)
        .envs([("SPARK_REMOTE", url.as_str()), ("SPARK_CONNECT_MODE_ENABLED", "1"), ("PYTHONUNBUFFERED", "1")])
        .env("PYTHONPATH", unpack_package(folder.path())?)
        .env("PYTHONHASHSEED", "0")
        .env("FERRO_SCRATCH", folder.path())
        .env("FERRO_FILES", conf.get(&FILES).unwrap_or_default())
        .env("FERRO_PY_FILES", conf.get(&PY_FILES).unwrap_or_default())
        .env_remove(TOKEN_VARIABLE)
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot run {}; set PYSPARK_PYTHON to a Python that has PySpark", python.display()))?;

    let status = tokio::select! {
        status = child.wait() => status?,
        signal = signals.next() => {
            // A terminal's Ctrl-C has reached the program too.
            if signal != Signal::INT || tokio::time::timeout(GRACE, child.wait()).await.is_err() {
                terminate(&mut child, GRACE).await?;
            }
            return Ok(stopped_by(signal.as_raw()));
        }
    };
    Ok(match status.code() {
        Some(0) => Ending::Success,
        Some(code) => {
            let reason = std::fs::read_to_string(failure_file).ok().filter(|reason| !reason.is_empty());
            let message = reason.unwrap_or_else(|| format!("The program exited with code {code}."));
            Ending::Failure { code: code as u8, message }
        }
        None => {
            eprintln!("ferro: the program ended with {status}");
            stopped_by(status.signal().unwrap_or_default())
        }
    })
}

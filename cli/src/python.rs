//! Runs a PySpark program in a process of its own.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::application::{ARCHIVES, FETCH_TIMEOUT, FILES, PY_FILES};
use ferro_executor::{default_interpreter, unpack_package};
use ferro_protocol::TOKEN_VARIABLE;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::Command;

use crate::Ending;
use crate::program::Program;
use crate::signals::{Signals, stopped_by, terminate};

/// How long a program has to end after a signal.
const GRACE: Duration = Duration::from_secs(5);

/// The program has this process's standard streams, and its exit code is this process's.
pub async fn run(program: &Program, url: &str, conf: &Conf, in_pod: bool, signals: &mut Signals) -> Result<Ending> {
    let folder = TempDir::with_prefix("ferro-program-")?;
    let failure_file = folder.path().join("failure");
    let mut child = command("launcher", folder.path(), conf)?
        .args([&failure_file, &program.path])
        .args(&program.arguments)
        .envs([("SPARK_REMOTE", url), ("SPARK_CONNECT_MODE_ENABLED", "1"), ("PYTHONUNBUFFERED", "1")])
        .env("PYTHONHASHSEED", "0")
        .env("FERRO_SCRATCH", folder.path())
        .env("FERRO_FILES", conf.get(&FILES).unwrap_or_default())
        .env("FERRO_PY_FILES", conf.get(&PY_FILES).unwrap_or_default())
        .env("FERRO_ARCHIVES", conf.get(&ARCHIVES).unwrap_or_default())
        .envs(in_pod.then_some(("FERRO_LINK_FILES", "1")))
        .spawn()
        .with_context(cannot_run)?;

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

/// By the same code that fetches the program's other files. Returns the copy's path, within `folder`.
pub async fn download(url: &str, folder: &Path, conf: &Conf) -> Result<PathBuf> {
    let (mut command, downloads) = (command("download", folder, conf)?, folder.join("downloads"));
    std::fs::create_dir(&downloads)?;
    let done = command.arg(url).arg(&downloads).stdin(Stdio::null()).output().await.with_context(cannot_run)?;
    ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr).trim());
    Ok(std::fs::read_dir(downloads)?.next().context("the download has left no file")??.path())
}

/// Runs the `main` of a module of Ferro's package, which is put in `folder`.
fn command(module: &str, folder: &Path, conf: &Conf) -> Result<Command> {
    let mut command = Command::new(interpreter());
    command
        .args(["-c", &format!("from ferro_spark.{module} import main; main()")])
        .env("PYTHONPATH", unpack_package(folder)?)
        .env("FERRO_FETCH_TIMEOUT", conf.get(&FETCH_TIMEOUT).0.as_secs_f64().to_string())
        .env_remove(TOKEN_VARIABLE)
        .kill_on_drop(true);
    Ok(command)
}

fn interpreter() -> OsString {
    std::env::var_os("PYSPARK_DRIVER_PYTHON").unwrap_or_else(default_interpreter)
}

fn cannot_run() -> String {
    format!("cannot run {}; set PYSPARK_PYTHON to a Python that has PySpark", interpreter().display())
}

//! Runs a PySpark program in a process of its own.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ferro_conf::Conf;
use ferro_conf::scratch::private_folder;
use ferro_conf::settings::application::{ARCHIVES, DRIVER_PYTHON, FETCH_TIMEOUT, FILES, PY_FILES, PYTHON};
use ferro_executor::unpack_package;
use ferro_protocol::TOKEN_VARIABLE;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::Command;

use crate::program::Program;
use crate::signals::{Signals, stopped_by, terminate};
use crate::{Ending, kubernetes, parent};

/// How long a program has to end after a signal.
const GRACE: Duration = Duration::from_secs(5);

/// The program has this process's standard streams, and its exit code is this process's.
pub async fn run(
    program: Option<Program>,
    url: &str,
    conf: &Conf,
    in_pod: bool,
    signals: &mut Signals,
) -> Result<Ending> {
    let Some(program) = program else { return parent::serve(url, conf, signals).await };
    let folder = scratch_folder()?;
    let failure_file = folder.path().join("failure");
    let mut child = command("launcher", folder.path(), conf)?
        .args([&failure_file, &program.path])
        .args(&program.arguments)
        .envs(variables(url, folder.path(), conf, in_pod))
        .envs([("PYTHONUNBUFFERED", "1"), ("PYTHONHASHSEED", "0")])
        .spawn()
        .with_context(|| cannot_run(conf))?;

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

pub fn scratch_folder() -> std::io::Result<TempDir> {
    private_folder("ferro-program-", std::env::temp_dir())
}

/// The environment in which `ferro_spark.attach` finds its driver.
pub fn variables(url: &str, scratch: &Path, conf: &Conf, in_pod: bool) -> [(&'static str, String); 9] {
    let flag = |is_set: bool| if is_set { "1".to_owned() } else { String::new() };
    [
        ("SPARK_REMOTE", url.to_owned()),
        ("SPARK_CONNECT_MODE_ENABLED", "1".to_owned()),
        ("FERRO_SCRATCH", scratch.to_string_lossy().into_owned()),
        ("FERRO_FILES", conf.get(&FILES).unwrap_or_default()),
        ("FERRO_PY_FILES", conf.get(&PY_FILES).unwrap_or_default()),
        ("FERRO_ARCHIVES", conf.get(&ARCHIVES).unwrap_or_default()),
        ("FERRO_LINK_FILES", flag(in_pod)),
        ("FERRO_FORWARDED", flag(!in_pod && kubernetes::is_master(conf))),
        fetch_timeout(conf),
    ]
}

fn fetch_timeout(conf: &Conf) -> (&'static str, String) {
    ("FERRO_FETCH_TIMEOUT", conf.get(&FETCH_TIMEOUT).0.as_secs_f64().to_string())
}

/// By the same code that fetches the program's other files. Returns the copy's path, within `folder`.
pub async fn download(url: &str, folder: &Path, conf: &Conf) -> Result<PathBuf> {
    let (mut command, downloads) = (command("download", folder, conf)?, folder.join("downloads"));
    std::fs::create_dir(&downloads)?;
    command.arg(url).arg(&downloads).envs([fetch_timeout(conf)]).stdin(Stdio::null());
    let done = command.output().await.with_context(|| cannot_run(conf))?;
    ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr).trim());
    Ok(std::fs::read_dir(downloads)?.next().context("the download has left no file")??.path())
}

/// Runs the `main` of a module of Ferro's package, which is put in `folder`.
fn command(module: &str, folder: &Path, conf: &Conf) -> Result<Command> {
    let mut command = Command::new(interpreter(conf));
    command
        .args(["-c", &format!("from ferro_spark.{module} import main; main()")])
        .env("PYTHONPATH", unpack_package(folder)?)
        .env_remove(TOKEN_VARIABLE)
        .kill_on_drop(true);
    Ok(command)
}

/// Spark's order: a setting wins over a variable, and then the program's own over that for tasks.
fn interpreter(conf: &Conf) -> OsString {
    let set = conf.get(&DRIVER_PYTHON).or_else(|| conf.get(&PYTHON)).map(OsString::from);
    let named = set.or_else(|| std::env::var_os("PYSPARK_DRIVER_PYTHON")).filter(|name| !name.is_empty());
    named.unwrap_or_else(|| ferro_executor::interpreter(conf))
}

fn cannot_run(conf: &Conf) -> String {
    format!("cannot run {}; set PYSPARK_PYTHON to a Python that has PySpark", interpreter(conf).display())
}

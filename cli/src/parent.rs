//! Serves the Python interpreter that started this process, as a notebook does with `ferro_spark.session()`.
//!
//! Its settings come as a line of JSON on standard input, out of other users' sight. It is answered with a line of
//! JSON, and the end of its pipe means that it has gone.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use ferro_conf::Conf;

use crate::flags::Flags;
use crate::signals::Signals;
use crate::{Ending, python};

pub fn flags() -> Result<Flags> {
    let (mut line, mut flags) = (String::new(), Flags::default());
    std::io::stdin().read_line(&mut line)?;
    let settings: BTreeMap<String, String> = serde_json::from_str(&line).context("cannot read the settings")?;
    flags.conf.extend(settings);
    Ok(flags)
}

pub async fn serve(url: &str, conf: &Conf, signals: &mut Signals) -> Result<Ending> {
    let folder = python::scratch_folder()?;
    let variables = BTreeMap::from_iter(python::variables(url, folder.path(), conf, false));
    writeln!(std::io::stdout(), "{}", serde_json::to_string(&variables)?)?;
    let until_gone = async { Ok(tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await?) };
    signals.race(until_gone).await.map(|_| Ending::Success)
}

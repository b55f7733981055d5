//! Runs SQL statements, and prints their rows as `spark-sql` does.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use ferro_conf::Conf;
use ferro_conf::text::decode;
use ferro_server::{Session, split_statements};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tokio::io::AsyncReadExt;
use tokio_util::task::AbortOnDropHandle;

use crate::location::Location;
use crate::program::read_text;
use crate::signals::{Signals, unless_stopped};
use crate::{Ending, Runtimes, shell};

const TABLE_ROWS: usize = 1000;

pub type Lines = BoxStream<'static, Result<String>>;

/// A session, here or in a driver elsewhere.
pub trait Sql: Send + Sync + 'static {
    /// Gives the statement's rows, some lines at a time. A table has only the first rows.
    fn lines(&self, statement: &str, as_table: bool) -> impl Future<Output = Result<Lines>> + Send;
}

impl Sql for Session {
    async fn lines(&self, statement: &str, as_table: bool) -> Result<Lines> {
        Ok(match as_table {
            true => stream::iter([Ok(self.run_table(statement, TABLE_ROWS).await?)]).boxed(),
            false => self.run_text(statement).await?.err_into().boxed(),
        })
    }
}

pub struct Script {
    /// What runs before the text, or before the shell's first prompt.
    pub first: Vec<String>,
    /// With none, a pipe is a script, and a terminal gets a shell.
    pub text: Option<String>,
}

impl Script {
    /// From spark-sql's `-i`, `--database`, `-f` and `-e`.
    pub async fn gather(
        init: Vec<PathBuf>,
        database: Option<String>,
        file: Option<PathBuf>,
        text: Option<String>,
        conf: &Conf,
    ) -> Result<Self> {
        let read = async |file: PathBuf| read_text(Location::parse(file.as_os_str())?, conf).await;
        let mut first = Vec::new();
        for file in init {
            first.push(read(file).await?);
        }
        first.extend(database.map(|name| format!("USE `{}`", name.replace('`', "``"))));
        Ok(match file {
            Some(file) => Self { first, text: Some(read(file).await?) },
            None => Self { first, text },
        })
    }
}

pub async fn run(session: impl Sql, script: Script, runtimes: Runtimes, signals: &mut Signals) -> Result<Ending> {
    let (session, Script { first: mut texts, text }) = (Arc::new(session), script);
    let is_shell = text.is_none() && std::io::stdin().is_terminal();
    match text {
        Some(text) => texts.push(text),
        None if is_shell => {}
        None => texts.push(unless_stopped!(signals, read_standard_input())),
    }
    let statements = AbortOnDropHandle::new(runtimes.queries.spawn(run_all(session.clone(), texts)));
    unless_stopped!(signals, async { statements.await? });
    if is_shell { shell::run(session, runtimes, signals).await } else { Ok(Ending::Success) }
}

async fn read_standard_input() -> Result<String> {
    let mut piped = Vec::new();
    let read = tokio::io::stdin().read_to_end(&mut piped).await;
    read.and_then(|_| decode(&piped)).context("cannot read standard input")
}

/// Stops at the first statement that fails.
async fn run_all(session: Arc<impl Sql>, texts: Vec<String>) -> Result<()> {
    for text in texts {
        // A script that `-e "$(cat FILE)"` gives may still have its byte-order mark.
        for statement in split_statements(text.trim_start_matches('\u{feff}')) {
            if !print(&*session, statement, false).await? {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Says whether anyone still reads. A write may block, so this is not for the main runtime.
pub async fn print(session: &impl Sql, statement: &str, as_table: bool) -> Result<bool> {
    let mut lines = session.lines(statement, as_table).await?;
    while let Some(text) = lines.try_next().await? {
        match std::io::stdout().write_all(text.as_bytes()) {
            // Whoever reads has seen enough, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(false),
            written => written.context("cannot write the result")?,
        }
    }
    Ok(true)
}

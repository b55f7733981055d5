//! Runs SQL statements, and prints their rows as `spark-sql` does.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use ferro_conf::text::decode;
use ferro_server::{Session, split_statements};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tokio::io::AsyncReadExt;
use tokio_util::task::AbortOnDropHandle;

use crate::signals::Signals;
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

/// With no `text`, a pipe is a script, and a terminal gets a shell.
pub async fn run(session: impl Sql, text: Option<String>, runtimes: Runtimes, signals: &mut Signals) -> Result<Ending> {
    if text.is_none() && std::io::stdin().is_terminal() {
        return shell::run(session, runtimes, signals).await;
    }
    let statements = AbortOnDropHandle::new(runtimes.queries.spawn(run_script(session, text)));
    signals.cut_short(async { statements.await? }).await
}

pub fn read(path: &Path) -> Result<String> {
    std::fs::read(path).and_then(|bytes| decode(&bytes)).with_context(|| format!("cannot read {}", path.display()))
}

/// Stops at the first statement that fails.
async fn run_script(session: impl Sql, text: Option<String>) -> Result<Ending> {
    let text = match text {
        Some(text) => text,
        None => {
            let mut piped = Vec::new();
            let read = tokio::io::stdin().read_to_end(&mut piped).await;
            read.and_then(|_| decode(&piped)).context("cannot read standard input")?
        }
    };
    // A script that `-e "$(cat FILE)"` gives may still have its byte-order mark.
    for statement in split_statements(text.trim_start_matches('\u{feff}')) {
        if !print(&session, statement, false).await? {
            break;
        }
    }
    Ok(Ending::Success)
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

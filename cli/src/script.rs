//! Runs SQL statements, and prints their rows as `spark-sql` does.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use ferro_server::{Session, split_statements};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio_util::task::AbortOnDropHandle;

use crate::{Ending, Runtimes};

/// A session, here or in a driver elsewhere.
pub trait Sql: Send + Sync + 'static {
    /// Gives the statement's rows, some lines at a time.
    fn lines(&self, statement: &str) -> impl Future<Output = Result<BoxStream<'static, Result<String>>>> + Send;
}

impl Sql for Session {
    async fn lines(&self, statement: &str) -> Result<BoxStream<'static, Result<String>>> {
        Ok(self.run_text(statement).await?.err_into().boxed())
    }
}

/// Reads standard input when there is no `text`. It runs apart from the main runtime, since a write may block.
pub async fn run(session: impl Sql, text: Option<String>, runtimes: Runtimes) -> Result<Ending> {
    let statements = runtimes.queries.spawn(async move {
        match text {
            Some(text) => run_script(&session, &text).await,
            None => run_standard_input(&session).await,
        }
    });
    AbortOnDropHandle::new(statements).await?
}

pub fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Stops at the first statement that fails.
async fn run_script(session: &impl Sql, script: &str) -> Result<Ending> {
    for statement in split_statements(script.trim_start_matches('\u{feff}')) {
        let mut lines = session.lines(statement).await?;
        while let Some(text) = lines.try_next().await? {
            match std::io::stdout().write_all(text.as_bytes()) {
                // Whoever reads has seen enough, as `head` does.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(Ending::Success),
                written => written.context("cannot write the result")?,
            }
        }
    }
    Ok(Ending::Success)
}

/// A pipe is a script. At a terminal, each statement runs once its line ends in a semicolon, and errors end nothing.
async fn run_standard_input(session: &impl Sql) -> Result<Ending> {
    let (mut input, mut text) = (BufReader::new(tokio::io::stdin()), String::new());
    if !std::io::stdin().is_terminal() {
        input.read_to_string(&mut text).await.context("cannot read standard input")?;
        return run_script(session, &text).await;
    }
    loop {
        eprint!("{}", if text.is_empty() { "ferro-sql> " } else { "         > " });
        if input.read_line(&mut text).await? == 0 || ["exit;", "quit;"].contains(&text.trim()) {
            return Ok(Ending::Success);
        }
        if (text.trim().is_empty() || text.trim_end().ends_with(';'))
            && let Err(error) = run_script(session, &std::mem::take(&mut text)).await
        {
            eprintln!("{error:#}");
        }
    }
}

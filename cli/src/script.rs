//! Runs SQL statements, and prints their rows as `spark-sql` does.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use ferro_server::{Session, split_statements};
use futures::TryStreamExt;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::Ending;

pub fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Stops at the first statement that fails.
pub async fn run(session: &Session, script: &str) -> Result<Ending> {
    for statement in split_statements(script.trim_start_matches('\u{feff}')) {
        let mut lines = session.run_text(statement).await?;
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
pub async fn run_standard_input(session: &Session) -> Result<Ending> {
    let (mut input, mut text) = (BufReader::new(tokio::io::stdin()), String::new());
    if !std::io::stdin().is_terminal() {
        input.read_to_string(&mut text).await.context("cannot read standard input")?;
        return run(session, &text).await;
    }
    loop {
        eprint!("{}", if text.is_empty() { "ferro-sql> " } else { "         > " });
        if input.read_line(&mut text).await? == 0 || ["exit;", "quit;"].contains(&text.trim()) {
            return Ok(Ending::Success);
        }
        if (text.trim().is_empty() || text.trim_end().ends_with(';'))
            && let Err(error) = run(session, &std::mem::take(&mut text)).await
        {
            eprintln!("{error:#}");
        }
    }
}

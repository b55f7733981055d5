//! `ferro sql` at a terminal.

use std::io::{IsTerminal, Write, stdin, stdout};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use ferro_conf::Conf;
use ferro_server::split_statements;
use ferro_status::Redactor;
use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use rustix::process::Signal;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, Config, Editor, Helper, completion, highlight, hint};
use tokio_util::task::AbortOnDropHandle;

use crate::script::{self, Sql};
use crate::signals::{Signals, stopped_by};
use crate::{Ending, Runtimes};

const PROMPT: &str = "ferro-sql> ";
const HISTORY_FILE: &str = ".ferro_sql_history";
const HISTORY_ENTRIES: usize = 1000;

pub async fn run(session: Arc<impl Sql>, runtimes: Runtimes, signals: &mut Signals) -> Result<Ending> {
    let (_terminal, mut input) = (Terminal(tcgetattr(stdin())?), Input::open()?);
    loop {
        let mut reading = tokio::task::spawn_blocking(move || (input.read(), input));
        let text;
        (text, input) = loop {
            tokio::select! {
                read = &mut reading => break read?,
                // An interrupt was meant for a query that has just ended.
                signal = signals.next() => if signal != Signal::INT { return Ok(stopped_by(signal.as_raw())) },
            }
        };
        let Some(text) = text? else { return Ok(Ending::Success) };
        for statement in split_statements(&text) {
            if is_farewell(statement) {
                return Ok(Ending::Success);
            }
            let (session, statement, start) = (session.clone(), statement.to_owned(), Instant::now());
            let printing = async move { script::print(&*session, &statement, stdout().is_terminal()).await };
            let printed = tokio::select! {
                printed = AbortOnDropHandle::new(runtimes.queries.spawn(printing)) => printed?,
                signal = signals.next() => match signal {
                    Signal::INT => Err(anyhow::anyhow!("\nCancelled.")),
                    _ => return Ok(stopped_by(signal.as_raw())),
                },
            };
            match printed {
                Ok(true) => eprintln!("Time taken: {:.3} seconds", start.elapsed().as_secs_f64()),
                Ok(false) => return Ok(Ending::Success),
                // The statements that came with it may depend on it.
                Err(error) => {
                    eprintln!("{error:#}");
                    break;
                }
            }
        }
    }
}

fn is_farewell(text: &str) -> bool {
    ["exit", "quit"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

struct Input {
    editor: Editor<Statements, FileHistory>,
    history: Option<PathBuf>,
    redactor: Redactor,
}

impl Input {
    fn open() -> Result<Self> {
        let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.behavior(Behavior::PreferTerm).build();
        let (mut editor, history) =
            (Editor::with_config(config)?, std::env::home_dir().map(|it| it.join(HISTORY_FILE)));
        editor.set_helper(Some(Statements));
        if let Some(Err(error)) = history.as_ref().filter(|file| file.exists()).map(|file| editor.load_history(file)) {
            eprintln!("ferro: cannot read ~/{HISTORY_FILE}: {error}");
        }
        Ok(Self { editor, history, redactor: Redactor::new(&Conf::default())? })
    }

    /// Whole statements, or `None` at the end of the input.
    fn read(&mut self) -> Result<Option<String>> {
        let text = match self.editor.readline(PROMPT) {
            Err(ReadlineError::Eof) => return Ok(None),
            Err(ReadlineError::Interrupted) => String::new(),
            text => text?,
        };
        // The file outlasts the session, and a statement with its password blanked would be a trap to run again.
        let mut blanked = text.clone();
        self.redactor.text(&mut blanked);
        if blanked == text
            && !is_farewell(text.trim().trim_end_matches(';'))
            && self.editor.add_history_entry(text.trim())?
            && let Some(Err(error)) = self.history.as_ref().map(|file| self.editor.append_history(file))
        {
            eprintln!("ferro: cannot write ~/{HISTORY_FILE}: {error}");
            self.history = None;
        }
        Ok(Some(text))
    }
}

/// Makes Enter start another line until every statement has its semicolon.
struct Statements;

impl Validator for Statements {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        // A further word stands alone only if no statement, string or comment is open.
        let is_whole = split_statements(&format!("{}\nnext", context.input())).last() == Some(&"next");
        Ok(if is_whole || is_farewell(context.input()) {
            ValidationResult::Valid(None)
        } else {
            ValidationResult::Incomplete
        })
    }
}

impl Helper for Statements {}

impl highlight::Highlighter for Statements {}

impl hint::Hinter for Statements {
    type Hint = String;
}

impl completion::Completer for Statements {
    type Candidate = String;
}

/// Puts the terminal back as it was, since the shell may be ended while a line is being edited.
struct Terminal(Termios);

impl Drop for Terminal {
    fn drop(&mut self) {
        if tcgetattr(stdin()).is_ok_and(|now| now != self.0) {
            // A terminal that has gone needs no mending. The sequence ends bracketed paste.
            let _ = tcsetattr(stdin(), SetArg::TCSANOW, &self.0);
            let _ = std::io::stderr().write_all(b"\x1b[?2004l\n");
        }
    }
}

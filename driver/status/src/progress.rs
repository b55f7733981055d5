//! Spark's progress bar, on a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use ferro_conf::settings::status::{CONSOLE_PROGRESS, CONSOLE_PROGRESS_INTERVAL};
use parking_lot::Mutex;

use crate::Timestamp;
use crate::store::{SharedStore, Stage, StageState, Store};

/// A quicker stage gets no bar.
const DELAY_MICROS: u64 = 500_000;
const MOST_STAGES: usize = 3;

pub(crate) struct ProgressBar(Arc<Mutex<Line>>);

#[derive(Default)]
struct Line {
    shown: String,
    cleared: Timestamp,
    stopped: bool,
}

impl Line {
    fn show(&mut self, text: String) {
        if text != self.shown {
            // With wrapping off and the cursor left at the start, a narrow terminal and other output do the least harm.
            let _ = io::stderr().write_all(format!("\r\x1b[K\x1b[?7l{text}\x1b[?7h\r").as_bytes());
            self.shown = text;
        }
    }
}

impl ProgressBar {
    pub fn start(store: &SharedStore) -> io::Result<Self> {
        let line = Arc::new(Mutex::new(Line::default()));
        if io::stderr().is_terminal() {
            let (line, store) = (line.clone(), store.clone());
            thread::Builder::new().name("ferro-progress".to_owned()).spawn(move || keep_drawing(&line, &store))?;
        }
        Ok(Self(line))
    }

    pub fn clear(&self) {
        let mut line = self.0.lock();
        line.show(String::new());
        line.cleared = Timestamp::now();
    }

    pub fn stop(&self) {
        self.0.lock().stopped = true;
        self.clear();
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.stop();
    }
}

fn keep_drawing(line: &Mutex<Line>, store: &SharedStore) {
    let width = env::var("COLUMNS").ok().and_then(|text| text.parse::<u16>().ok()).map_or(80, usize::from);
    loop {
        let (now, store) = (Timestamp::now(), store.snapshot());
        let interval = store.conf.get(&CONSOLE_PROGRESS_INTERVAL).max(Duration::from_millis(10));
        let text = if store.conf.get(&CONSOLE_PROGRESS) { bars(&store, now, width) } else { String::new() };
        drop(store);
        let mut line = line.lock();
        if line.stopped {
            return;
        }
        // Just after a job, the store may not know of its end yet, and the program is printing.
        if now.micros_since(line.cleared) >= DELAY_MICROS {
            line.show(text);
        }
        drop(line);
        thread::sleep(interval);
    }
}

fn bars(store: &Store, now: Timestamp, width: usize) -> String {
    let is_slow = |stage: &Stage| stage.submitted.is_some_and(|time| now.micros_since(time) >= DELAY_MICROS);
    let active = store.stages.values().filter(|stage| stage.state == StageState::Active && is_slow(stage));
    let stages: Vec<_> = active.take(MOST_STAGES).collect();
    stages.iter().map(|stage| bar(stage, width / stages.len())).collect()
}

/// Such as `[Stage 3:=====>      (4 + 2) / 10]`.
fn bar(stage: &Stage, width: usize) -> String {
    let head = format!("[Stage {}:", stage.info.id);
    let tail = format!("({} + {}) / {}]", stage.done, stage.running.len(), stage.tasks);
    let room = width.saturating_sub(head.len() + tail.len());
    let filled = (room * stage.done as usize / stage.tasks.max(1) as usize).min(room);
    let arrow = format!("{}>", "=".repeat(filled));
    format!("{head}{arrow:room$.room$}{tail}")
}

//! What the driver asks of whoever starts its executors.

use std::time::{Duration, Instant};

use ferro_protocol::{Demand, Progress};
use ferro_scheduler::ExecutorId;
use tokio::sync::watch;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Demands {
    sender: watch::Sender<Demand>,
    pub progress: Progress,
    progress_told: Instant,
    stopped: bool,
}

impl Demands {
    pub fn new() -> Self {
        Self {
            sender: watch::Sender::default(),
            progress: Progress::default(),
            progress_told: Instant::now(),
            stopped: false,
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<Demand> {
        self.sender.subscribe()
    }

    pub fn executors(&self) -> u32 {
        self.sender.borrow().executors
    }

    pub fn want(&self, wanted: ferro_scheduler::Demand) {
        if !self.stopped {
            self.sender.send_modify(|demand| {
                demand.executors = wanted.executors;
                demand.preferred_nodes = wanted.preferred_nodes.into_iter().collect();
                demand.excluded_nodes = wanted.excluded_nodes;
            });
        }
    }

    /// The executor no longer counts towards the number wanted, and is to be ended.
    pub fn remove(&self, ExecutorId(executor): ExecutorId) {
        self.sender.send_if_modified(|demand| {
            let is_news = !demand.remove.contains(&executor);
            demand.remove.extend(is_news.then_some(executor));
            is_news
        });
    }

    pub fn has_exited(&self, ExecutorId(executor): ExecutorId) {
        self.sender.send_if_modified(|demand| demand.remove.extract_if(.., |listed| *listed == executor).count() > 0);
    }

    pub fn tick(&mut self) {
        if self.progress_told.elapsed() >= PROGRESS_INTERVAL {
            self.progress_told = Instant::now();
            let progress = Some(self.progress).filter(|progress| progress.tasks > 0);
            self.sender.send_if_modified(|demand| std::mem::replace(&mut demand.progress, progress) != progress);
        }
    }

    pub fn stop(&mut self) {
        self.stopped = true;
        self.sender.send_modify(|demand| (demand.executors, demand.progress) = (0, Some(self.progress)));
    }
}

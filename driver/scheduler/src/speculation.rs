//! How long a task may run before it is worth a second copy.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

pub(crate) struct SpeculationRule {
    pub interval: Duration,
    pub quantile: f64,
    pub multiplier: f64,
    pub min_runtime: Duration,
    /// For a stage too small to have peers to compare with.
    pub fixed_threshold: Option<Duration>,
}

impl SpeculationRule {
    /// For an attempt that has `tasks` to run, on executors of up to `slots`.
    pub fn threshold(&self, successes: &Runtimes, tasks: usize, slots: u32) -> Option<Duration> {
        let needed = (self.quantile * tasks as f64) as usize;
        match successes.median().filter(|_| successes.len() >= needed) {
            Some(median) => {
                let scaled = Duration::try_from_secs_f64(median.as_secs_f64() * self.multiplier).ok()?;
                Some(scaled.max(self.min_runtime))
            }
            None => self.fixed_threshold.filter(|_| tasks <= slots as usize),
        }
    }
}

/// Split in two halves, so that the median is always at hand.
#[derive(Default)]
pub(crate) struct Runtimes {
    shorter: BinaryHeap<Duration>,
    /// As many, or one more.
    longer: BinaryHeap<Reverse<Duration>>,
}

impl Runtimes {
    pub fn add(&mut self, runtime: Duration) {
        self.longer.push(Reverse(runtime));
        self.shorter.extend(self.longer.pop().map(|Reverse(least)| least));
        if self.shorter.len() > self.longer.len() {
            self.longer.extend(self.shorter.pop().map(Reverse));
        }
    }

    fn len(&self) -> usize {
        self.shorter.len() + self.longer.len()
    }

    fn median(&self) -> Option<Duration> {
        self.longer.peek().map(|Reverse(median)| *median)
    }
}

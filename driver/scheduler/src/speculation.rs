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
    pub efficiency: Option<Efficiency>,
}

/// Spares a task that is slow only because it has more to read.
#[derive(Clone, Copy)]
pub(crate) struct Efficiency {
    pub rate_multiplier: f64,
    pub long_run_factor: f64,
}

/// What the running tasks of one attempt are measured against.
pub(crate) struct Yardstick {
    /// None below the quantile.
    pub median: Option<Duration>,
    threshold: Duration,
    /// Reading this many records a second excuses a task, until it has run this many seconds.
    excuse: Option<(f64, f64)>,
}

impl Yardstick {
    pub fn is_straggler(&self, runtime: Duration, records: u64) -> bool {
        let seconds = runtime.as_secs_f64();
        let is_excused = |(rate, longest)| records as f64 >= rate * seconds && seconds <= longest;
        runtime > self.threshold && !self.excuse.is_some_and(is_excused)
    }
}

impl SpeculationRule {
    /// For an attempt that has `tasks` to run, on executors of up to `slots`.
    pub fn yardstick(&self, successes: &Runtimes, tasks: usize, slots: u32) -> Option<Yardstick> {
        let needed = (self.quantile * tasks as f64) as usize;
        let Some(median) = successes.median().filter(|_| successes.len() >= needed) else {
            let threshold = self.fixed_threshold.filter(|_| tasks <= slots as usize)?;
            return Some(Yardstick { median: None, threshold, excuse: None });
        };
        let scaled = Duration::try_from_secs_f64(median.as_secs_f64() * self.multiplier).ok()?;
        let threshold = scaled.max(self.min_runtime);
        let excuse = self.efficiency.filter(|_| successes.records > 0.0).map(|efficiency| {
            let rate = successes.records / successes.seconds;
            (rate * efficiency.rate_multiplier, threshold.as_secs_f64() * efficiency.long_run_factor)
        });
        Some(Yardstick { median: Some(median), threshold, excuse })
    }
}

/// Split in two halves, so that the median is always at hand.
#[derive(Default)]
pub(crate) struct Runtimes {
    shorter: BinaryHeap<Duration>,
    /// As many, or one more.
    longer: BinaryHeap<Reverse<Duration>>,
    seconds: f64,
    records: f64,
}

impl Runtimes {
    pub fn add(&mut self, runtime: Duration, records: u64) {
        self.seconds += runtime.as_secs_f64();
        self.records += records as f64;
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

//! A histogram of durations, with the rate at which they are recorded.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::handles::Handle;
use super::{Histogram, Reading};

const WINDOW_SECONDS: [f64; 3] = [60.0, 300.0, 900.0];
/// Moving averages advance when they are read, but not so often that one call would look like a burst.
const SHORTEST_STEP: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default)]
pub struct Timer {
    nanoseconds: Histogram,
    meter: Arc<Mutex<Meter>>,
}

/// Calls a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    pub mean: f64,
    /// Over one, five and fifteen minutes.
    pub moving: [f64; 3],
}

#[derive(Debug)]
struct Meter {
    started: Instant,
    stepped: Instant,
    count: u64,
    moving: Option<[f64; 3]>,
}

impl Default for Meter {
    fn default() -> Self {
        Self { started: Instant::now(), stepped: Instant::now(), count: 0, moving: None }
    }
}

impl Meter {
    fn rates(&mut self, count: u64) -> Rates {
        let step = self.stepped.elapsed();
        if step >= SHORTEST_STEP {
            let recent = count.saturating_sub(self.count) as f64 / step.as_secs_f64();
            let moving = self.moving.get_or_insert([recent; 3]);
            for (rate, window) in moving.iter_mut().zip(WINDOW_SECONDS) {
                *rate = recent + (*rate - recent) * (-step.as_secs_f64() / window).exp();
            }
            (self.stepped, self.count) = (self.stepped + step, count);
        }
        let mean = count as f64 / self.started.elapsed().as_secs_f64().max(f64::EPSILON);
        Rates { mean, moving: self.moving.unwrap_or_default() }
    }
}

impl Timer {
    pub fn record(&self, duration: Duration) {
        self.nanoseconds.record(u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX));
    }
}

impl Handle for Timer {
    fn reading(&self) -> Reading {
        let mut meter = self.meter.lock();
        let summary = self.nanoseconds.summary();
        let rates = meter.rates(summary.count);
        Reading::Timer(summary, rates)
    }
}

//! The time that counts towards timeouts.

use std::time::Duration;

/// Ticks come every 100 ms, so a longer gap between events than this means that the driver itself stood still.
const LONGEST_STEP: Duration = Duration::from_secs(5);

/// Leaves out the driver's own pauses: it could hear no heartbeat during them, which is no executor's fault.
#[derive(Default)]
pub(crate) struct Clock {
    latest: Duration,
    awake: Duration,
}

impl Clock {
    pub fn observe(&mut self, now: Duration) {
        self.awake += now.saturating_sub(self.latest).min(LONGEST_STEP);
        self.latest = self.latest.max(now);
    }

    pub fn now(&self) -> Duration {
        self.awake
    }
}

//! Which of the scheduler's policies a run turns on.

use ferro_conf::{Pool, SchedulingMode};
use rand::Rng;

use crate::cluster::Cluster;

#[derive(Clone, Copy)]
pub struct Setup {
    /// Otherwise there is no limit on retries, and no fault is an excuse for a job to fail.
    pub may_abort: bool,
    pub has_indeterminate_stages: bool,
    pub excludes: bool,
}

impl Setup {
    pub fn new(random: &mut impl Rng) -> Self {
        let may_abort = random.random();
        Self { may_abort, has_indeterminate_stages: random.random(), excludes: may_abort && random.random() }
    }

    pub fn cluster(self, random: &mut impl Rng) -> Cluster {
        let limit = if self.may_abort { "2" } else { "1000000" };
        let mut either = |one, other| if random.random() { one } else { other };
        let settings = [
            ("spark.task.maxFailures", if self.excludes { "4" } else { limit }),
            ("spark.stage.maxConsecutiveAttempts", limit),
            ("spark.executor.heartbeatInterval", "1s"),
            ("spark.scheduler.mode", either("FIFO", "FAIR")),
            ("spark.locality.wait", either("0", "1s")),
            ("spark.speculation", either("true", "false")),
            ("spark.speculation.quantile", "0.3"),
            ("spark.speculation.multiplier", "1"),
            ("spark.excludeOnFailure.enabled", if self.excludes { "true" } else { "false" }),
            ("spark.excludeOnFailure.timeout", "20s"),
            ("spark.excludeOnFailure.killExcludedExecutors", either("true", "false")),
            ("spark.excludeOnFailure.application.fetchFailure.enabled", either("true", "false")),
            ("spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", "5s"),
        ];
        Cluster::with_pools(&[], &settings, vec![Pool { mode: SchedulingMode::Fair, min_share: 2, ..Pool::named("a") }])
    }
}

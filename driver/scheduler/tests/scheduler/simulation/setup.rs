//! Which of the scheduler's policies a run turns on, and how rough its world is.

use ferro_conf::{Pool, SchedulingMode};
use rand::Rng;

use crate::cluster::Cluster;

pub const MOST_EXECUTORS: u32 = 4;

#[derive(Clone, Copy)]
pub struct Setup {
    /// Executors go only by decommissioning, and get all the time that they need. Nothing may be computed twice.
    pub is_gentle: bool,
    /// Otherwise there is no limit on retries, and no fault is an excuse for a job to fail.
    pub may_abort: bool,
    pub has_indeterminate_stages: bool,
    pub has_barriers: bool,
    pub excludes: bool,
    pub is_dynamic: bool,
    /// How many executors stay when there is nothing to do.
    pub resting_executors: u32,
    /// How likely a disk is to lose its files, and an executor to be signalled, when the storm picks that.
    pub wipes: f64,
    pub signals: f64,
}

impl Setup {
    pub fn new(random: &mut impl Rng) -> Self {
        let (is_gentle, is_dynamic) = (random.random_bool(0.15), random.random_bool(0.3));
        let may_abort = !is_gentle && random.random_bool(0.4);
        Self {
            is_gentle,
            may_abort,
            has_indeterminate_stages: random.random_bool(0.4),
            has_barriers: !is_dynamic && random.random_bool(0.4),
            excludes: may_abort && random.random(),
            is_dynamic,
            resting_executors: if is_dynamic { random.random_range(0..2) } else { MOST_EXECUTORS },
            wipes: random.random(),
            signals: random.random(),
        }
    }

    pub fn cluster(self, random: &mut impl Rng) -> Cluster {
        let limit = if self.may_abort { "2" } else { "1000000" };
        let flag = |is_on| if is_on { "true" } else { "false" };
        let (most, resting) = (MOST_EXECUTORS.to_string(), self.resting_executors.to_string());
        let mut either = |one, other| if random.random() { one } else { other };
        let mut settings = vec![
            ("spark.task.maxFailures", if self.excludes { "4" } else { limit }),
            ("spark.stage.maxConsecutiveAttempts", limit),
            ("spark.stage.maxAttempts", if self.may_abort { "6" } else { limit }),
            ("spark.executor.heartbeatInterval", "1s"),
            ("spark.ferro.scheduler.lossReasonTimeout", "2s"),
            ("spark.scheduler.mode", either("FIFO", "FAIR")),
            ("spark.locality.wait", either("0", "1s")),
            ("spark.locality.wait.legacyResetOnTaskLaunch", either("true", "false")),
            ("spark.speculation", either("true", "false")),
            ("spark.speculation.quantile", "0.3"),
            ("spark.speculation.multiplier", "1"),
            ("spark.excludeOnFailure.enabled", flag(self.excludes)),
            ("spark.excludeOnFailure.timeout", "20s"),
            ("spark.excludeOnFailure.killExcludedExecutors", either("true", "false")),
            ("spark.excludeOnFailure.killExcludedExecutors.decommission", either("true", "false")),
            ("spark.excludeOnFailure.application.fetchFailure.enabled", either("true", "false")),
            ("spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", "5s"),
            ("spark.executor.instances", &resting),
            ("spark.executor.cores", "2"),
            ("spark.dynamicAllocation.enabled", flag(self.is_dynamic)),
            ("spark.dynamicAllocation.minExecutors", &resting),
            ("spark.dynamicAllocation.maxExecutors", &most),
            ("spark.dynamicAllocation.executorIdleTimeout", "2s"),
            ("spark.kubernetes.executor.terminationGracePeriodSeconds", "1h"),
        ];
        if !self.is_gentle {
            settings.extend([
                ("spark.kubernetes.executor.terminationGracePeriodSeconds", either("3", "30")),
                ("spark.dynamicAllocation.shuffleTracking.timeout", either("3s", "")),
                ("spark.dynamicAllocation.cachedExecutorIdleTimeout", either("4s", "")),
                ("spark.storage.decommission.rddBlocks.enabled", either("true", "false")),
            ]);
            let off =
                [("spark.decommission.enabled", "false"), ("spark.dynamicAllocation.shuffleTracking.enabled", "false")];
            settings.extend(off.get(random.random_range(0..6)).copied());
        }
        Cluster::with_pools(&[], &settings, vec![Pool { mode: SchedulingMode::Fair, min_share: 2, ..Pool::named("a") }])
    }
}

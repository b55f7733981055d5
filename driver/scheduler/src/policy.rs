//! The settings that the scheduler goes by, read once.

use std::num::NonZeroU32;
use std::time::Duration;

use ferro_conf::settings::{self, application, scheduling};
use ferro_conf::{Conf, Seconds, Setting};

use crate::allocation::AllocationRule;
use crate::drain::DrainRule;
use crate::exclusion::Thresholds;
use crate::locality::Waits;
use crate::speculation::{Efficiency, SpeculationRule};

pub(crate) struct Policy {
    pub task_failures: u32,
    pub task_cpus: u32,
    /// Of an executor that is yet to come.
    pub slots_per_executor: u32,
    pub failed_stage_attempts: u32,
    pub stage_attempts: u32,
    pub excuses_decommission: bool,
    pub wait_for_reason: Duration,
    pub cancelled_groups: usize,
    pub reduce_locality: bool,
    pub barrier_check_interval: Duration,
    pub barrier_check_failures: u32,
    pub silence: Duration,
    pub wait_for_executor: Duration,
    pub locality_waits: Waits,
    /// Each level of exclusion that is off has no thresholds.
    pub task_exclusion: Option<Thresholds>,
    pub stage_exclusion: Option<Thresholds>,
    pub application_exclusion: Option<Thresholds>,
    pub exclusion_timeout: Duration,
    pub exclude_on_fetch_failure: bool,
    pub kill_excluded: bool,
    pub decommission_excluded: bool,
    pub unschedulable_timeout: Duration,
    pub speculation: Option<SpeculationRule>,
    pub allocation: Option<AllocationRule>,
    pub drain: Option<DrainRule>,
}

impl Policy {
    pub fn new(conf: &Conf) -> Self {
        use scheduling::*;
        let wait = |level: &Setting<Option<Duration>>| conf.get(level).unwrap_or(conf.get(&LOCALITY_WAIT));
        let is_set = |wanted| conf.iter().any(|(key, _)| settings::find(key).is_some_and(|found| found.key == wanted));
        let legacy =
            conf.get(&LEGACY_EXCLUSION_TIME).or(conf.get(&LEGACY_BLACKLIST_TIME)).filter(|time| !time.is_zero());
        let legacy_unless = |key| legacy.filter(|_| !is_set(key));
        let excludes = conf.get(&EXCLUDE) || legacy_unless(EXCLUDE.key()).is_some();
        let thresholds =
            |switch: &Setting<Option<bool>>, executor: &Setting<NonZeroU32>, node: &Setting<NonZeroU32>| {
                let (executor, node) = (conf.get(executor).get() as usize, conf.get(node).get() as usize);
                conf.get(switch).unwrap_or(excludes).then_some(Thresholds { executor, node })
            };
        let application_exclusion =
            thresholds(&EXCLUDE_FOR_APPLICATION, &APPLICATION_TASKS_PER_EXECUTOR, &APPLICATION_EXECUTORS_PER_NODE);
        let Seconds(unschedulable_timeout) = conf.get(&UNSCHEDULABLE_TIMEOUT);
        Self {
            task_failures: conf.get(&TASK_MAX_FAILURES).get(),
            task_cpus: conf.get(&TASK_CPUS).get(),
            slots_per_executor: conf.get(&application::EXECUTOR_CORES).get() / conf.get(&TASK_CPUS),
            failed_stage_attempts: conf.get(&STAGE_MAX_CONSECUTIVE_ATTEMPTS).get(),
            stage_attempts: conf.get(&STAGE_MAX_ATTEMPTS).max(conf.get(&STAGE_MAX_CONSECUTIVE_ATTEMPTS)).get(),
            excuses_decommission: conf.get(&IGNORE_DECOMMISSION_FETCH_FAILURE),
            wait_for_reason: conf.get(&LOSS_REASON_TIMEOUT).0,
            cancelled_groups: conf.get(&CANCELLED_GROUPS),
            reduce_locality: conf.get(&REDUCE_LOCALITY),
            barrier_check_interval: conf.get(&BARRIER_CHECK_INTERVAL).0,
            barrier_check_failures: conf.get(&BARRIER_CHECK_FAILURES).get(),
            silence: application::network_timeout(conf),
            wait_for_executor: conf.get(&NO_EXECUTOR_TIMEOUT).0,
            locality_waits: Waits {
                process: wait(&LOCALITY_WAIT_PROCESS),
                node: wait(&LOCALITY_WAIT_NODE),
                rack: wait(&LOCALITY_WAIT_RACK),
                always_restart: conf.get(&LOCALITY_LEGACY_RESET),
            },
            task_exclusion: thresholds(&EXCLUDE_FOR_STAGE, &TASK_ATTEMPTS_PER_EXECUTOR, &TASK_ATTEMPTS_PER_NODE),
            stage_exclusion: thresholds(&EXCLUDE_FOR_STAGE, &STAGE_TASKS_PER_EXECUTOR, &STAGE_EXECUTORS_PER_NODE),
            application_exclusion,
            exclusion_timeout: legacy_unless(EXCLUSION_TIMEOUT.key()).unwrap_or(conf.get(&EXCLUSION_TIMEOUT)),
            exclude_on_fetch_failure: application_exclusion.is_some() && conf.get(&EXCLUDE_ON_FETCH_FAILURE),
            kill_excluded: conf.get(&KILL_EXCLUDED),
            decommission_excluded: conf.get(&DECOMMISSION_EXCLUDED),
            unschedulable_timeout,
            speculation: conf.get(&SPECULATION).then(|| SpeculationRule {
                interval: conf.get(&SPECULATION_INTERVAL),
                quantile: conf.get(&SPECULATION_QUANTILE),
                multiplier: conf.get(&SPECULATION_MULTIPLIER),
                min_runtime: conf.get(&SPECULATION_MIN_RUNTIME),
                fixed_threshold: conf.get(&SPECULATION_DURATION_THRESHOLD),
                efficiency: conf.get(&SPECULATION_EFFICIENCY).then(|| Efficiency {
                    rate_multiplier: conf.get(&SPECULATION_RATE_MULTIPLIER),
                    long_run_factor: conf.get(&SPECULATION_LONG_RUN_FACTOR),
                }),
            }),
            allocation: AllocationRule::new(conf),
            drain: DrainRule::new(conf),
        }
    }

    /// Finds the settings that have the right type but cannot work.
    pub fn check(&self) -> Result<(), String> {
        use scheduling::*;
        if let Some(Thresholds { node, .. }) =
            self.task_exclusion.filter(|task| task.node >= self.task_failures as usize)
        {
            let (per_node, in_all) = (TASK_ATTEMPTS_PER_NODE.key(), TASK_MAX_FAILURES.key());
            return Err(format!(
                "{per_node} ({node}) must be less than {in_all} ({}), or one bad node can fail a job.",
                self.task_failures
            ));
        }
        if self.application_exclusion.is_some() && self.exclusion_timeout.is_zero() {
            return Err(format!("{} must be more than 0.", EXCLUSION_TIMEOUT.key()));
        }
        if self.slots_per_executor == 0 {
            let (cpus, cores) = (TASK_CPUS.key(), application::EXECUTOR_CORES.key());
            return Err(format!("{cpus} ({}) must not be more than {cores}, or no task can run.", self.task_cpus));
        }
        if let Some(rule) = &self.speculation {
            check_range(&SPECULATION_QUANTILE, rule.quantile, 1.0)?;
            check_range(&SPECULATION_MULTIPLIER, rule.multiplier, f64::MAX)?;
            if let Some(efficiency) = rule.efficiency {
                check_range(&SPECULATION_RATE_MULTIPLIER, efficiency.rate_multiplier, 1.0)?;
                check_range(&SPECULATION_LONG_RUN_FACTOR, efficiency.long_run_factor, f64::MAX)?;
            }
        }
        let moves_shuffles = self.drain.as_ref().is_some_and(|drain| drain.moves_shuffles);
        self.allocation.as_ref().map_or(Ok(()), |rule| rule.check(moves_shuffles))
    }
}

fn check_range(setting: &Setting<f64>, value: f64, most: f64) -> Result<(), String> {
    match value {
        _ if (0.0..=most).contains(&value) => Ok(()),
        _ if most == f64::MAX => Err(format!("{} must be 0 or more.", setting.key())),
        _ => Err(format!("{} must be from 0 to {most}.", setting.key())),
    }
}

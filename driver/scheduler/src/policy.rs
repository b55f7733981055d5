//! The settings that the scheduler goes by, read once.

use std::num::NonZeroU32;
use std::time::Duration;

use ferro_conf::settings::{application, scheduling};
use ferro_conf::{Conf, Seconds, Setting};

use crate::exclusion::Thresholds;
use crate::locality::Waits;
use crate::speculation::SpeculationRule;

pub(crate) struct Policy {
    pub task_failures: u32,
    pub stage_attempts: u32,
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
    pub unschedulable_timeout: Duration,
    pub speculation: Option<SpeculationRule>,
}

impl Policy {
    pub fn new(conf: &Conf) -> Self {
        use scheduling::*;
        let wait = |level: &Setting<Option<Duration>>| conf.get(level).unwrap_or(conf.get(&LOCALITY_WAIT));
        let thresholds =
            |switch: &Setting<Option<bool>>, executor: &Setting<NonZeroU32>, node: &Setting<NonZeroU32>| {
                let (executor, node) = (conf.get(executor).get() as usize, conf.get(node).get() as usize);
                conf.get(switch).unwrap_or(conf.get(&EXCLUDE)).then_some(Thresholds { executor, node })
            };
        let application_exclusion =
            thresholds(&EXCLUDE_FOR_APPLICATION, &APPLICATION_TASKS_PER_EXECUTOR, &APPLICATION_EXECUTORS_PER_NODE);
        let Seconds(unschedulable_timeout) = conf.get(&UNSCHEDULABLE_TIMEOUT);
        Self {
            task_failures: conf.get(&TASK_MAX_FAILURES).get(),
            stage_attempts: conf.get(&STAGE_MAX_CONSECUTIVE_ATTEMPTS).get(),
            silence: application::network_timeout(conf),
            wait_for_executor: conf.get(&NO_EXECUTOR_TIMEOUT).0,
            locality_waits: Waits {
                process: wait(&LOCALITY_WAIT_PROCESS),
                node: wait(&LOCALITY_WAIT_NODE),
                rack: wait(&LOCALITY_WAIT_RACK),
            },
            task_exclusion: thresholds(&EXCLUDE_FOR_STAGE, &TASK_ATTEMPTS_PER_EXECUTOR, &TASK_ATTEMPTS_PER_NODE),
            stage_exclusion: thresholds(&EXCLUDE_FOR_STAGE, &STAGE_TASKS_PER_EXECUTOR, &STAGE_EXECUTORS_PER_NODE),
            application_exclusion,
            exclusion_timeout: conf.get(&EXCLUSION_TIMEOUT),
            exclude_on_fetch_failure: application_exclusion.is_some() && conf.get(&EXCLUDE_ON_FETCH_FAILURE),
            kill_excluded: conf.get(&KILL_EXCLUDED),
            unschedulable_timeout,
            speculation: conf.get(&SPECULATION).then(|| SpeculationRule {
                interval: conf.get(&SPECULATION_INTERVAL),
                quantile: conf.get(&SPECULATION_QUANTILE),
                multiplier: conf.get(&SPECULATION_MULTIPLIER),
                min_runtime: conf.get(&SPECULATION_MIN_RUNTIME),
                fixed_threshold: conf.get(&SPECULATION_DURATION_THRESHOLD),
            }),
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
        match &self.speculation {
            Some(rule) if !(0.0..=1.0).contains(&rule.quantile) => {
                Err(format!("{} must be from 0 to 1.", SPECULATION_QUANTILE.key()))
            }
            Some(rule) if !(0.0..f64::INFINITY).contains(&rule.multiplier) => {
                Err(format!("{} must be 0 or more.", SPECULATION_MULTIPLIER.key()))
            }
            _ => Ok(()),
        }
    }
}

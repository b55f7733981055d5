//! Dynamic allocation: how many executors to ask for, and how long an idle one stays.

use std::time::Duration;

use ferro_conf::settings::scheduling::*;
use ferro_conf::{Conf, Seconds};

pub(crate) struct AllocationRule {
    pub min: u32,
    pub max: u32,
    ratio: f64,
    backlog: Duration,
    sustained_backlog: Duration,
    pub idle: Duration,
    /// [`Duration::MAX`] is for ever.
    pub cached_idle: Duration,
    /// None without shuffle tracking.
    pub shuffle_idle: Option<Duration>,
}

impl AllocationRule {
    pub fn new(conf: &Conf) -> Option<Self> {
        let Seconds(backlog) = conf.get(&BACKLOG_TIMEOUT);
        let shuffle_idle = conf.get(&SHUFFLE_TRACKING_TIMEOUT).unwrap_or(Duration::MAX);
        conf.get(&DYNAMIC_ALLOCATION).then(|| Self {
            min: conf.get(&MIN_EXECUTORS),
            max: conf.get(&MAX_EXECUTORS).get(),
            ratio: conf.get(&ALLOCATION_RATIO),
            backlog,
            sustained_backlog: conf.get(&SUSTAINED_BACKLOG_TIMEOUT).map_or(backlog, |timeout| timeout.0),
            idle: conf.get(&IDLE_TIMEOUT).0,
            cached_idle: conf.get(&CACHED_IDLE_TIMEOUT).map_or(Duration::MAX, |timeout| timeout.0),
            shuffle_idle: conf.get(&SHUFFLE_TRACKING).then_some(shuffle_idle),
        })
    }

    pub fn check(&self, moves_shuffles: bool) -> Result<(), String> {
        if self.min > self.max {
            let (min, max) = (MIN_EXECUTORS.key(), MAX_EXECUTORS.key());
            return Err(format!("{min} ({}) must not be more than {max} ({}).", self.min, self.max));
        }
        if !(f64::MIN_POSITIVE..=1.0).contains(&self.ratio) {
            return Err(format!("{} must be more than 0 and at most 1.", ALLOCATION_RATIO.key()));
        }
        if self.shuffle_idle.is_none() && !moves_shuffles {
            let (tracking, decommission, moving) = (SHUFFLE_TRACKING.key(), DECOMMISSION.key(), MIGRATE_SHUFFLES.key());
            return Err(format!(
                "Dynamic allocation needs {tracking}, or else {decommission}, {} and {moving}. Otherwise shuffle \
                 output goes with its executor.",
                MIGRATE.key()
            ));
        }
        Ok(())
    }

    /// How many executors of `slots` these tasks call for.
    pub fn executors_for(&self, tasks: u64, slots: u32) -> u32 {
        (tasks as f64 * self.ratio / f64::from(slots.max(1))).ceil() as u32
    }
}

/// Falls to the need at once, and rises towards it in steps that double.
pub(crate) struct Target {
    pub executors: u32,
    pub step: u32,
    /// Whether the initial number still stands, as no stage has started and no executor has timed out.
    pub is_initial: bool,
    /// When it next rises. None while no task is pending.
    rises_at: Option<Duration>,
}

impl Target {
    pub fn new(conf: &Conf) -> Self {
        Self { executors: initial_executors(conf), step: 1, is_initial: true, rises_at: None }
    }

    pub fn note_backlog(&mut self, rule: &AllocationRule, has_backlog: bool, now: Duration) {
        if has_backlog {
            self.rises_at.get_or_insert(now.saturating_add(rule.backlog));
        } else {
            (self.rises_at, self.step) = (None, 1);
        }
    }

    pub fn follow(&mut self, rule: &AllocationRule, need: u32, present: u32, now: Duration) {
        let before = self.executors;
        if self.is_initial {
            return;
        }
        if need < before {
            (self.executors, self.step) = (need.max(rule.min).min(before), 1);
        } else if self.rises_at.is_some_and(|at| at <= now) {
            self.rises_at = Some(now.saturating_add(rule.sustained_backlog));
            self.executors = before.max(present).saturating_add(self.step).min(need).max(rule.min).min(rule.max);
            self.step =
                if self.executors.saturating_sub(before) == self.step { self.step.saturating_mul(2) } else { 1 };
        }
    }
}

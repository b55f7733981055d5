//! An executor that is being decommissioned, and the copies of its outputs that are under way.

use std::collections::BTreeMap;
use std::time::Duration;

use ferro_conf::Conf;
use ferro_conf::settings::scheduling::*;

use crate::ids::Epoch;
use crate::{ExecutorId, ShuffleId, TaskId};

/// Tasks are handed back this long before the end, so that there is time to move what they and others wrote.
const LAST_MOMENTS: Duration = Duration::from_secs(5);

pub(crate) struct DrainRule {
    grace: Duration,
    /// For an executor that has had no signal.
    own_grace: Duration,
    pub kill_interval: Option<Duration>,
    pub moves_shuffles: bool,
    pub moves_caches: bool,
}

impl DrainRule {
    pub fn new(conf: &Conf) -> Option<Self> {
        let grace = conf.get(&DECOMMISSION_GRACE);
        conf.get(&DECOMMISSION).then(|| Self {
            grace: grace.0,
            own_grace: conf.get(&DECOMMISSION_FORCE_KILL).unwrap_or(grace).0,
            kill_interval: conf.get(&DECOMMISSION_KILL_INTERVAL).map(|interval| interval.0),
            moves_shuffles: conf.get(&MIGRATE) && conf.get(&MIGRATE_SHUFFLES),
            moves_caches: conf.get(&MIGRATE) && conf.get(&MIGRATE_CACHES),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    Signal,
    Idleness,
    Exclusion,
}

pub(crate) struct Move {
    pub tasks: Vec<TaskId>,
    /// When it was asked for.
    pub epoch: Epoch,
}

pub(crate) struct Drain {
    pub trigger: Trigger,
    pub since: Duration,
    pub deadline: Duration,
    /// By shuffle and receiver.
    pub moves: BTreeMap<(ShuffleId, ExecutorId), Move>,
    /// How many moves to each receiver have failed.
    pub failures: BTreeMap<ExecutorId, u32>,
    /// No move starts before then.
    pub paused_until: Duration,
    /// Whether it has outputs to move, and nowhere to move them.
    pub lacks_peer: bool,
}

impl Drain {
    pub fn new(now: Duration) -> Self {
        let (moves, failures, paused_until, lacks_peer) = Default::default();
        Self {
            trigger: Trigger::Idleness,
            since: now,
            deadline: Duration::MAX,
            moves,
            failures,
            paused_until,
            lacks_peer,
        }
    }

    /// A further trigger can only bring the end nearer.
    pub fn set_off(&mut self, trigger: Trigger, rule: &DrainRule, now: Duration) {
        let grace = if trigger == Trigger::Signal { rule.grace } else { rule.own_grace };
        (self.trigger, self.deadline) = (trigger, self.deadline.min(now.saturating_add(grace)));
    }

    /// When the tasks that still run are killed.
    pub fn hand_back_at(&self) -> Duration {
        self.deadline - LAST_MOMENTS.min((self.deadline - self.since) / 3)
    }

    pub fn is_moving(&self, shuffle: ShuffleId) -> bool {
        self.moves.range((shuffle, ExecutorId(0))..=(shuffle, ExecutorId(u32::MAX))).next().is_some()
    }
}

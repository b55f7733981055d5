//! Delay scheduling: how near a task runs to its data, and how long it waits for that.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

/// From the nearest to the farthest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Locality {
    #[default]
    ProcessLocal,
    NodeLocal,
    /// The task is as well off anywhere.
    NoPref,
    RackLocal,
    Any,
}

impl Locality {
    pub const ALL: [Self; 5] = [Self::ProcessLocal, Self::NodeLocal, Self::NoPref, Self::RackLocal, Self::Any];
}

impl fmt::Display for Locality {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::ProcessLocal => "PROCESS_LOCAL",
            Self::NodeLocal => "NODE_LOCAL",
            Self::NoPref => "NO_PREF",
            Self::RackLocal => "RACK_LOCAL",
            Self::Any => "ANY",
        })
    }
}

pub(crate) struct Waits {
    pub process: Duration,
    pub node: Duration,
    pub rack: Duration,
    /// Whether a launch restarts the wait even if the stage leaves another slot idle.
    pub always_restart: bool,
}

/// How far from their data the tasks of one attempt may go by now.
#[derive(Default)]
pub(crate) struct Delay {
    level: Locality,
    /// When the wait at this level began. The first begins with the first offer of a slot.
    since: Option<Duration>,
    /// The nearest launch of the latest moment. The wait restarts from it unless a slot is declined at that moment.
    launch: Option<(Duration, Locality)>,
    /// The levels that were not waited for, since no task could run at them.
    skipped: BTreeSet<Locality>,
}

impl Delay {
    /// `has_tasks` says whether any pending task could run at a level. If none could, that level is not waited for.
    pub fn allowed(&mut self, waits: &Waits, now: Duration, mut has_tasks: impl FnMut(Locality) -> bool) -> Locality {
        if let Some((at, level)) = self.launch.take_if(|(at, _)| *at < now) {
            (self.since, self.level) = (Some(at), level);
        }
        let since = self.since.get_or_insert(now);
        loop {
            let (wait, next) = match self.level {
                Locality::ProcessLocal => (waits.process, Locality::NodeLocal),
                Locality::NodeLocal => (waits.node, Locality::RackLocal),
                Locality::NoPref | Locality::RackLocal => (waits.rack, Locality::Any),
                Locality::Any => return Locality::Any,
            };
            if has_tasks(self.level) {
                if now.saturating_sub(*since) < wait {
                    return self.level;
                }
                *since += wait;
                self.skipped.remove(&self.level);
            } else {
                self.skipped.insert(self.level);
            }
            self.level = next;
        }
    }

    /// Goes back to the nearest skipped level that a new executor, or data that has moved, has opened.
    pub fn reconsider(&mut self, mut has_tasks: impl FnMut(Locality) -> bool) {
        if let Some(opened) = self.skipped.range(..self.level).copied().find(|level| has_tasks(*level)) {
            *self = Self { level: opened, ..Self::default() };
        }
    }

    pub fn note_launch(&mut self, waits: &Waits, level: Locality, now: Duration) {
        if waits.always_restart {
            (self.since, self.level) = (Some(now), level);
        } else {
            self.launch = Some((now, self.launch.map_or(level, |(_, earlier)| earlier.min(level))));
        }
    }

    /// Local launches must not keep restarting the wait while another executor stands idle.
    pub fn note_declined_slot(&mut self) {
        self.launch = None;
    }
}

//! How many executors an application may have.

use ferro_conf::Conf;
use ferro_conf::settings::application::EXECUTOR_INSTANCES;
use ferro_conf::settings::scheduling::{DYNAMIC_ALLOCATION, MAX_EXECUTORS, MIN_EXECUTORS, initial_executors};
use ferro_protocol::Demand;

/// The status lists every live executor, and must fit in one of etcd's values.
const MOST_EXECUTORS: u32 = 5_000;

#[derive(Clone, Copy, Debug)]
pub enum Allocation {
    Static(u32),
    Dynamic { initial: u32, max: Option<u32> },
}

impl Allocation {
    pub fn new(conf: &Conf) -> Result<Self, String> {
        let initial = initial_executors(conf);
        let max = conf.explicit(MAX_EXECUTORS.key()).map(|_| conf.get(&MAX_EXECUTORS).get());
        let allocation =
            if conf.get(&DYNAMIC_ALLOCATION) { Self::Dynamic { initial, max } } else { Self::Static(initial) };
        match allocation {
            Self::Static(0) => Err(format!("{} must be 1 or more.", EXECUTOR_INSTANCES.key())),
            Self::Dynamic { max: Some(max), .. } if conf.get(&MIN_EXECUTORS) > max => {
                Err(format!("minExecutors is {}, but maxExecutors is {max}.", conf.get(&MIN_EXECUTORS)))
            }
            Self::Static(initial) | Self::Dynamic { initial, .. } if initial > MOST_EXECUTORS => {
                Err(format!("An application may have at most {MOST_EXECUTORS} executors, not {initial}."))
            }
            _ => Ok(allocation),
        }
    }

    /// `None` means "leave things as they are": the operator has restarted, and has yet to hear from the driver.
    pub fn wanted(self, demand: Option<&Demand>, started_any: bool) -> Option<u32> {
        match (self, demand) {
            (Self::Static(instances), demand) => {
                Some(demand.map_or(instances, |demand| demand.executors.min(instances)))
            }
            (Self::Dynamic { max, .. }, Some(demand)) => {
                Some(demand.executors.min(max.unwrap_or(u32::MAX)).min(MOST_EXECUTORS))
            }
            (Self::Dynamic { initial, .. }, None) => (!started_any).then_some(initial),
        }
    }

    /// The number of executors that failures are weighed against.
    pub fn size(self, demand: Option<&Demand>) -> u32 {
        match self {
            Self::Static(size) | Self::Dynamic { max: Some(size), .. } => size.min(MOST_EXECUTORS),
            Self::Dynamic { initial, max: None } => self.wanted(demand, false).unwrap_or(0).max(initial),
        }
    }
}

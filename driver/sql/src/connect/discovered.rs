//! The values that recent pivots have found. A client sends a DataFrame's plan again with each question about it.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use spark_connect_proto::relation::RelType;

use super::Conversion;
use crate::tree::{Discovery, Plan, Purpose};

const REMEMBERED: usize = 32;

type Entry = (RelType, Arc<Discovery>);

/// The latest first. A message holds the plan ids of its inputs, so an equal one is about the same DataFrame.
#[derive(Clone, Default)]
pub struct Discovered(Arc<Mutex<VecDeque<Entry>>>);

impl Conversion<'_> {
    pub(super) fn discover(&mut self, plan: Plan, purpose: Purpose) -> Arc<Discovery> {
        let discovery = Arc::new(Discovery { plan, purpose, found: OnceLock::new() });
        self.discoveries.push(discovery.clone());
        discovery
    }

    pub(super) fn discover_once(&mut self, message: &RelType, plan: Plan, purpose: Purpose) -> Arc<Discovery> {
        let known = self.known;
        let mut recent = known.discovered.0.lock();
        let earlier = recent.iter().position(|(known, _)| known == message).and_then(|index| recent.remove(index));
        let discovery = match earlier.filter(|(_, earlier)| earlier.found.get().is_some()) {
            Some((_, earlier)) => earlier,
            None => self.discover(plan, purpose),
        };
        recent.truncate(REMEMBERED - 1);
        recent.push_front((message.clone(), discovery.clone()));
        discovery
    }
}

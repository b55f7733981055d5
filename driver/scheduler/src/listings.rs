//! The stages of the shuffles that are in the lineage of an active job, whether or not they have to run.

use std::collections::BTreeMap;

use crate::ids::Sequence;
use crate::{ShuffleId, StageId};

pub(crate) struct Listing {
    pub stage: StageId,
    /// The number of its next attempt.
    pub attempts: u32,
    jobs: u32,
}

#[derive(Default)]
pub(crate) struct Listings(BTreeMap<ShuffleId, Listing>);

impl Listings {
    /// One more job lists the shuffle. If it is complete, being skipped counts as its new stage's first attempt.
    pub fn add(&mut self, shuffle: ShuffleId, is_complete: bool, stage_ids: &mut Sequence) -> StageId {
        let new = || Listing { stage: StageId(stage_ids.take()), attempts: is_complete.into(), jobs: 0 };
        let listing = self.0.entry(shuffle).or_insert_with(new);
        listing.jobs += 1;
        listing.stage
    }

    /// One job fewer does.
    pub fn remove(&mut self, shuffle: ShuffleId) {
        self.0.entry(shuffle).and_modify(|listing| listing.jobs -= 1);
        self.0.extract_if(shuffle..=shuffle, |_, listing| listing.jobs == 0).for_each(drop);
    }

    pub fn stage(&self, shuffle: ShuffleId) -> Option<StageId> {
        self.0.get(&shuffle).map(|listing| listing.stage)
    }

    pub fn get_mut(&mut self, shuffle: ShuffleId) -> Option<&mut Listing> {
        self.0.get_mut(&shuffle)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

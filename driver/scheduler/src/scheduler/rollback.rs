//! Indeterminate stages. A rerun gives other output, so nothing that came from the old output may be mixed with it.

use super::Scheduler;
use crate::stage::Kind;
use crate::{ShuffleId, StageId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// Due before each attempt of a stage. If that is an indeterminate map stage, discards its output and all that was
    /// computed from it. Returns the other stages that have to start over.
    pub(super) fn roll_back(&mut self, id: StageId) -> Vec<StageId> {
        let shuffle = match self.stages.get(&id).map(|stage| &stage.kind) {
            Some(Kind::Map(shuffle)) if !shuffle.stage.determinate => shuffle.id,
            _ => return Vec::new(),
        };
        let stale = self.shuffles.with_derived(shuffle);
        let readers = self
            .stages
            .iter()
            .filter(|(_, stage)| stage.kind.lineage().parents.iter().any(|parent| stale.contains(&parent.id)));
        let readers: Vec<_> = readers.map(|(reader, _)| *reader).collect();
        // The jobs that ask for the rerun go first. If it fails them all there is none, and the others are spared.
        let needs_rerun = |reader: &StageId| {
            let stages = self.stages.get(reader).zip(self.stages.get(&id));
            stages.is_some_and(|(reader, rerun)| !reader.jobs.is_disjoint(&rerun.jobs))
        };
        let groups: (Vec<_>, Vec<_>) = readers.iter().copied().partition(needs_rerun);
        for group in <[_; 2]>::from(groups) {
            group.into_iter().for_each(|reader| self.abort_if_partly_delivered(reader, shuffle));
            if !self.stages.contains_key(&id) {
                return Vec::new();
            }
        }
        stale.into_iter().for_each(|shuffle| self.shuffles.discard_outputs(shuffle));
        let why = format!("Shuffle {shuffle} is indeterminate, and is computed again");
        for stage in readers.iter().chain([&id]) {
            self.disown_attempts(*stage, Some(&why), "an indeterminate stage is computed again");
        }
        readers
    }

    fn abort_if_partly_delivered(&mut self, id: StageId, shuffle: ShuffleId) {
        if let Some(Kind::Result(_, delivery)) = self.stages.get(&id).map(|stage| &stage.kind)
            && delivery.delivered.contains(&true)
        {
            let reason = format!(
                "Shuffle {shuffle} lost output and is indeterminate: computing it again gives different data. \
                 ResultStage {id} has already delivered results from the old data, so it cannot go on. \
                 Run the job again, or write the data to storage before the step that is indeterminate."
            );
            self.abort_stage(id, &reason, None);
        }
    }
}

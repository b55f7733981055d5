//! The parts of results that come while their tasks still run.

use bytes::Bytes;
use ferro_engine::result_too_large;
use ferro_protocol::to_executor::Message;
use ferro_scheduler::{Event, ExecutorId, TaskId, TaskOutcome};

use super::State;

impl State {
    /// Tasks that are each within the limit on a result could together fill the driver before any of them ends.
    pub(super) fn take_part(&mut self, executor: ExecutorId, task: TaskId, batches: Vec<Bytes>) {
        if let Some(known) = self.tasks.get_mut(&task) {
            known.early_bytes += batches.iter().map(|batch| batch.len() as u64).sum::<u64>();
            known.early_batches.extend(batches);
            let limit = known.work.context.max_result_bytes;
            if known.work.early_sizes.lock().raise(known.info.partition, known.early_bytes) > limit {
                self.roster.send(executor, Message::KillTask(task.0));
                let outcome = TaskOutcome::Failed { error: Err(result_too_large(limit)), retry: false };
                self.apply(Event::TaskEnded { task, outcome });
            }
        }
        self.roster.send(executor, Message::PartTaken(task.0));
    }
}

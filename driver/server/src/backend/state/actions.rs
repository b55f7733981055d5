//! Does what the scheduler asks for.

use std::sync::Arc;

use ferro_conf::settings::scheduling::TASK_CPUS;
use ferro_protocol::to_executor::Message;
use ferro_protocol::{Launch, Stop, TakeOver};
use ferro_scheduler::{Action, StageAttempt};
use ferro_status::{TaskInfo, Timestamp};

use super::{State, Task};
use crate::backend::{Payload, Progress, TaskResult, listeners, messages};

impl State {
    pub(super) fn carry_out(&mut self, action: Action<Payload, TaskResult>) {
        match action {
            Action::Launch { executor, task: id, attempt, index, partition, locality, speculative, stage: of } => {
                let (stage, stage_attempt, launched) = (of.stage, of.number, Timestamp::now());
                self.launch(
                    TaskInfo {
                        id,
                        stage,
                        stage_attempt,
                        index,
                        attempt,
                        partition,
                        executor,
                        locality,
                        speculative,
                        launched,
                    },
                    &of,
                );
            }
            Action::Kill { executor, task } => self.roster.send(executor, Message::KillTask(task.0)),

            Action::PartitionDone { job, partition, result } => {
                self.jobs.active.get(&job).map(|active| active.listener.send(Progress::Partition(partition, result)));
            }
            Action::JobEnded { job, outcome } => {
                self.status.post(listeners::job_ended(job, &outcome));
                self.jobs.active.remove(&job).map(|active| active.listener.send(Progress::Ended(outcome)));
            }
            Action::StageAttemptEnded { id } => {
                self.gangs.remove(&id);
                self.roster.forget_stage(id);
            }
            Action::RemoveExecutor { executor, reason: _ } => {
                self.roster.remove(executor);
                self.demands.remove(executor);
            }
            Action::Retire { executor } => {
                self.roster.send(executor, Message::Stop(Stop {}));
                self.roster.remove(executor);
                self.demands.remove(executor);
            }
            Action::MoveOutputs { shuffle, tasks, from, to } => {
                let (tasks, address) =
                    (tasks.iter().map(|task| task.0).collect(), self.roster.address(from).unwrap_or_default().into());
                self.roster.note_holder(to, shuffle);
                self.roster.send(to, Message::TakeOver(TakeOver { shuffle: shuffle.0, tasks, from: from.0, address }));
            }
            Action::Demand(wanted) => self.demands.want(wanted),
            Action::Notice(notice) => self.take_notice(notice),
        }
    }

    fn launch(&mut self, info: TaskInfo, stage: &Arc<StageAttempt<Payload>>) {
        let TaskInfo { id: task, executor, partition, attempt, locality, .. } = info;
        let work = stage.payload.clone();
        tracing::debug!(
            "task {task}, partition {partition} of stage {}, goes to executor {executor}: {locality}",
            stage.stage
        );
        if self.roster.introduce(executor, stage.id, stage.revision) {
            work.shuffle.into_iter().for_each(|shuffle| self.roster.note_holder(executor, shuffle));
            self.roster.send(
                executor,
                Message::DefineStage(messages::define(stage, &self.roster, self.conf.get(&TASK_CPUS).get())),
            );
        }
        let split = work.splits.get(partition as usize).cloned().unwrap_or_default();
        self.roster
            .send(executor, Message::Launch(Launch { task: task.0, stage: stage.id, partition, split, attempt }));
        if work.barrier {
            let address = self.roster.address(executor).unwrap_or_default().to_owned();
            self.gangs.entry(stage.id).or_default().join(task, partition, address);
        }
        if let Some(progress) = self.stages.get(&(stage.stage, stage.number)) {
            progress.lock().running += 1;
        }
        self.instruments.launched(locality);
        self.status.post(ferro_status::Event::TaskStarted(info));
        let (early_batches, early_bytes, metrics, accumulators) = Default::default();
        self.tasks
            .insert(task, Task { info, attempt_id: stage.id, work, early_batches, early_bytes, metrics, accumulators });
    }
}

//! The scheduler, and who waits for what it decides.

use std::collections::HashMap;
use std::time::Instant;

use ferro_conf::Conf;
use ferro_protocol::to_executor::Message;
use ferro_protocol::{ClusterState, Launch, Register, ToExecutor, from_executor};
use ferro_scheduler::{Action, Event, ExecutorId, JobId, Scheduler, ShuffleId, TaskId};
use tokio::sync::mpsc::UnboundedSender;

use super::roster::Roster;
use super::{Payload, Progress, TaskResult, messages};

pub(super) struct State {
    scheduler: Scheduler<Payload, TaskResult>,
    started: Instant,
    pub roster: Roster,
    jobs: HashMap<JobId, UnboundedSender<Progress>>,
    next_job: u64,
    next_shuffle: u64,
    local_bytes: u64,
    remote_bytes: u64,
}

impl State {
    pub fn new(conf: &Conf) -> Self {
        let (jobs, next_job, next_shuffle, local_bytes, remote_bytes) = Default::default();
        let (scheduler, started, roster) = (Scheduler::new(conf), Instant::now(), Roster::new(conf));
        Self { scheduler, started, roster, jobs, next_job, next_shuffle, local_bytes, remote_bytes }
    }

    pub fn new_job(&mut self, listener: UnboundedSender<Progress>) -> JobId {
        let job = JobId(self.next_job);
        self.next_job += 1;
        self.jobs.insert(job, listener);
        job
    }

    pub fn new_shuffle(&mut self) -> ShuffleId {
        self.next_shuffle += 1;
        ShuffleId(self.next_shuffle - 1)
    }

    pub fn release(&mut self, shuffle: ShuffleId) {
        self.apply(Event::ShuffleReleased { shuffle });
        self.roster.forget_shuffle(shuffle);
    }

    /// Unless the executor is turned away.
    pub fn register(&mut self, register: Register, outgoing: UnboundedSender<ToExecutor>) -> Option<ExecutorId> {
        let executor = ExecutorId(register.executor);
        let (slots, placement) = self.roster.admit(register, outgoing)?;
        self.apply(Event::ExecutorAdded { executor, slots, placement });
        Some(executor)
    }

    pub fn receive(&mut self, executor: ExecutorId, message: from_executor::Message) {
        self.apply(Event::Heartbeat { executor });
        if let from_executor::Message::Report(report) = message {
            self.local_bytes = self.local_bytes.saturating_add(report.local_bytes);
            self.remote_bytes = self.remote_bytes.saturating_add(report.remote_bytes);
            self.apply(Event::TaskEnded { task: TaskId(report.task), outcome: messages::outcome(report.outcome) });
        }
    }

    pub fn lose(&mut self, executor: ExecutorId, reason: String, caused_by_application: bool) {
        if self.roster.remove(executor, &reason) {
            self.apply(Event::ExecutorLost { executor, reason, caused_by_application });
        }
    }

    pub fn observe(&mut self, cluster: ClusterState) {
        self.roster.place(cluster.placements);
        for exit in cluster.exits {
            self.lose(ExecutorId(exit.executor), exit.reason, exit.caused_by_application);
        }
    }

    pub fn stop(&mut self) {
        tracing::info!("shuffle read local_bytes={} remote_bytes={}", self.local_bytes, self.remote_bytes);
        self.roster.stop();
    }

    pub fn apply(&mut self, event: Event<Payload, TaskResult>) {
        for action in self.scheduler.handle(event, self.started.elapsed()) {
            self.carry_out(action);
        }
    }

    fn carry_out(&mut self, action: Action<Payload, TaskResult>) {
        // A job's listener goes away only after it has cancelled the job.
        let tell = |listener: Option<&UnboundedSender<Progress>>, progress| drop(listener.map(|to| to.send(progress)));
        match action {
            Action::Launch { executor, task, partition, stage, attempt: _ } => {
                if self.roster.introduce(executor, stage.id, stage.payload.shuffle) {
                    self.roster.send(executor, Message::DefineStage(messages::define(&stage, &self.roster)));
                }
                let split = stage.payload.splits.get(partition as usize).cloned().unwrap_or_default();
                self.roster.send(executor, Message::Launch(Launch { task: task.0, stage: stage.id, partition, split }));
            }
            Action::Kill { executor, task } => self.roster.send(executor, Message::KillTask(task.0)),
            Action::PartitionDone { job, partition, result } => {
                tell(self.jobs.get(&job), Progress::Partition(partition, result))
            }
            Action::JobEnded { job, outcome } => tell(self.jobs.remove(&job).as_ref(), Progress::Ended(outcome)),
            Action::StageAttemptEnded { id } => self.roster.forget_stage(id),
            Action::RemoveExecutor { executor, reason } => self.roster.give_up_on(executor, &reason),
        }
    }
}

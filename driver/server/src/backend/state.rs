//! The scheduler, and who waits for what it decides.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;

use ferro_conf::Conf;
use ferro_conf::settings::is_for_scheduler;
use ferro_functions::{Result, SparkError};
use ferro_protocol::to_executor::Message;
use ferro_protocol::{ClusterState, Launch, Register, ToExecutor, from_executor};
use ferro_scheduler::{Action, Event, ExecutorId, JobId, Scheduler, ShuffleId, TaskId, TaskOutcome};
use tokio::sync::mpsc::UnboundedSender;

use super::roster::Roster;
use super::{Payload, Progress, Tally, TaskResult, messages, policies};

pub(super) struct State {
    scheduler: Scheduler<Payload, TaskResult>,
    conf: Conf,
    started: Instant,
    pub roster: Roster,
    jobs: HashMap<JobId, UnboundedSender<Progress>>,
    /// Each running task's executor, partition and stage.
    running: HashMap<TaskId, (ExecutorId, u32, Arc<Tally>)>,
    pub accumulators: Vec<Bytes>,
    unwanted: Vec<ShuffleId>,
    next_job: u64,
    next_shuffle: u64,
    local_bytes: u64,
    remote_bytes: u64,
}

impl State {
    pub fn new(conf: &Conf) -> Result<Self> {
        let (jobs, running, accumulators, unwanted, next_job, next_shuffle, local_bytes, remote_bytes) =
            Default::default();
        let (scheduler, started, roster) = (policies::scheduler(conf)?, Instant::now(), Roster::new(conf));
        let conf = conf.clone();
        Ok(Self {
            scheduler,
            conf,
            started,
            roster,
            jobs,
            running,
            accumulators,
            unwanted,
            next_job,
            next_shuffle,
            local_bytes,
            remote_bytes,
        })
    }

    pub fn configure(&mut self, settings: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        let mut conf = self.conf.clone();
        for (key, value) in settings.into_iter().filter(|(key, _)| is_for_scheduler(key)) {
            if self.next_job == 0 {
                conf.set(key, value).map_err(|error| SparkError::analysis("INVALID_CONF_VALUE", error.to_string()))?;
            } else if self.conf.effective(&key) != Some(&value) {
                tracing::warn!("{key} has no effect once a job has run");
            }
        }
        if conf != self.conf {
            // Before the first job, a scheduler knows nothing but its executors.
            (self.scheduler, self.conf) = (policies::scheduler(&conf)?, conf);
            self.roster.executors().into_iter().for_each(|executor| self.add(executor));
        }
        Ok(())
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

    pub fn release_when_idle(&mut self, shuffle: ShuffleId) {
        self.unwanted.push(shuffle);
        self.release_unwanted();
    }

    fn release_unwanted(&mut self) {
        if self.jobs.is_empty() {
            std::mem::take(&mut self.unwanted).into_iter().for_each(|shuffle| self.release(shuffle));
        }
    }

    /// Unless the executor is turned away.
    pub fn register(&mut self, register: Register, outgoing: UnboundedSender<ToExecutor>) -> Option<ExecutorId> {
        let executor = ExecutorId(register.executor);
        self.roster.admit(register, outgoing).then(|| self.add(executor)).map(|()| executor)
    }

    fn add(&mut self, executor: ExecutorId) {
        self.apply(Event::ExecutorAdded {
            executor,
            slots: self.roster.cores,
            placement: self.roster.placement(executor),
        });
    }

    pub fn receive(&mut self, executor: ExecutorId, message: from_executor::Message) {
        self.apply(Event::Heartbeat { executor });
        if let from_executor::Message::Report(report) = message {
            self.local_bytes = self.local_bytes.saturating_add(report.local_bytes);
            self.remote_bytes = self.remote_bytes.saturating_add(report.remote_bytes);
            let (task, outcome) = (TaskId(report.task), messages::outcome(report.outcome));
            if self.tally(task, &outcome) {
                self.accumulators.extend(report.accumulators);
            }
            self.apply(Event::TaskEnded { task, outcome });
        }
    }

    /// Says whether this is the first success of the task's partition.
    fn tally(&mut self, task: TaskId, outcome: &TaskOutcome<TaskResult>) -> bool {
        let Some((_, partition, tally)) = self.running.remove(&task) else { return false };
        let mut tally = tally.lock();
        tally.active -= 1;
        tally.failed += u32::from(matches!(outcome, TaskOutcome::Failed { .. } | TaskOutcome::FetchFailed { .. }));
        matches!(outcome, TaskOutcome::Result(_) | TaskOutcome::MapOutput { .. }) && tally.completed.insert(partition)
    }

    fn forget_tasks_on(&mut self, executor: ExecutorId) {
        for (_, (_, _, tally)) in self.running.extract_if(|_, (on, ..)| *on == executor) {
            let mut tally = tally.lock();
            tally.active -= 1;
            tally.failed += 1;
        }
    }

    pub fn lose(&mut self, executor: ExecutorId, reason: String, caused_by_application: bool) {
        if self.roster.remove(executor, &reason) {
            self.forget_tasks_on(executor);
            self.apply(Event::ExecutorLost { executor, reason, caused_by_application });
        }
    }

    pub fn observe(&mut self, cluster: ClusterState) {
        for executor in self.roster.place(cluster.placements) {
            self.apply(Event::ExecutorPlaced { executor, placement: self.roster.placement(executor) });
        }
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
        self.release_unwanted();
    }

    fn carry_out(&mut self, action: Action<Payload, TaskResult>) {
        // A job's listener goes away only after it has cancelled the job.
        let tell = |listener: Option<&UnboundedSender<Progress>>, progress| drop(listener.map(|to| to.send(progress)));
        match action {
            Action::Launch { executor, task, partition, stage, attempt, locality } => {
                tracing::debug!(
                    "task {task}, partition {partition} of stage {}, goes to executor {executor}: {locality}",
                    stage.stage
                );
                stage.payload.tally.lock().active += 1;
                self.running.insert(task, (executor, partition, stage.payload.tally.clone()));
                if self.roster.introduce(executor, stage.id, stage.payload.shuffle) {
                    self.roster.send(executor, Message::DefineStage(messages::define(&stage, &self.roster)));
                }
                let split = stage.payload.splits.get(partition as usize).cloned().unwrap_or_default();
                self.roster.send(
                    executor,
                    Message::Launch(Launch { task: task.0, stage: stage.id, partition, split, attempt }),
                );
            }
            Action::Kill { executor, task } => self.roster.send(executor, Message::KillTask(task.0)),
            Action::PartitionDone { job, partition, result } => {
                tell(self.jobs.get(&job), Progress::Partition(partition, result))
            }
            Action::JobEnded { job, outcome } => tell(self.jobs.remove(&job).as_ref(), Progress::Ended(outcome)),
            Action::StageAttemptEnded { id } => self.roster.forget_stage(id),
            Action::RemoveExecutor { executor, reason } => {
                self.forget_tasks_on(executor);
                self.roster.give_up_on(executor, &reason);
            }
        }
    }
}

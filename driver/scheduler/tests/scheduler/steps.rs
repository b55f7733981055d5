//! What a test can make happen to a [`Cluster`], and ask of it.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support")]

use std::sync::Arc;
use std::time::Duration;

use ferro_scheduler::{
    Action, EndReason, Event, ExecutorId, JobId, JobOutcome, Notice, Placement, Stage, TaskId, TaskOutcome,
};

use crate::cluster::{Cluster, Lineage, Move, Outcome, Task, Work, stage};

impl Cluster {
    pub fn add(&mut self, executor: u32, cores: u32) {
        self.add_at(executor, cores, &format!("node-{executor}"), "");
    }

    pub fn add_at(&mut self, executor: u32, cores: u32, node: &str, rack: &str) {
        let placement = Placement { node: node.into(), rack: rack.into(), ..Placement::default() };
        self.send(Event::ExecutorAdded { executor: ExecutorId(executor), cores, placement });
    }

    pub fn place(&mut self, executor: u32, node: &str, rack: &str) {
        let placement = Placement { node: node.into(), rack: rack.into(), ..Placement::default() };
        self.send(Event::ExecutorPlaced { executor: ExecutorId(executor), placement });
    }

    pub fn lose(&mut self, executor: ExecutorId, caused_by_application: bool) {
        let reason = if caused_by_application { "OOMKilled" } else { "deleted" }.to_owned();
        self.send(Event::ExecutorLost { executor, reason, caused_by_application });
    }

    pub fn submit(&mut self, job: u64, tasks: u32, parents: &[&Lineage]) {
        self.submit_partitions(job, stage(Work::Reduce(job), tasks, parents), (0..tasks).collect());
    }

    pub fn submit_partitions(&mut self, job: u64, stage: Stage<Work>, partitions: Vec<u32>) {
        self.send(Event::JobSubmitted {
            job: JobId(job),
            stage: Arc::new(stage),
            partitions,
            options: self.options.clone(),
        });
    }

    pub fn submit_map(&mut self, job: u64, shuffle: &Lineage) {
        self.send(Event::MapStageSubmitted {
            job: JobId(job),
            shuffle: shuffle.clone(),
            options: self.options.clone(),
        });
    }

    pub fn cancel(&mut self, job: u64) {
        self.send(Event::JobCancelled { job: JobId(job) });
    }

    pub fn end(&mut self, task: &Task, outcome: Outcome) {
        self.send(Event::TaskEnded { task: task.id, outcome });
    }

    pub fn succeed(&mut self, task: &Task) {
        self.end(task, task.success(task.id.0));
    }

    /// The latest run of the partition succeeds.
    pub fn finish(&mut self, work: Work, partition: u32) {
        self.succeed(&self.task(work, partition));
    }

    /// The latest run of the partition fails with the error 7.
    pub fn fail(&mut self, work: Work, partition: u32) {
        self.end(&self.task(work, partition), TaskOutcome::Failed { error: 7, retry: true });
    }

    /// The task cannot fetch this map's output of its first input.
    pub fn fail_fetch(&mut self, task: &Task, map: usize) {
        let (shuffle, locations) = &task.stage.inputs[0];
        let (shuffle, executor) = (*shuffle, locations[map].executor);
        self.end(task, TaskOutcome::FetchFailed { shuffle, executor, message: "connection refused".into() });
    }

    /// Lets the oldest task succeed until none runs, and says which did.
    pub fn finish_all(&mut self) -> Vec<(Work, u32)> {
        let mut finished = Vec::new();
        while let Some(task) = self.running.values().next().cloned() {
            self.succeed(&task);
            finished.push((task.stage.payload, task.partition));
        }
        finished
    }

    /// Ticks once a second, while these executors send heartbeats.
    pub fn wait(&mut self, seconds: u32, beating: &[u32]) {
        for _ in 0..seconds {
            self.now += Duration::from_secs(1);
            beating.iter().for_each(|executor| self.send(Event::Heartbeat { executor: ExecutorId(*executor) }));
            self.send(Event::Tick);
        }
    }

    /// Ticks once a second, while every executor sends heartbeats.
    pub fn pass(&mut self, seconds: u32) {
        self.wait(seconds, &self.members());
    }

    /// The executor of each of [`Self::tasks`].
    pub fn executors(&self) -> Vec<u32> {
        self.running.values().filter(|task| !task.killed).map(|task| task.executor.0).collect()
    }

    /// The latest run of the partition.
    pub fn task(&self, work: Work, partition: u32) -> Task {
        let found = self.running.values().rfind(|task| (task.stage.payload, task.partition) == (work, partition));
        found.unwrap_or_else(|| panic!("{work:?} {partition} is not among {:?}", self.tasks())).clone()
    }

    /// What runs and has not been told to die, oldest first.
    pub fn tasks(&self) -> Vec<(Work, u32)> {
        self.running.values().filter(|task| !task.killed).map(|task| (task.stage.payload, task.partition)).collect()
    }

    pub fn outcome(&self, job: u64) -> Option<&JobOutcome<u64>> {
        self.outcomes.get(&JobId(job))
    }

    pub fn succeeded(&self, job: u64) -> bool {
        self.outcome(job) == Some(&JobOutcome::Succeeded)
    }

    pub fn failure(&self, job: u64) -> &str {
        match self.outcome(job) {
            Some(JobOutcome::Failed { message, .. }) => message,
            other => panic!("job {job} has not failed: {other:?}"),
        }
    }

    pub fn notices(&self) -> impl Iterator<Item = &Notice<Work, u64>> {
        self.log.iter().filter_map(|action| if let Action::Notice(notice) = action { Some(notice) } else { None })
    }

    pub fn end_reason(&self, id: TaskId) -> Option<&EndReason<u64>> {
        self.notices().find_map(|notice| match notice {
            Notice::TaskEnded { task, reason, .. } if *task == id => Some(reason),
            _ => None,
        })
    }

    pub fn launches(&self) -> usize {
        self.log.iter().filter(|action| matches!(action, Action::Launch { .. })).count()
    }

    /// The executors that the scheduler knows.
    pub fn members(&self) -> Vec<u32> {
        self.slots.keys().map(|executor| executor.0).collect()
    }

    pub fn decommission(&mut self, executor: u32) {
        self.send(Event::ExecutorDecommissioned { executor: ExecutorId(executor) });
    }

    pub fn disconnect(&mut self, executor: u32) {
        self.send(Event::ExecutorDisconnected { executor: ExecutorId(executor) });
    }

    /// Answers the moves that are under way, and says who was to receive each.
    pub fn finish_moves(&mut self, ok: bool) -> Vec<u32> {
        let moves = std::mem::take(&mut self.moves);
        let answer = |Move { shuffle, tasks, from, to }| {
            self.send(Event::OutputsMoved { shuffle, tasks, from, to, ok });
            to.0
        };
        moves.into_iter().map(answer).collect()
    }
}

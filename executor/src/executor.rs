//! Does what the driver says.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use datafusion::execution::TaskContext;
use ferro_protocol::{DefineStage, Heartbeat, Launch, TakeOver, TakenOver, from_executor, to_executor};
use parking_lot::Mutex;
use tokio::runtime::Handle;

use crate::instruments::Instruments;
use crate::python::{Pool, SharedFiles};
use crate::running::{Outgoing, RunningTask};
use crate::shuffle::Fetcher;
use crate::task::{self, Stage};
use crate::threads::Threads;

const WAIT_FOR_KILLED_TASKS: Duration = Duration::from_secs(1);
const BRIEF_TASK_NANOS: u64 = 2_000_000;

pub(crate) struct Executor {
    pub outgoing: Outgoing,
    pub workers: Handle,
    pub threads: Threads,
    pub context: Arc<TaskContext>,
    pub fetcher: Arc<Fetcher>,
    pub python: Arc<Pool>,
    pub instruments: Arc<Instruments>,
    pub stages: HashMap<u64, Arc<Stage>>,
    pub running: Arc<Mutex<HashMap<u64, Arc<RunningTask>>>>,
}

impl Executor {
    pub fn obey(&mut self, message: to_executor::Message) -> Result<()> {
        use to_executor::Message;
        match message {
            Message::DefineStage(definition) => self.define(definition),
            Message::Launch(launch) => self.launch(launch)?,
            Message::KillTask(task) => self.task(task).into_iter().for_each(|task| task.killed.cancel()),
            Message::Answer(answer) => self.task(answer.task).into_iter().for_each(|task| task.answer(answer.clone())),
            Message::PartTaken(task) => self.task(task).into_iter().for_each(|task| task.note_part_taken()),
            Message::ForgetStage(stage) => free(&self.workers, self.stages.remove(&stage)),
            Message::ForgetShuffle(shuffle) => free(&self.workers, self.fetcher.store.forget(shuffle)),
            Message::TakeOver(request) => self.take_over(request),
            Message::Share(file) => {
                self.shared().put(&file.name, &file.contents).with_context(|| format!("cannot store {}", file.name))?;
            }
            Message::Unshare(name) => self.shared().remove(&name).with_context(|| format!("cannot remove {name}"))?,
            Message::WarmPython(_) => {
                let python = self.python.clone();
                self.workers.spawn(async move { python.warm().await });
            }
            Message::Welcome(_) | Message::Reconfigure(_) | Message::Stop(_) => {
                bail!("the driver sent a message out of turn")
            }
        }
        Ok(())
    }

    /// Ends what runs, so that the scratch folder can be removed.
    pub async fn close(&self) {
        self.kill_tasks();
        self.python.close().await;
        self.threads.wait_until_idle(WAIT_FOR_KILLED_TASKS).await;
    }

    fn kill_tasks(&self) {
        self.running.lock().values().for_each(|task| task.killed.cancel());
    }

    pub fn heartbeat(&self) -> Heartbeat {
        let records = self.running.lock().iter().map(|(&id, task)| (id, task.records_read())).collect();
        Heartbeat { records, ..self.instruments.usage() }
    }

    fn task(&self, id: u64) -> Option<Arc<RunningTask>> {
        self.running.lock().get(&id).cloned()
    }

    fn shared(&self) -> SharedFiles {
        SharedFiles(self.python.shared.clone())
    }

    fn define(&mut self, definition: DefineStage) {
        definition.shuffle.into_iter().for_each(|shuffle| self.fetcher.store.expect(shuffle));
        let (id, stage) = (definition.stage, Stage::new(definition, self.fetcher.clone(), self.python.clone()));
        self.stages.insert(id, Arc::new(stage)).into_iter().for_each(|outdated| free(&self.workers, outdated));
    }

    fn launch(&self, launch: Launch) -> Result<()> {
        let stage = self.stages.get(&launch.stage).context("the driver launched a task of an unknown stage")?.clone();
        let task = Arc::new(RunningTask::new(launch.task, self.outgoing.clone()));
        self.running.lock().insert(launch.task, task.clone());
        self.instruments.task_started();
        let (context, workers, running) = (self.context.clone(), self.workers.clone(), self.running.clone());
        let (instruments, outgoing) = (self.instruments.clone(), self.outgoing.clone());
        // A thread of its own: tasks seldom yield, and two on one worker would leave a core idle.
        let run = move || {
            let report = workers.block_on(task::run(&stage, &launch, context, &task));
            running.lock().remove(&launch.task);
            instruments.task_ended(&report);
            // The next task may get another thread, which cannot use the free pages that this one keeps.
            if report.metrics.as_ref().is_some_and(|metrics| metrics.cpu_nanos > BRIEF_TASK_NANOS) {
                mimalloc::collect(false);
            }
            outgoing.send(from_executor::Message::Report(report));
        };
        self.threads.spawn(run);
        Ok(())
    }

    fn take_over(&self, request: TakeOver) {
        self.fetcher.store.expect(request.shuffle);
        let (fetcher, outgoing) = (self.fetcher.clone(), self.outgoing.clone());
        self.workers.spawn(async move {
            let copied = fetcher.take_over(&request.address, request.shuffle, &request.tasks).await;
            let failure = copied.err().map(|error| error.root_cause().to_string());
            outgoing.send(from_executor::Message::TakenOver(TakenOver { request: Some(request), failure }));
        });
    }
}

/// Plans are deep and blocks are large, so neither is dropped on the thread that sends heartbeats.
fn free(workers: &Handle, garbage: impl Send + 'static) {
    workers.spawn(async move { drop(garbage) });
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.kill_tasks();
    }
}

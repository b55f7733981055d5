//! Turns what executors and the resource manager say into events.

use ferro_protocol::from_executor::Message;
use ferro_protocol::question::Topic;
use ferro_protocol::task_report::Outcome;
use ferro_protocol::{
    Answer, ClusterState, Heartbeat, Question, Register, ResultPart, TakeOver, TakenOver, TaskReport, ToExecutor,
    to_executor,
};
use ferro_scheduler::{Event, ExecutorId, ShuffleId, TaskId};
use ferro_status::ExecutorGauges;
use tokio::sync::mpsc::UnboundedSender;

use super::State;
use crate::backend::messages;

impl State {
    /// Unless the executor is turned away.
    pub fn register(&mut self, register: Register, outgoing: UnboundedSender<ToExecutor>) -> Option<ExecutorId> {
        let executor = ExecutorId(register.executor);
        let admitted = self.roster.admit(register, outgoing)?;
        self.status.post(ferro_status::Event::ExecutorAdded(Box::new(admitted)));
        self.add(executor);
        Some(executor)
    }

    pub(super) fn add(&mut self, executor: ExecutorId) {
        let (cores, placement) = (self.roster.cores, self.roster.placement(executor));
        self.apply(Event::ExecutorAdded { executor, cores, placement });
    }

    pub fn receive(&mut self, executor: ExecutorId, message: Message) {
        // One that has been given up on may wake and go on talking.
        if self.roster.address(executor).is_none() {
            return;
        }
        self.apply(Event::Heartbeat { executor });
        match message {
            Message::Register(_) => {}
            Message::Heartbeat(heartbeat) => self.measure(executor, heartbeat),
            Message::Report(report) => self.report(report),
            Message::Question(question) => self.consider(question),
            Message::ResultPart(ResultPart { task, batches }) => self.take_part(executor, TaskId(task), batches),
            Message::Decommission(_) => {
                self.demands.remove(executor);
                self.apply(Event::ExecutorDecommissioned { executor });
            }
            Message::TakenOver(TakenOver { request, failure }) => {
                let TakeOver { shuffle, tasks, from, address: _ } = request.unwrap_or_default();
                if let Some(failure) = &failure {
                    tracing::warn!("executor {executor} could not take over blocks from executor {from}: {failure}");
                }
                let (shuffle, tasks, from) =
                    (ShuffleId(shuffle), tasks.into_iter().map(TaskId).collect(), ExecutorId(from));
                self.apply(Event::OutputsMoved { shuffle, tasks, from, to: executor, ok: failure.is_none() });
            }
        }
    }

    fn measure(&mut self, executor: ExecutorId, heartbeat: Heartbeat) {
        let Heartbeat { execution_memory, storage_memory, disk, resident_memory, records } = heartbeat;
        let gauges = ExecutorGauges { execution_memory, storage_memory, disk, resident_memory };
        self.roster.measure(executor, gauges);
        self.status.post(ferro_status::Event::ExecutorMeasured { executor, gauges });
        records.into_iter().for_each(|(task, records)| self.apply(Event::TaskProgress { task: TaskId(task), records }));
    }

    fn report(&mut self, mut report: TaskReport) {
        let (task, metrics) = (TaskId(report.task), report.metrics.unwrap_or_default());
        let records = metrics.input_records.saturating_add(metrics.shuffle_read_records);
        if let Some(known) = self.tasks.get_mut(&task) {
            (known.metrics, known.accumulators) = (metrics, report.accumulators);
            if let Some(Outcome::Rows(rows)) = &mut report.outcome {
                rows.batches.splice(..0, known.early_batches.drain(..));
            }
        }
        self.apply(Event::TaskProgress { task, records });
        self.apply(Event::TaskEnded { task, outcome: messages::outcome(report.outcome) });
    }

    fn consider(&mut self, question: Question) {
        let task = TaskId(question.task);

        if question.topic() == Topic::Upload {
            self.open_upload(question);
            return;
        }
        let answers = match self.tasks.get(&task).and_then(|task| self.gangs.get_mut(&task.attempt_id)) {
            Some(gang) => gang.ask(question),
            None => {
                vec![Answer { task: task.0, values: Vec::new(), refusal: Some("This is no barrier stage.".into()) }]
            }
        };
        self.answer(answers);
    }

    /// A task that the driver no longer knows is being killed, and needs no answer.
    fn open_upload(&self, Question { task, message: path, .. }: Question) -> Option<()> {
        let known = self.tasks.get(&TaskId(task))?;
        let mailbox = self.roster.mailbox(known.info.executor)?;
        known.work.uploads.clone()?.open(path, move |opened| {
            let answer = Answer { task, refusal: opened.clone().err(), values: opened.into_iter().collect() };
            let _ = mailbox.send(ToExecutor { message: Some(to_executor::Message::Answer(answer)) });
        });
        Some(())
    }

    pub(super) fn answer(&self, answers: Vec<Answer>) {
        for answer in answers {
            if let Some(task) = self.tasks.get(&TaskId(answer.task)) {
                self.roster.send(task.info.executor, to_executor::Message::Answer(answer));
            }
        }
    }

    pub fn disconnect(&mut self, executor: ExecutorId) {
        if self.roster.remove(executor) && !self.roster.stopping {
            self.apply(Event::ExecutorDisconnected { executor });
        }
    }

    pub fn observe(&mut self, cluster: ClusterState) {
        for executor in self.roster.place(cluster.placements) {
            let placement = self.roster.placement(executor);
            self.status.post(ferro_status::Event::ExecutorPlaced { executor, placement: placement.clone() });
            self.apply(Event::ExecutorPlaced { executor, placement });
        }
        if self.roster.stopping {
            return;
        }
        for exit in cluster.exits {
            let (executor, reason, caused_by_application) =
                (ExecutorId(exit.executor), exit.reason, exit.caused_by_application);
            self.roster.remove(executor);
            self.apply(Event::ExecutorLost { executor, reason, caused_by_application });
            self.demands.has_exited(executor);
        }
        cluster.removed_nodes.into_iter().for_each(|node| self.apply(Event::NodeRemoved { node }));
    }
}

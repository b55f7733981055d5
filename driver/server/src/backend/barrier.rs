//! Where the tasks of a barrier stage wait for each other.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ferro_protocol::question::Topic;
use ferro_protocol::{Answer, Question};
use ferro_scheduler::TaskId;

/// The tasks of one attempt of a barrier stage.
#[derive(Default)]
pub(super) struct Gang {
    /// By task: its partition and its executor's address.
    members: BTreeMap<TaskId, (u32, String)>,
    /// By partition.
    waiting: BTreeMap<u32, Question>,
    waiting_since: Option<Instant>,
    /// The partition of a task that has ended, and so will never come.
    gone: Option<u32>,
}

impl Gang {
    pub fn join(&mut self, task: TaskId, partition: u32, address: String) {
        self.members.insert(task, (partition, address));
    }

    pub fn ask(&mut self, question: Question) -> Vec<Answer> {
        let Some(&(partition, _)) = self.members.get(&TaskId(question.task)) else { return Vec::new() };
        if question.topic() == Topic::Addresses {
            let addresses: BTreeMap<_, _> = self.members.values().cloned().collect();
            return vec![Answer { task: question.task, values: addresses.into_values().collect(), refusal: None }];
        }
        let is_another_call = self.waiting.values().next().is_some_and(|first| first.topic != question.topic);
        self.waiting.insert(partition, question);
        self.waiting_since.get_or_insert_with(Instant::now);
        if is_another_call {
            return self.release(Some("Some tasks called barrier() where others called allGather().".into()));
        }
        match self.gone {
            Some(gone) => self.release(Some(ended_early(gone))),
            None if self.waiting.len() == self.members.len() => self.release(None),
            None => Vec::new(),
        }
    }

    /// For a task that has succeeded. The scheduler ends the whole stage for one that fails.
    pub fn leave(&mut self, partition: u32) -> Vec<Answer> {
        self.gone = Some(partition);
        self.release(Some(ended_early(partition)))
    }

    pub fn expire(&mut self, timeout: Duration) -> Vec<Answer> {
        if self.waiting_since.is_none_or(|since| since.elapsed() < timeout) {
            return Vec::new();
        }
        let (came, all) = (self.waiting.len(), self.members.len());
        self.release(Some(format!("Only {came} of {all} tasks reached the barrier within spark.barrier.sync.timeout.")))
    }

    fn release(&mut self, refusal: Option<String>) -> Vec<Answer> {
        self.waiting_since = None;
        let waiting = std::mem::take(&mut self.waiting);
        let gathered = waiting.values().filter(|question| question.topic() == Topic::AllGather);
        let values: Vec<_> = gathered.map(|question| question.message.clone()).collect();
        let answer =
            |question: Question| Answer { task: question.task, values: values.clone(), refusal: refusal.clone() };
        waiting.into_values().map(answer).collect()
    }
}

fn ended_early(partition: u32) -> String {
    format!(
        "The task of partition {partition} has ended without reaching this barrier. All must call it equally often."
    )
}

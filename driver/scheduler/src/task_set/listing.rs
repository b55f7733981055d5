//! Keeping each pending task in the lists where its home puts it.

use super::{Home, TaskSet, Wishes, is_fresh, is_retry};
use crate::ExecutorId;
use crate::executors::Executors;

impl<P> TaskSet<P> {
    /// `homes` is by task, or empty.
    pub fn rehome(&mut self, homes: Vec<Option<Home>>, executors: &Executors) {
        if homes != self.homes {
            self.homes = homes;
            self.list_pending(executors);
            self.reconsider_wait(executors);
        }
    }

    /// The executor is new or newly placed. `racked_node` is its node, if that has told the node's rack.
    pub fn note_placement(&mut self, executor: ExecutorId, racked_node: Option<&str>, executors: &Executors) {
        let is_listed = self.waiting.lists_executor(executor) || self.following.lists_executor(executor);
        if is_listed || racked_node.is_some_and(|node| self.waiting.lists_node(node)) {
            self.list_pending(executors);
        }
        self.reconsider_wait(executors);
    }

    fn reconsider_wait(&mut self, executors: &Executors) {
        self.delay.reconsider(|level| self.waiting.has_tasks(level, executors, &is_fresh(&self.tasks)));
    }

    pub(super) fn list_pending(&mut self, executors: &Executors) {
        (self.retries, self.waiting, self.following, self.anywhere) = Default::default();
        self.wishes = Wishes::default();
        for index in (0..self.tasks.len()).rev() {
            if self.tasks[index].is_pending() {
                self.wishes.count(self.homes.get(index).and_then(Option::as_ref), 1);
                self.push_if_pending(index as u32, executors);
            }
        }
    }

    pub(super) fn home(&self, index: u32) -> Option<&Home> {
        self.homes.get(index as usize)?.as_ref()
    }

    pub(super) fn push_if_pending(&mut self, index: u32, executors: &Executors) {
        let task = self.tasks[index as usize];
        if !task.is_pending() {
            return;
        }
        match self.homes.get(index as usize).and_then(Option::as_ref) {
            _ if task.has_failed => self.retries.push(index),
            None => self.anywhere.push(index),
            Some(home) if home.is_awaited() => self.waiting.push(index, home, executors),
            Some(home) => self.following.push(index, home, executors),
        }
    }

    pub(super) fn next_pending(&mut self) -> Option<u32> {
        let fresh = [&mut self.anywhere, &mut self.waiting.all, &mut self.following.all];
        let retry = self.retries.top(&is_retry(&self.tasks));
        retry.or_else(|| fresh.into_iter().find_map(|stack| stack.top(&is_fresh(&self.tasks))))
    }
}

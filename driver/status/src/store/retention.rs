//! What is forgotten, and in which order.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use ferro_conf::Conf;
use ferro_conf::settings::status::{
    RETAINED_DEAD_EXECUTORS, RETAINED_JOBS, RETAINED_QUERIES, RETAINED_STAGES, RETAINED_TASKS,
};

use super::{Stage, StageState, Store, Task};

/// The most bytes that are kept of a statement, description or error.
const LONGEST_TEXT: usize = 16 << 10;
/// A snapshot shares every chunk, and adding a task copies only the last.
const CHUNK: usize = 512;

#[derive(Clone, Default)]
pub(super) struct Limits {
    pub jobs: usize,
    pub stages: usize,
    pub tasks: usize,
    pub dead_executors: usize,
    pub queries: usize,
}

impl Limits {
    pub fn new(conf: &Conf) -> Self {
        Self {
            jobs: conf.get(&RETAINED_JOBS),
            stages: conf.get(&RETAINED_STAGES),
            tasks: conf.get(&RETAINED_TASKS),
            dead_executors: conf.get(&RETAINED_DEAD_EXECUTORS),
            queries: conf.get(&RETAINED_QUERIES),
        }
    }
}

/// Keeps the start of a long text. It ends between words, since half a secret would not be recognized as one.
pub(super) fn clip(text: &str) -> String {
    if text.len() <= LONGEST_TEXT {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    let head = head.rfind(char::is_whitespace).map_or(head, |end| &head[..end]);
    format!("{head} … ({} more bytes)", text.len() - head.len())
}

/// Removes and returns the first entries that are over, until only `limit` entries are left.
pub(super) fn forget_oldest<K: Ord + Copy, V>(
    map: &mut BTreeMap<K, Arc<V>>,
    limit: usize,
    is_over: impl Fn(&V) -> bool,
) -> Vec<Arc<V>> {
    let over = map.iter().filter(|(_, value)| is_over(value));
    let keys: Vec<K> = over.take(map.len().saturating_sub(limit)).map(|(key, _)| *key).collect();
    keys.iter().filter_map(|key| map.remove(key)).collect()
}

#[derive(Clone, Default)]
pub(super) struct TaskList {
    chunks: Vec<Arc<Vec<Task>>>,
    len: usize,
}

impl TaskList {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &Task> + Clone {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }

    pub fn push(&mut self, mut task: Task) {
        if task.error.is_some() {
            // Tasks tend to fail alike, and a traceback is far bigger than the rest of a task.
            let mut recent = self.chunks.last().into_iter().flat_map(|chunk| chunk.iter().rev());
            task.error =
                recent.find(|other| other.error == task.error).map_or(task.error.clone(), |it| it.error.clone());
        }
        self.append(task);
    }

    fn append(&mut self, task: Task) {
        match self.chunks.last_mut() {
            Some(chunk) if chunk.len() < CHUNK => Arc::make_mut(chunk).push(task),
            _ => self.chunks.push(Arc::new(vec![task])),
        }
        self.len += 1;
    }

    fn thin(&mut self, keep: usize) {
        let mut wanted = Task::most_telling(self.iter(), keep).into_iter();
        for chunk in mem::take(self).chunks {
            let tasks = Arc::unwrap_or_clone(chunk).into_iter();
            tasks.filter(|_| wanted.next() == Some(true)).for_each(|task| self.append(task));
        }
        if let Some(last) = self.chunks.last_mut() {
            Arc::make_mut(last).shrink_to_fit();
        }
    }
}

impl Task {
    /// Marks the `keep` tasks that say the most: up to a tenth are the slowest, up to half are failures and retries,
    /// and the rest are an even sample.
    pub fn most_telling<'a>(tasks: impl Iterator<Item = &'a Self> + Clone, keep: usize) -> Vec<bool> {
        let mut wanted = vec![false; tasks.clone().count()];
        let mut left = keep;
        let mut choose = |most: usize, score: fn(&Self) -> Option<u64>| {
            let open = tasks.clone().enumerate().filter(|(place, _)| !wanted[*place]);
            let mut scores: Vec<_> = open.filter_map(|(place, task)| Some((!score(task)?, place))).collect();
            let most = most.min(left);
            if most < scores.len() {
                scores.select_nth_unstable(most);
                scores.truncate(most);
            }
            left -= scores.len();
            scores.into_iter().for_each(|(_, place)| wanted[place] = true);
        };
        choose(keep.div_ceil(10), |task| Some(task.micros()));
        choose(keep.div_ceil(2), |task| task.is_unusual().then(|| task.lot()));
        choose(keep, |task| Some(task.lot()));
        wanted
    }

    /// The same at every draw, so that early tasks are no less likely to last than late ones. Multiples of the golden
    /// ratio spread evenly over the ids.
    fn lot(&self) -> u64 {
        self.info.id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl Store {
    /// Skipped stages are counted apart, or one job with a long lineage would push out all that really ran.
    pub(super) fn forget_stages(&mut self) {
        if self.stages.len() <= self.limits.stages {
            return;
        }
        let is_skipped = |stage: &Stage| stage.state == StageState::Skipped;
        let skipped = self.stages.values().filter(|stage| is_skipped(stage)).count();
        let others = self.stages.len() - skipped;
        let mut forgotten =
            forget_oldest(&mut self.stages, self.limits.stages + skipped, |it| it.is_over() && !is_skipped(it));
        let limit = self.limits.stages + others - forgotten.len();
        forgotten.extend(forget_oldest(&mut self.stages, limit, is_skipped));
        self.retained_tasks -= forgotten.iter().map(|stage| stage.finished.len()).sum::<usize>();
    }

    /// Frees a fifth of the room at a time, from the oldest stage on. Half the room is shared out evenly, so that one
    /// huge stage does not empty all the others.
    pub(super) fn forget_tasks(&mut self) {
        if self.retained_tasks <= self.limits.tasks {
            return;
        }
        let target = self.limits.tasks - self.limits.tasks / 5;
        let share = target / 2 / self.stages.len().max(1);
        for stage in self.stages.values_mut() {
            let held = stage.finished.len();
            let excess = self.retained_tasks.saturating_sub(target).min(held.saturating_sub(share));
            if excess > 0 {
                Arc::make_mut(stage).finished.thin(held - excess);
                self.retained_tasks -= excess;
            }
        }
    }
}

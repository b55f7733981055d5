//! One listener's bounded queue, and the thread that empties it.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use ferro_metrics::{Counter, Gauge, Source, Timer};
use parking_lot::{Condvar, Mutex};

use super::{Listener, Posted};
use crate::{Event, Timestamp};

/// How long events gather after a batch. Waking a thread for each would cost more than handling it.
const LINGER: Duration = Duration::from_millis(10);
/// How long a listener that is stuck, say on a dead disk, can hold up those who wait for it.
const PATIENCE: Duration = Duration::from_secs(30);
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

pub(crate) struct Queue {
    name: &'static str,
    state: Mutex<State>,
    work: Condvar,
    progress: Condvar,
    size: Gauge,
    dropped: Counter,
}

#[derive(Default)]
struct State {
    capacity: usize,
    waiting: Vec<Arc<Posted>>,
    accepted: u64,
    handled: u64,
    dropped: u64,
    /// The thread waits with no time limit.
    asleep: bool,
    /// Somebody waits for the events so far, so the thread must not linger.
    hurry: bool,
    closed: bool,
    ended: bool,
}

impl Queue {
    pub(super) fn start(
        name: &'static str,
        capacity: usize,
        source: &Source,
        listener: impl Listener,
    ) -> io::Result<Arc<Self>> {
        let size = source.metric("queue.{queue}.size", "Events that wait for a listener.").gauges();
        let dropped = source.metric("queue.{queue}.numDroppedEvents", "Events dropped by a full queue.").counters();
        let timer = source.metric("queue.{queue}.listenerProcessingTime", "Time spent on one event.").timers();
        let queue = Arc::new(Self {
            name,
            state: Mutex::new(State { capacity, ..State::default() }),
            work: Condvar::new(),
            progress: Condvar::new(),
            size: size.with(&[name]),
            dropped: dropped.with(&[name]),
        });
        let (consumer, timer) = (Consumer(queue.clone()), timer.with(&[name]));
        thread::Builder::new().name(format!("ferro-{name}")).spawn(move || consumer.run(listener, &timer))?;
        Ok(queue)
    }

    pub fn set_capacity(&self, capacity: usize) {
        self.state.lock().capacity = capacity;
    }

    pub(super) fn offer(&self, posted: &Arc<Posted>) {
        let mut state = self.state.lock();
        if state.closed {
            return;
        }
        // Losing a task's event spoils a count, but losing another leaves a job running for ever: those get more room.
        let limit = match posted.event {
            Event::TaskStarted(_) | Event::TaskEnded(_) => state.capacity,
            _ => state.capacity.saturating_add(state.capacity.max(1000)),
        };
        if state.waiting.len() >= limit {
            state.dropped += 1;
            return self.dropped.inc();
        }
        state.waiting.push(posted.clone());
        state.accepted += 1;
        self.size.set(state.waiting.len() as i64);
        if mem::take(&mut state.asleep) || state.waiting.len() == state.capacity.div_ceil(8) {
            self.work.notify_one();
        }
    }

    /// Waits until the listener has handled what was posted before this call.
    pub fn catch_up(&self) {
        let mut state = self.state.lock();
        let target = state.accepted;
        state.hurry = true;
        self.work.notify_one();
        self.progress.wait_while_for(&mut state, |state| state.handled < target && !state.ended, PATIENCE);
    }

    pub fn dropped(&self) -> u64 {
        self.state.lock().dropped
    }

    pub(super) fn close(&self) {
        self.state.lock().closed = true;
        self.work.notify_one();
    }

    pub(super) fn wait_for_end(&self) {
        let mut state = self.state.lock();
        if self.progress.wait_while_for(&mut state, |state| !state.ended, PATIENCE).timed_out() {
            tracing::warn!("The {} listener is stuck, and its last events are lost", self.name);
            state.ended = true;
        }
    }

    /// Swaps the waiting events into the empty `batch`, and returns the drops so far. None when all is handled.
    fn next_batch(&self, handled: usize, batch: &mut Vec<Arc<Posted>>) -> Option<u64> {
        let mut state = self.state.lock();
        state.handled += handled as u64;
        self.progress.notify_all();
        if !state.closed && !state.hurry && state.waiting.len() < state.capacity.div_ceil(8) {
            self.work.wait_for(&mut state, LINGER);
        }
        while state.waiting.is_empty() && !state.closed {
            state.asleep = true;
            self.work.wait(&mut state);
        }
        (state.asleep, state.hurry) = (false, false);
        mem::swap(&mut state.waiting, batch);
        self.size.set(0);
        (!batch.is_empty()).then_some(state.dropped)
    }
}

/// Ends the queue however its thread ends, so that nobody waits for a listener that is gone.
struct Consumer(Arc<Queue>);

impl Consumer {
    fn run(self, mut listener: impl Listener, timer: &Timer) {
        let (mut batch, mut handled, mut known_drops, mut warned) = (Vec::new(), 0, 0, None::<Instant>);
        while let Some(dropped) = self.0.next_batch(handled, &mut batch) {
            if mem::replace(&mut known_drops, dropped) < dropped {
                listener.missed_events();
                if warned.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL) {
                    warned = Some(Instant::now());
                    self.warn(dropped);
                }
            }
            handled = batch.len();
            let mut before = Instant::now();
            for posted in batch.drain(..) {
                if listener.handle(&posted).is_break() {
                    return;
                }
                let after = Instant::now();
                timer.record(after - mem::replace(&mut before, after));
            }
            if listener.pause().is_break() {
                return;
            }
        }
        listener.finish(Timestamp::now());
    }

    fn warn(&self, dropped: u64) {
        let name = self.0.name;
        tracing::warn!(
            "The {name} listener is behind, and {dropped} of its events were dropped. Jobs are not affected. \
             Raise spark.scheduler.listenerbus.eventqueue.{name}.capacity to keep them."
        );
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        (state.closed, state.ended, state.waiting) = (true, true, Vec::new());
        self.0.size.set(0);
        self.0.progress.notify_all();
    }
}

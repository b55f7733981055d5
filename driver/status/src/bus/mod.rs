//! Carries events from the scheduler, which must never wait, to listeners, each on a thread of its own.

mod queue;

use std::ops::ControlFlow;
use std::sync::Arc;

use ferro_metrics::{Counter, Registry, Source};

pub(crate) use self::queue::Queue;
use crate::{Event, StatusError, Timestamp};

pub(crate) struct Posted {
    pub time: Timestamp,
    pub event: Event,
}

pub(crate) trait Listener: Send + 'static {
    /// `Break` means that it wants no more events.
    fn handle(&mut self, posted: &Arc<Posted>) -> ControlFlow<()>;

    /// Some events after those that were handled so far, or among the next ones, are missing.
    fn missed_events(&mut self);

    /// A batch of events is over.
    fn pause(&mut self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The application has ended, and every event was handled.
    fn finish(&mut self, _time: Timestamp) {}
}

pub(crate) struct Bus {
    queues: Vec<Arc<Queue>>,
    source: Source,
    posted: Counter,
}

impl Bus {
    pub fn new(registry: &Registry) -> Self {
        let source = registry.source("LiveListenerBus");
        let posted = source.metric("numEventsPosted", "Events posted to the listener bus.").counter();
        Self { queues: Vec::new(), source, posted }
    }

    pub fn listen(
        &mut self,
        name: &'static str,
        capacity: usize,
        listener: impl Listener,
    ) -> Result<Arc<Queue>, StatusError> {
        let queue = Queue::start(name, capacity, &self.source, listener).map_err(StatusError::Thread)?;
        self.queues.push(queue.clone());
        Ok(queue)
    }

    pub fn post(&self, event: Event) {
        self.posted.inc();
        let posted = Arc::new(Posted { time: Timestamp::now(), event });
        self.queues.iter().for_each(|queue| queue.offer(&posted));
    }

    /// Returns when the listeners have handled what was posted. Later events vanish.
    pub fn stop(&self) {
        self.queues.iter().for_each(|queue| queue.close());
        self.queues.iter().for_each(|queue| queue.wait_for_end());
    }
}

impl Drop for Bus {
    fn drop(&mut self) {
        self.stop();
    }
}

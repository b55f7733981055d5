//! The threads that tasks run on.

use std::io;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::TaskTracker;

/// Plans are trees that users can make very deep. Only the pages that are touched take memory.
pub const DEEP_STACK_BYTES: usize = 256 << 20;

/// At most one for each core. Every thread keeps freed memory to itself, and an open-ended pool adds one whenever a task
/// arrives just before the last task's thread is idle.
pub(crate) struct Threads {
    /// Only its pool of blocking threads is used. It is there until the drop.
    pool: Option<Runtime>,
    busy: TaskTracker,
}

impl Threads {
    pub fn new(cores: usize) -> io::Result<Self> {
        let mut pool = Builder::new_current_thread();
        pool.thread_name("task").thread_stack_size(DEEP_STACK_BYTES).max_blocking_threads(cores);
        Ok(Self { pool: Some(pool.build()?), busy: TaskTracker::new() })
    }

    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        if let Some(pool) = &self.pool {
            self.busy.spawn_blocking_on(work, pool.handle());
        }
    }

    pub async fn wait_until_idle(&self, patience: Duration) {
        self.busy.close();
        let _ = tokio::time::timeout(patience, self.busy.wait()).await;
    }
}

impl Drop for Threads {
    /// A runtime's own drop would wait for a task that is stuck.
    fn drop(&mut self) {
        self.pool.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

//! The one memory budget of an executor.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use datafusion::error::Result;
use datafusion::execution::memory_pool::{FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};

use crate::shuffle::Store;

/// Shared by operators and shuffle blocks. Blocks go to disk before anything is refused memory; then operators spill.
#[derive(Debug)]
pub struct Budget {
    pool: FairSpillPool,
    store: Weak<Store>,
}

impl Budget {
    /// A budget of so many bytes, and the shuffle store that lives within it and overflows into `scratch`.
    pub fn with_store(bytes: usize, scratch: PathBuf) -> (Arc<dyn MemoryPool>, Arc<Store>) {
        let store = Arc::new_cyclic(|store| {
            Store::new(Arc::new(Self { pool: FairSpillPool::new(bytes), store: store.clone() }), scratch)
        });
        (store.pool().clone(), store)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pool.fmt(formatter)
    }
}

impl MemoryPool for Budget {
    fn name(&self) -> &str {
        "executor"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.pool.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.pool.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.pool.grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.pool.shrink(reservation, shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        loop {
            let outcome = self.pool.try_grow(reservation, additional);
            match self.store.upgrade() {
                Some(store) if outcome.is_err() && store.evict(additional)? => {}
                _ => return outcome,
            }
        }
    }

    fn reserved(&self) -> usize {
        self.pool.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.pool.memory_limit()
    }
}

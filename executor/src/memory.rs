//! The one memory budget of an executor.

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use datafusion::error::Result;
use datafusion::execution::memory_pool::{FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};

use ferro_engine::run::SCAN_CONSUMER;

use crate::shuffle::Store;

/// Shared by operators and shuffle blocks. Blocks go to disk before anything is refused memory; then operators spill.
///
/// An operator that cannot spill is not refused for what those that can are holding: they give it up when they next grow.
#[derive(Debug)]
pub struct Budget {
    pool: FairSpillPool,
    store: Weak<Store>,
    bytes: usize,
    /// What cannot be spilled on request, and does not soon go by itself.
    pinned: AtomicUsize,
}

impl Budget {
    /// A budget of so many bytes, and the shuffle store that lives within it and overflows into `scratch`.
    pub fn with_store(bytes: usize, scratch: PathBuf) -> (Arc<dyn MemoryPool>, Arc<Store>) {
        let store = Arc::new_cyclic(|store| {
            Store::new(
                Arc::new(Self { pool: FairSpillPool::new(bytes), store: store.clone(), bytes, pinned: 0.into() }),
                scratch,
            )
        });
        (store.pool().clone(), store)
    }
}

fn pinned_part(reservation: &MemoryReservation, bytes: usize) -> usize {
    let consumer = reservation.consumer();
    if consumer.can_spill() || [Store::CONSUMER, SCAN_CONSUMER].contains(&consumer.name()) { 0 } else { bytes }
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
        self.pinned.fetch_add(pinned_part(reservation, additional), Relaxed);
        self.pool.grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.pinned.fetch_sub(pinned_part(reservation, shrink), Relaxed);
        self.pool.shrink(reservation, shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let pinned = pinned_part(reservation, additional);
        while let Err(refusal) = self.pool.try_grow(reservation, additional) {
            if self.store.upgrade().map(|store| store.evict(additional)).transpose()? == Some(true) {
                continue;
            }
            // One that can spill but holds nothing gets what it needs to make a start.
            let must_have = pinned > 0 || reservation.consumer().can_spill() && reservation.size() == 0;
            if !must_have || self.pinned.load(Relaxed) + additional > self.bytes {
                return Err(refusal);
            }
            self.pool.grow(reservation, additional);
            break;
        }
        self.pinned.fetch_add(pinned, Relaxed);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.pool.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.pool.memory_limit()
    }
}

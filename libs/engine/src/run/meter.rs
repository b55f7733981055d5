//! Counts what one task does.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::task::{Poll, ready};
use std::time::Instant;

use datafusion::physical_plan::metrics::MetricsSet;
use futures::{StreamExt, stream};
use parking_lot::Mutex;

use super::Batches;
use crate::plan::Operator;

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub struct Meter {
    pub input_rows: Counter,
    pub(crate) input_bytes: Counter,
    pub output_rows: Counter,
    pub output_bytes: Counter,
    pub shuffle_rows: Counter,
    pub local_blocks: Counter,
    pub local_bytes: Counter,
    pub remote_blocks: Counter,
    pub remote_bytes: Counter,
    pub fetch_wait_nanos: Counter,
    /// Rows out and nanoseconds, by [`Operator::number`].
    operators: Vec<(Counter, AtomicI64)>,
    /// What DataFusion's operators count for themselves.
    adopted: Mutex<Vec<MetricsSet>>,
}

impl Meter {
    pub fn new(root: &Operator) -> Self {
        Self {
            operators: root.walk().filter_map(|operator| operator.number.map(|_| Default::default())).collect(),
            ..Self::default()
        }
    }

    pub fn input_bytes(&self) -> u64 {
        self.input_bytes.get()
    }

    /// Of the operators that hold rows.
    pub fn peak_memory(&self) -> u64 {
        self.total("peak_mem_used") + self.total("build_mem_used")
    }

    pub fn spilled_bytes(&self) -> u64 {
        self.total("spilled_bytes")
    }

    /// For each numbered operator: the rows that it gave, and the nanoseconds that it took beyond its inputs'.
    pub fn operators(&self) -> impl Iterator<Item = (u64, u64)> {
        self.operators.iter().map(|(rows, nanos)| (rows.get(), nanos.load(Relaxed).max(0) as u64))
    }

    pub(crate) fn adopt(&self, metrics: MetricsSet) {
        self.adopted.lock().push(metrics);
    }

    fn total(&self, name: &str) -> u64 {
        let adopted = self.adopted.lock();
        let values = adopted.iter().flat_map(MetricsSet::iter).map(|metric| metric.value());
        values.filter(|value| value.name() == name).map(|value| value.as_usize() as u64).sum()
    }

    /// Time runs from asking for a batch to getting it, so waiting for Python or a peer counts.
    pub(super) fn watch(self: Arc<Self>, mut batches: Batches, number: u32, consumer: Option<u32>) -> Batches {
        let mut asked = None;
        stream::poll_fn(move |context| {
            let since = *asked.get_or_insert_with(Instant::now);
            let next = ready!(batches.poll_next_unpin(context));
            asked = None;
            let nanos = since.elapsed().as_nanos() as i64;
            if let Some((rows, time)) = self.operators.get(number as usize) {
                rows.add(next.iter().flatten().map(|batch| batch.num_rows()).sum());
                time.fetch_add(nanos, Relaxed);
            }
            if let Some((_, time)) = consumer.and_then(|consumer| self.operators.get(consumer as usize)) {
                time.fetch_sub(nanos, Relaxed);
            }
            Poll::Ready(next)
        })
        .boxed()
    }
}

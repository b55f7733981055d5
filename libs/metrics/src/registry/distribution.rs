//! A histogram that takes no lock: values are rounded up to two significant digits, and each such number is a bucket.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::Reading;
use super::handles::Handle;

/// Values up to this one have a bucket each. After it, each power of ten has the buckets 11, 12, ... 100.
const EXACT: u64 = 100;
const PER_DECADE: u64 = 90;

const fn bucket_of(value: u64) -> usize {
    if value <= EXACT {
        return value as usize;
    }
    let decade = (value - 1).ilog10() - 1;
    (decade as u64 * PER_DECADE + value.div_ceil(10_u64.pow(decade))) as usize
}

fn upper_bound(bucket: usize) -> u64 {
    let decade = (bucket as u64).saturating_sub(EXACT - PER_DECADE + 1) / PER_DECADE;
    (bucket as u64 - decade * PER_DECADE).saturating_mul(10_u64.pow(decade as u32))
}

#[derive(Clone, Debug, Default)]
pub struct Histogram(Arc<Cells>);

#[derive(Debug)]
struct Cells {
    buckets: Box<[AtomicU64]>,
    sum: AtomicU64,
    min: AtomicU64,
    max: AtomicU64,
}

impl Default for Cells {
    fn default() -> Self {
        let buckets = (0..=bucket_of(u64::MAX)).map(|_| AtomicU64::new(0)).collect();
        Self { buckets, sum: AtomicU64::new(0), min: AtomicU64::new(u64::MAX), max: AtomicU64::new(0) }
    }
}

impl Histogram {
    pub fn record(&self, value: u64) {
        let cells = &self.0;
        cells.sum.fetch_add(value, Relaxed);
        cells.min.fetch_min(value, Relaxed);
        cells.max.fetch_max(value, Relaxed);
        // Last, so that a reader who counts this value also sees it in the three above.
        cells.buckets[bucket_of(value)].fetch_add(1, Release);
    }

    pub fn summary(&self) -> Summary {
        let cells = &self.0;
        let counts = cells.buckets.iter().map(|count| count.load(Acquire)).enumerate();
        let buckets: Vec<_> =
            counts.filter(|&(_, count)| count > 0).map(|(at, count)| (upper_bound(at), count)).collect();
        let max = cells.max.load(Relaxed);
        Summary {
            count: buckets.iter().map(|(_, count)| count).sum(),
            sum: cells.sum.load(Relaxed),
            min: cells.min.load(Relaxed).min(max),
            max,
            buckets,
        }
    }
}

impl Handle for Histogram {
    fn reading(&self) -> Reading {
        Reading::Histogram(self.summary())
    }
}

/// Everything that a histogram has recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub count: u64,
    pub sum: u64,
    pub min: u64,
    pub max: u64,
    /// The upper bound and the count of each bucket that is not empty, in order.
    buckets: Vec<(u64, u64)>,
}

impl Summary {
    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.count.max(1) as f64
    }

    pub fn standard_deviation(&self) -> f64 {
        let square = |&(bound, count): &(u64, u64)| (bound.min(self.max) as f64 - self.mean()).powi(2) * count as f64;
        (self.buckets.iter().map(square).fold(0.0, |sum, square| sum + square) / self.count.max(1) as f64).sqrt()
    }

    /// Never under the true quantile, and at most a tenth over it.
    pub fn quantile(&self, share: f64) -> u64 {
        let (rank, mut seen) = ((share * self.count as f64).ceil() as u64, 0);
        let holder = self.buckets.iter().find(|(_, count)| {
            seen += count;
            seen >= rank
        });
        holder.map_or(0, |&(bound, _)| bound.min(self.max))
    }

    /// How many values were `limit` or less. Exact for a limit with two significant digits.
    pub fn at_most(&self, limit: u64) -> u64 {
        self.buckets.iter().take_while(|&&(bound, _)| bound <= limit).map(|(_, count)| count).sum()
    }
}

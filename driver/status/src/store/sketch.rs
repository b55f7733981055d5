//! Quantiles of any number of values, to within 1%, in a few kilobytes.

/// Values share a bucket if they agree in their leading bit and this many after it.
const PRECISION: u32 = 6;

/// Only buckets that are in use take room: a store has a sketch for each measure of each of a thousand stages.
#[derive(Clone, Default)]
pub(super) struct Sketch {
    /// Each bucket's number and count, in order.
    buckets: Vec<(u32, u32)>,
    count: u64,
    min: u64,
    max: u64,
}

impl Sketch {
    pub fn record(&mut self, value: u64) {
        (self.min, self.max) = (if self.count == 0 { value } else { self.min.min(value) }, self.max.max(value));
        self.count += 1;
        let shift = (value | 1).ilog2().saturating_sub(PRECISION);
        let bucket = (shift << (PRECISION + 1)) | (value >> shift) as u32;
        match self.buckets.binary_search_by_key(&bucket, |(bucket, _)| *bucket) {
            Ok(place) => self.buckets[place].1 = self.buckets[place].1.saturating_add(1),
            Err(place) => self.buckets.insert(place, (bucket, 1)),
        }
    }

    /// The value that would be at this place if all were sorted. The first and the last are exact.
    pub fn at(&self, rank: u64) -> u64 {
        let mut seen = 0;
        let found = self.buckets.iter().find(|(_, count)| {
            seen += u64::from(*count);
            seen > rank
        });
        match found {
            _ if rank == 0 => self.min,
            Some((bucket, _)) if rank + 1 < self.count => {
                let (shift, digits) = (bucket >> (PRECISION + 1), u64::from(bucket % (2 << PRECISION)));
                ((digits << shift) + (1 << shift) / 2).clamp(self.min, self.max)
            }
            _ => self.max,
        }
    }
}

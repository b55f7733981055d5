//! The integer join keys of a finished stage, for dropping rows that cannot match while they are scanned.

use std::ops::RangeInclusive;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{cast, max, min};
use arrow::datatypes::{DataType, Date32Type, Int32Type, Int64Type};
use datafusion::common::internal_err;
use datafusion::error::Result;

/// A range of up to this many values always gets an exact bitmap, which still fits a core's cache.
const SMALL_RANGE: u64 = 1 << 23;
/// Past this many keys a Bloom filter misses the cache too. A bitmap then wins unless it is far larger: it is exact,
/// and sorted rows walk through it in order.
const MOST_CACHED_KEYS: usize = 1 << 15;
const SPARSEST_BITMAP: u64 = 512;
const LARGEST_BITMAP: u64 = 1 << 29;
const BLOOM_BITS_PER_KEY: usize = 16;

/// Holds every key that it was given, and perhaps a few more.
#[derive(Debug)]
pub(crate) struct KeySet {
    /// Empty when there are no keys.
    pub range: RangeInclusive<i64>,
    exact: bool,
    words: Vec<u64>,
}

impl KeySet {
    pub fn new(columns: &[ArrayRef]) -> Result<Self> {
        let columns = columns.iter().map(|column| cast(column, &DataType::Int64)).collect::<Result<Vec<_>, _>>()?;
        let columns: Vec<_> = columns.iter().map(|column| column.as_primitive::<Int64Type>()).collect();
        let count: usize = columns.iter().map(|column| column.len()).sum();
        let least = columns.iter().filter_map(|column| min(column)).min().unwrap_or(1);
        let greatest = columns.iter().filter_map(|column| max(column)).max().unwrap_or(0);
        let span = greatest.abs_diff(least);
        let exact = span <= SMALL_RANGE
            || count > MOST_CACHED_KEYS && span <= LARGEST_BITMAP.min(count as u64 * SPARSEST_BITMAP);
        let words = if exact { span as usize / 64 + 1 } else { (count * BLOOM_BITS_PER_KEY / 64).next_power_of_two() };
        let mut set = Self { range: least..=greatest, exact, words: vec![0; words] };
        for key in columns.into_iter().flatten().flatten() {
            let (word, bits) = if exact { set.bitmap_slot(key) } else { set.bloom_slot(key) };
            set.words[word] |= bits;
        }
        Ok(set)
    }

    pub fn bytes(&self) -> usize {
        self.words.len() * size_of::<u64>()
    }

    /// Null where the key is null.
    pub fn may_contain(&self, keys: &dyn Array) -> Result<BooleanArray> {
        let found = match keys.data_type() {
            DataType::Int64 => self.test(keys.as_primitive::<Int64Type>().values()),
            DataType::Int32 => self.test(keys.as_primitive::<Int32Type>().values()),
            DataType::Date32 => self.test(keys.as_primitive::<Date32Type>().values()),
            other => return internal_err!("a key filter cannot test {other}"),
        };
        Ok(BooleanArray::new(found, keys.nulls().cloned()))
    }

    fn test<T: Copy + Into<i64>>(&self, keys: &[T]) -> BooleanBuffer {
        let holds = |(word, bits): (usize, u64)| self.words.get(word).is_some_and(|word| word & bits == bits);
        if self.exact {
            BooleanBuffer::collect_bool(keys.len(), |row| holds(self.bitmap_slot(keys[row].into())))
        } else {
            BooleanBuffer::collect_bool(keys.len(), |row| holds(self.bloom_slot(keys[row].into())))
        }
    }

    /// A key below the range wraps around to a word that does not exist.
    fn bitmap_slot(&self, key: i64) -> (usize, u64) {
        let offset = key.wrapping_sub(*self.range.start()) as u64;
        ((offset / 64) as usize, 1 << (offset % 64))
    }

    /// Three bits in one word, so that a lookup costs one cache line.
    fn bloom_slot(&self, key: i64) -> (usize, u64) {
        let product = u128::from(key as u64) * 0x9E37_79B9_7F4A_7C15;
        let hash = (product >> 64) as u64 ^ product as u64;
        let bit = |shift: u32| 1 << ((hash >> shift) % 64);
        (hash as usize & (self.words.len() - 1), bit(58) | bit(52) | bit(46))
    }
}

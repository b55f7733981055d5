//! Sampling with replacement. For a seed it draws what Spark draws, so each generator here is a published one that
//! Spark uses: Java's linear congruential generator for the partition's seed, and WELL19937c for the counts.

use arrow::array::UInt32Array;
use arrow::compute::take_arrays;
use ferro_functions::JavaRandom;

use super::{Batches, coalesce, map};
use crate::batch::assemble;

/// Repeats each row a number of times that has a Poisson distribution.
pub(super) fn open(input: Batches, mean: f64, seed: i64, partition: u32) -> Batches {
    let mut seeds = JavaRandom::new(seed);
    let mut random = Well::new((0..=partition).fold(0, |_, _| seeds.next_long()));
    coalesce(map(input, move |batch| {
        let repeated = (0..batch.num_rows() as u32).flat_map(|row| std::iter::repeat_n(row, random.poisson(mean)));
        let rows = UInt32Array::from(repeated.collect::<Vec<_>>());
        assemble(batch.schema_ref(), take_arrays(batch.columns(), &rows, None)?, rows.len())
    }))
}

const WORDS: usize = 624;
/// A larger mean is drawn in parts, since `exp(-mean)` would vanish.
const MAX_MEAN: f64 = 40.0;

struct Well {
    words: [u32; WORDS],
    at: usize,
}

impl Well {
    fn new(seed: i64) -> Self {
        let mut words = [0; WORDS];
        (words[0], words[1]) = ((seed >> 32) as u32, seed as u32);
        for index in 2..WORDS {
            let earlier = i64::from(words[index - 2] as i32);
            words[index] = (1_812_433_253_i64.wrapping_mul(earlier ^ (earlier >> 30)) + index as i64) as u32;
        }
        Self { words, at: 0 }
    }

    fn bits(&mut self, count: u32) -> u64 {
        let place = |offset: usize| (self.at + offset) % WORDS;
        let (last, before_last) = (place(WORDS - 1), place(WORDS - 2));
        let [v0, v1, v2, v3] = [0, 70, 179, 449].map(|offset| self.words[place(offset)]);
        let z0 = (self.words[last] & 0x8000_0000) ^ (self.words[before_last] & 0x7FFF_FFFF);
        let z1 = (v0 ^ (v0 << 25)) ^ (v1 ^ (v1 >> 27));
        let z2 = (v2 >> 9) ^ (v3 ^ (v3 >> 1));
        let z3 = z1 ^ z2;
        let mut z4 = z0 ^ (z1 ^ (z1 << 9)) ^ (z2 ^ (z2 << 21)) ^ (z3 ^ (z3 >> 21));
        (self.words[self.at], self.words[last]) = (z3, z4);
        self.words[before_last] &= 0x8000_0000;
        self.at = last;
        z4 ^= (z4 << 7) & 0xE46E_1700;
        z4 ^= (z4 << 15) & 0x9B86_8000;
        u64::from(z4 >> (32 - count))
    }

    fn uniform(&mut self) -> f64 {
        ((self.bits(26) << 26) | self.bits(26)) as f64 * f64::EPSILON
    }

    /// Knuth's method.
    fn poisson(&mut self, mean: f64) -> usize {
        let parts = (mean / MAX_MEAN).ceil();
        let (floor, mut count) = ((-mean / parts).exp(), 0);
        for _ in 0..parts as usize {
            let mut product = self.uniform();
            while product >= floor {
                (count, product) = (count + 1, product * self.uniform());
            }
        }
        count
    }
}

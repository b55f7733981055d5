//! The generator behind `rand` and `sample`: for a seed, it gives the numbers that Spark's does.

use super::Bits;
use crate::hash::murmur3_bytes;

/// Marsaglia's xorshift, read as `java.util.Random` reads its bits.
#[derive(Clone, Debug)]
pub struct Random {
    state: u64,
    spare_gaussian: Option<f64>,
}

impl Random {
    pub fn new(seed: i64) -> Self {
        let low = murmur3_bytes(&seed.to_be_bytes(), 0x3c07_4a61);
        let high = murmur3_bytes(&seed.to_be_bytes(), low);
        Self { state: u64::from(high as u32) << 32 | u64::from(low as u32), spare_gaussian: None }
    }

    /// Marsaglia's polar method, which makes two at a time.
    pub fn next_gaussian(&mut self) -> f64 {
        if let Some(spare) = self.spare_gaussian.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.next_double() - 1.0, 2.0 * self.next_double() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                let factor = (-2.0 * libm::log(square) / square).sqrt();
                self.spare_gaussian = Some(y * factor);
                return x * factor;
            }
        }
    }
}

impl Bits for Random {
    #[inline]
    fn next_bits(&mut self, count: u32) -> i32 {
        self.state ^= self.state << 21;
        self.state ^= self.state >> 35;
        self.state ^= self.state << 4;
        (self.state & ((1 << count) - 1)) as i32
    }
}

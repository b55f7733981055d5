//! `java.util.Random`, and the ways in which Java makes numbers from a generator's bits.

const MULTIPLIER: i64 = 0x5_DEEC_E66D;

pub(crate) trait Bits {
    /// The next `count` bits, at most 32.
    fn next_bits(&mut self, count: u32) -> i32;

    /// From 0 up to, but not including, 1.
    #[inline]
    fn next_double(&mut self) -> f64 {
        ((i64::from(self.next_bits(26)) << 27) + i64::from(self.next_bits(27))) as f64 / (1_i64 << 53) as f64
    }

    /// From 0 up to, but not including, a positive `bound`.
    fn below(&mut self, bound: i32) -> i32 {
        loop {
            let bits = self.next_bits(31);
            if bound.count_ones() == 1 {
                return ((i64::from(bound) * i64::from(bits)) >> 31) as i32;
            }
            // The last, incomplete run of remainders would favour the small ones.
            if (bits - bits % bound).checked_add(bound - 1).is_some() {
                return bits % bound;
            }
        }
    }
}

/// The linear congruential generator that Java's documentation specifies.
#[derive(Clone, Debug)]
pub struct JavaRandom(i64);

impl JavaRandom {
    pub fn new(seed: i64) -> Self {
        Self(seed ^ MULTIPLIER)
    }

    pub fn next_long(&mut self) -> i64 {
        (i64::from(self.next_bits(32)) << 32).wrapping_add(self.next_bits(32).into())
    }
}

impl Bits for JavaRandom {
    fn next_bits(&mut self, count: u32) -> i32 {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        (self.0 >> (48 - count)) as i32
    }
}

impl Bits for rand_mt::Mt {
    fn next_bits(&mut self, count: u32) -> i32 {
        (self.next_u32() >> (32 - count)) as i32
    }
}

//! Searches eight bytes at a time. Cells and names are too short to repay a call of `memchr`.

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Marks the bytes below `limit`, which is at most 128. Only the first mark can be trusted.
#[inline]
pub(super) fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

#[inline]
pub(super) fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// Where the first byte that `marks` marks is.
#[inline]
pub(super) fn first(bytes: &[u8], marks: impl Fn(u64) -> u64) -> Option<usize> {
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let found = marks(u64::from_le_bytes(*word));
        if found != 0 {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|&byte| marks(byte.into()) & 0x80 != 0).map(|at| words.len() * 8 + at)
}

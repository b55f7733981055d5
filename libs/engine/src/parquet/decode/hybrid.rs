//! Parquet's mix of repeated and bit-packed runs, which holds dictionary indices and says which rows have a value.
//!
//! Each function gives `None` for bytes that end too soon.

type Unpacker = fn(&[u8], &mut [u32]);

enum Run<'a> {
    Repeated(u32),
    /// The bytes go on past the run's end.
    Packed(&'a [u8]),
}

/// Calls `each` with every run and its length, until they add up to `count`.
fn runs(mut bytes: &[u8], width: usize, mut count: usize, mut each: impl FnMut(Run, usize)) -> Option<()> {
    while count > 0 {
        let header = usize::try_from(prost::encoding::decode_varint(&mut bytes).ok()?).ok()?;
        let is_packed = header % 2 == 1;
        let length = if is_packed { (header / 2).saturating_mul(8) } else { header / 2 }.min(count);
        let (own, rest) = bytes.split_at_checked((width * if is_packed { length } else { 1 }).div_ceil(8))?;
        let repeated = || own.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        each(if is_packed { Run::Packed(bytes) } else { Run::Repeated(repeated()) }, length);
        (bytes, count) = (rest, count - length);
    }
    Some(())
}

/// The `N` bytes from `start`, with zeros for those past the end.
#[inline]
fn padded<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    let rest = bytes.get(start..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| {
        let mut chunk = [0; N];
        chunk[..rest.len()].copy_from_slice(rest);
        chunk
    })
}

/// The first byte is the width of an index in bits.
pub(super) fn indices(bytes: &[u8], count: usize) -> Option<Vec<u32>> {
    let (&width, bytes) = bytes.split_first()?;
    macro_rules! for_widths {
        ($($width:literal)*) => { [$(unpack::<$width>),*] };
    }
    let unpackers: [Unpacker; 33] =
        for_widths!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    let unpack = unpackers.get(usize::from(width))?;
    let (mut indices, mut done) = (vec![0; count + 8], 0);
    runs(bytes, width.into(), count, |run, length| {
        match run {
            Run::Repeated(index) => indices[done..done + length].fill(index),
            Run::Packed(bytes) => unpack(bytes, &mut indices[done..done + length.next_multiple_of(8)]),
        }
        done += length;
    })?;
    indices.truncate(count);
    Some(indices)
}

/// With the width a constant, every offset and shift is one too.
fn unpack<const WIDTH: usize>(bytes: &[u8], values: &mut [u32]) {
    for (number, group) in values.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let packed = padded::<40>(bytes, number * WIDTH);
        for (place, value) in group.iter_mut().enumerate() {
            let word = u64::from_le_bytes(padded(&packed, place * WIDTH / 8));
            *value = (word >> (place * WIDTH % 8) & ((1 << WIDTH) - 1)) as u32;
        }
    }
}

/// Values of one bit each, 64 to a word.
pub(super) fn bits(bytes: &[u8], count: usize) -> Option<Vec<u64>> {
    let (mut words, mut done) = (vec![0; count / 64 + 2], 0);
    runs(bytes, 1, count, |run, length| {
        for start in (0..length).step_by(64) {
            let bits = match run {
                Run::Repeated(bit) => u64::from(bit & 1).wrapping_neg(),
                Run::Packed(bytes) => u64::from_le_bytes(padded(bytes, start / 8)),
            };
            let kept = (length - start).min(64);
            let shifted = u128::from(bits & u64::MAX >> (64 - kept)) << (done % 64);
            words[done / 64] |= shifted as u64;
            words[done / 64 + 1] |= (shifted >> 64) as u64;
            done += kept;
        }
    })?;
    Some(words)
}

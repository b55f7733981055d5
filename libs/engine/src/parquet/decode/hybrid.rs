//! Parquet's mix of repeated and bit-packed runs, which holds dictionary indices and says which rows have a value.
//!
//! Each function gives `None` for bytes that end too soon.

use std::hint::select_unpredictable;

use crate::words::padded;

type Unpacker = fn(&[u8], &mut [u32]);

/// The start of a run.
struct Header {
    is_packed: bool,
    /// In values, and no more than are wanted.
    length: usize,
}

impl Header {
    #[inline]
    fn take(bytes: &mut &[u8], wanted: usize) -> Option<Self> {
        let header = match bytes.split_first()? {
            (&short, rest) if short < 0x80 => {
                *bytes = rest;
                usize::from(short)
            }
            _ => u32::try_from(prost::encoding::decode_varint(bytes).ok()?).ok()? as usize,
        };
        Some(Self { is_packed: header % 2 == 1, length: ((header / 2) << (header % 2 * 3)).min(wanted) })
    }
}

/// The first byte is the width of an index in bits.
pub(super) fn indices(bytes: &[u8], count: usize) -> Option<Vec<u32>> {
    let (&width, mut bytes) = bytes.split_first()?;
    macro_rules! for_widths {
        ($($width:literal)*) => { [$(unpack::<$width>),*] };
    }
    let unpackers: [Unpacker; 33] =
        for_widths!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    let unpack = unpackers.get(usize::from(width))?;
    let (mut indices, mut done) = (vec![0; count + 8], 0);
    while done < count {
        let Header { is_packed, length } = Header::take(&mut bytes, count - done)?;
        let (own, rest) =
            bytes.split_at_checked((usize::from(width) * if is_packed { length } else { 1 }).div_ceil(8))?;
        match is_packed {
            true => unpack(bytes, &mut indices[done..done + length.next_multiple_of(8)]),
            false => indices[done..done + length].fill(u32::from_le_bytes(padded(own, 0))),
        }
        (bytes, done) = (rest, done + length);
    }
    indices.truncate(count);
    Some(indices)
}

/// With the width a constant, every offset and shift is one too.
fn unpack<const WIDTH: usize>(bytes: &[u8], values: &mut [u32]) {
    let unpack = |packed: &[u8; 40], group: &mut [u32; 8]| {
        for (place, value) in group.iter_mut().enumerate() {
            let word = u64::from_le_bytes(padded(packed, place * WIDTH / 8));
            *value = (word >> (place * WIDTH % 8) & ((1 << WIDTH) - 1)) as u32;
        }
    };
    for (number, group) in values.as_chunks_mut().0.iter_mut().enumerate() {
        // Words are read in place, since reading them from a fresh copy stalls.
        match bytes.get(number * WIDTH..).and_then(<[u8]>::first_chunk) {
            Some(packed) => unpack(packed, group),
            None => unpack(&padded(bytes, number * WIDTH), group),
        }
    }
}

/// Values of one bit each, 64 to a word.
pub(super) fn bits(mut bytes: &[u8], count: usize) -> Option<Vec<u64>> {
    let (mut words, mut done) = (vec![0; count / 64 + 2], 0);
    while done < count {
        let Header { is_packed, length } = Header::take(&mut bytes, count - done)?;
        // Scattered nulls make short runs of both kinds, so a branch on the kind would often be mispredicted.
        let (end, mut offset) = (done + length, 0);
        loop {
            let word = u64::from_le_bytes(padded(bytes, offset));
            let (bits, kept) = (select_unpredictable(is_packed, word, (word & 1).wrapping_neg()), (end - done).min(56));
            let shifted = u128::from(bits & ((1 << kept) - 1)) << (done % 64);
            words[done / 64] |= shifted as u64;
            words[done / 64 + 1] |= (shifted >> 64) as u64;
            (done, offset) = (done + kept, offset + 7 * usize::from(is_packed));
            if done == end {
                break;
            }
        }
        bytes = bytes.get(select_unpredictable(is_packed, length.div_ceil(8), 1)..)?;
    }
    Some(words)
}

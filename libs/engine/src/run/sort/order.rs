//! Puts rows in the order of their encoded keys.

use arrow::row::Rows;

/// An entry is this many bytes of a key above the row's number, so that sorting entries is sorting integers.
const WINDOW: usize = 12;

/// The numbers of the rows, in order. Rows that tie keep theirs.
///
/// All are sorted by their first bytes, then each run of ties by the next bytes, and so on. No key is the start of
/// another, so a run in which one has ended is a run of equal keys.
pub(super) fn order(keys: &Rows) -> Vec<u32> {
    let key = |entry: u128| keys.row(entry as u32 as usize).data();
    let mut entries = Vec::from_iter(0..keys.num_rows() as u128);
    let mut pending = vec![(0..entries.len(), 0)];
    while let Some((range, depth)) = pending.pop() {
        let (mut start, run) = (range.start, &mut entries[range]);
        for entry in run.iter_mut() {
            *entry = window(key(*entry), depth) | u128::from(*entry as u32);
        }
        run.sort_unstable();
        for ties in run.chunk_by(|a, b| a >> 32 == b >> 32) {
            if ties.len() > 1 && key(ties[0]).len() > depth + WINDOW {
                pending.push((start..start + ties.len(), depth + WINDOW));
            }
            start += ties.len();
        }
    }
    entries.iter().map(|&entry| entry as u32).collect()
}

#[inline]
fn window(key: &[u8], depth: usize) -> u128 {
    u128::from_be_bytes(crate::words::padded(key, depth)) >> 32 << 32
}

//! Reading whole words from bytes that may end sooner.

/// The `N` bytes from `start`, with zeros for those past the end.
#[inline]
pub(crate) fn padded<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    let rest = bytes.get(start..).unwrap_or_default();
    if let Some(chunk) = rest.first_chunk() {
        return *chunk;
    }
    let mut chunk = [0; N];
    chunk[..rest.len()].copy_from_slice(rest);
    chunk
}

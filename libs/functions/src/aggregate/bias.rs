//! The correction that HyperLogLog++ makes to the estimate of a sketch that is neither nearly empty nor full.

use std::sync::LazyLock;

use itertools::Itertools;

const NEIGHBOURS: usize = 6;

/// For each number of bits from 4, raw estimates and their biases.
static TABLES: LazyLock<Vec<Vec<(f64, f64)>>> = LazyLock::new(|| {
    let lines = include_str!("bias.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split(' ').filter_map(|number| number.parse().ok()).tuples().collect()).collect()
});

/// The mean bias of the nearest raw estimates; 0 for a size that was never measured.
pub(super) fn of(raw: f64, bits: u32) -> f64 {
    let Some(table) = TABLES.get(bits as usize - 4) else { return 0.0 };
    let place = table.partition_point(|&(known, _)| known < raw);
    let mut first = place.saturating_sub(NEIGHBOURS - 1);
    while table.get(first + NEIGHBOURS).is_some_and(|next| (next.0 - raw).abs() < (table[first].0 - raw).abs()) {
        first += 1;
    }
    let nearest = &table[first..table.len().min(first + NEIGHBOURS)];
    nearest.iter().map(|&(_, bias)| bias).sum::<f64>() / nearest.len() as f64
}

//! The names of time zones, as Spark printed and read them when asked about each zone.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::Zone;

/// For each region: the short and full names of its standard time, then those of its summer time.
static NAMES: LazyLock<HashMap<Zone, [&str; 4]>> = LazyLock::new(|| {
    let lines = include_str!("zone_names.txt").lines().filter_map(|line| line.split('|').collect_array());
    let regions = |[names @ .., regions]: [&'static str; 5]| {
        regions.split(' ').filter_map(move |region| Some((Zone::parse(region)?, names)))
    };
    lines.flat_map(regions).collect()
});

/// Each name, longest first, with the region that it is read as. Only full names have blanks.
static REGIONS: LazyLock<Vec<(&str, Zone)>> = LazyLock::new(|| {
    let pairs = include_str!("zone_regions.txt").lines().filter_map(|line| line.split_once('|'));
    let regions = pairs.filter_map(|(name, region)| Some((name, Zone::parse(region)?)));
    regions.sorted_by_key(|(name, _)| Reverse(name.len())).collect()
});

pub(super) fn name_of(zone: Zone, instant: i64, full: bool) -> Option<&'static str> {
    Some(NAMES.get(&zone)?[2 * usize::from(zone.has_summer_time(instant)) + usize::from(full)])
}

pub(super) fn regions(full: bool) -> impl Iterator<Item = (&'static str, Zone)> {
    REGIONS.iter().copied().filter(move |(name, _)| name.contains(' ') == full)
}

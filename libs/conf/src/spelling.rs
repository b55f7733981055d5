//! Which setting a misspelt key may stand for.

use crate::settings;

const FERROS_PREFIX: &str = "spark.ferro.";
/// Far more than any setting has. Comparing takes time in proportion to it.
const LONGEST_KEY: usize = 200;
/// A key that needs more edits is likelier to be another of Spark's settings.
const MOST_SLIPS: usize = 2;

pub(crate) fn is_ferros(key: &str) -> bool {
    key.get(..FERROS_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(FERROS_PREFIX))
}

/// Also finds one of Spark's own keys behind a needless `ferro.`.
pub(crate) fn nearest(key: &str) -> &'static str {
    let plain = key.replacen("ferro.", "", 1);
    let keys = settings::all().map(|entry| entry.key);
    keys.min_by_key(|known| slips(key, known).min(slips(&plain, known) + 1)).unwrap_or_default()
}

/// The setting that an unknown key is a slip of the fingers away from.
pub(crate) fn likely(key: &str) -> Option<&'static str> {
    Some(nearest(key)).filter(|known| slips(key, known) <= MOST_SLIPS)
}

fn slips(typed: &str, known: &str) -> usize {
    let typed = &typed[..typed.floor_char_boundary(LONGEST_KEY)];
    strsim::osa_distance(&typed.to_ascii_lowercase(), &known.to_ascii_lowercase())
}

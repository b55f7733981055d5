//! `ROLLUP`, `CUBE` and `GROUPING SETS`, spelled out.

use ferro_functions::{Result, SparkError};
use itertools::Itertools;

use super::Expr;

/// Each set costs a copy of every row.
const MOST_SETS: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct GroupingSets {
    /// In the order of the bits of `grouping_id()`. A key may be here more than once.
    pub keys: Vec<Expr>,
    /// Positions in `keys`.
    pub sets: Vec<Vec<usize>>,
}

impl GroupingSets {
    pub fn one(keys: Vec<Expr>) -> Self {
        Self { sets: vec![(0..keys.len()).collect()], keys }
    }

    /// Each run of the first groups.
    pub fn rollup(groups: Vec<Vec<Expr>>) -> Self {
        let Self { keys, sets } = Self::each(groups.into_iter().map(Self::one));
        Self { keys, sets: (0..=sets.len()).rev().map(|count| sets[..count].concat()).collect() }
    }

    /// Each choice of the groups.
    pub fn cube(groups: Vec<Vec<Expr>>) -> Result<Self> {
        Self::product(groups.into_iter().map(|group| Self::rollup(vec![group])))
    }

    /// The sets of all the parts.
    pub fn each(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            let sets = all.adopt(part);
            all.sets.extend(sets);
        }
        all
    }

    /// Every way to join one set of each part.
    pub fn product(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut all = Self::one(Vec::new());
        for part in parts {
            let sets = all.adopt(part);
            if all.sets.len() * sets.len() > MOST_SETS {
                return Err(SparkError::unsupported(format_args!("more than {MOST_SETS} grouping sets")));
            }
            all.sets = all.sets.iter().cartesian_product(&sets).map(|(a, b)| [&a[..], b].concat()).collect();
        }
        Ok(all)
    }

    /// These sets, with `keys` first among the keys.
    pub fn after(self, keys: Vec<Expr>) -> Self {
        Self::each([Self { keys, sets: Vec::new() }, self])
    }

    /// Takes the keys of `part`, and returns its sets as positions here.
    fn adopt(&mut self, part: Self) -> Vec<Vec<usize>> {
        let before = self.keys.len();
        self.keys.extend(part.keys);
        part.sets.into_iter().map(|set| set.into_iter().map(|key| before + key).collect()).collect()
    }
}

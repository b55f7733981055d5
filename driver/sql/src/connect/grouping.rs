//! `groupBy`, `rollup`, `cube` and `groupingSets`.

use ferro_functions::Result;
use itertools::Itertools;
use proto::aggregate::GroupType;
use spark_connect_proto as proto;

use super::Conversion;
use crate::tree::{Expr, GroupKeys, GroupingSets};

impl<'a> Conversion<'a> {
    pub(super) fn group_keys(&mut self, aggregate: &'a proto::Aggregate, keys: &[Expr]) -> Result<GroupKeys> {
        let keys = keys.iter().cloned().map(Expr::into_key);
        Ok(GroupKeys::Sets(match aggregate.group_type() {
            GroupType::Rollup => GroupingSets::rollup(keys.map(|key| vec![key]).collect()),
            GroupType::Cube => GroupingSets::cube(keys.map(|key| vec![key]).collect())?,
            GroupType::GroupingSets => {
                let sets = aggregate.grouping_sets.iter().map(|set| self.exprs(&set.grouping_set));
                sets.map_ok(GroupingSets::one).process_results(|sets| GroupingSets::each(sets))?.after(keys.collect())
            }
            _ => return Ok(GroupKeys::Listed(keys.collect())),
        }))
    }
}

//! Cached DataFrames. Their rows are a finished stage that outlives the query which ran it.

use std::sync::Arc;

use datafusion::common::internal_datafusion_err;
use datafusion::error::{DataFusionError, Result};
use ferro_engine::plan::Lease;
use ferro_engine::source::Cached;

use crate::fragment::Fragment;
use crate::optimize::optimize;
use crate::planner::Planner;

struct Kept {
    fragment: Fragment,
    _blocks: Option<Lease>,
}

/// If they have been computed.
pub(crate) fn rows(cached: &Cached) -> Option<f64> {
    Some(cached.stored.lock().as_ref()?.get()?.downcast_ref::<Kept>()?.fragment.rows)
}

impl Planner<'_> {
    pub async fn cached(&self, cached: &Cached) -> Result<Fragment> {
        let Some(cell) = cached.stored.lock().clone() else { return self.query(&optimize(cached.plan.clone())?).await };
        let Some(cluster) = self.cluster else { return self.store_partitions(cached).await };
        let store = || async {
            let fragment = self.store_partitions(cached).await?;
            let _blocks = fragment.stored.as_ref().map(|stored| cluster.claim_blocks(&stored.lease));
            Ok::<Lease, DataFusionError>(Arc::new(Kept { fragment, _blocks }))
        };
        let kept = cell.get_or_try_init(store).await?.downcast_ref::<Kept>();
        kept.map(|kept| kept.fragment.clone())
            .ok_or_else(|| internal_datafusion_err!("a cached table holds no fragment"))
    }

    /// Readers see the partitions that the plan itself has.
    async fn store_partitions(&self, cached: &Cached) -> Result<Fragment> {
        let fragment = self.query(&optimize(cached.plan.clone())?).await?;
        if fragment.stored.is_some() {
            return Ok(fragment);
        }
        let (names, clustered_by, tasks) =
            (fragment.schema.clone(), fragment.clustered_by.clone(), fragment.splits.len());
        let read = self.store(fragment).await?.read((0..tasks as u32).map(|task| task..task + 1), names);
        Ok(Fragment { clustered_by, ..read })
    }
}

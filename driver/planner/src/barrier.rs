//! Which stages run all their tasks at once.

use ferro_engine::plan::{Kind, Operator};
use ferro_functions::{ErrorKind, Result, SparkError};

use crate::fragment::Fragment;
use crate::planner::Planner;

impl Planner<'_> {
    /// Ends the stage after a barrier, since what follows, such as a limit, may run only some of its tasks.
    pub async fn past_any_barrier(&self, fragment: Fragment) -> datafusion::error::Result<Fragment> {
        if !has_barrier(&fragment.root) {
            return Ok(fragment);
        }
        let (names, tasks) = (fragment.schema.clone(), fragment.splits.len() as u32);
        Ok(self.store(fragment).await?.read((0..tasks).map(|task| task..task + 1), names))
    }
}

/// Refuses a stage in which the tasks that meet at a barrier are not exactly the stage's tasks.
pub(crate) fn is_barrier_stage(root: &Operator) -> Result<bool> {
    if !has_barrier(root) {
        return Ok(false);
    }
    let unsupported = |operator: &Operator| {
        let barriers = || operator.inputs.iter().filter(|input| has_barrier(input)).count();
        match operator.kind {
            Kind::Concat | Kind::Cartesian => barriers() > 0,
            _ => operator.inputs.len() > 1 && barriers() > 1,
        }
    };
    if root.walk().any(unsupported) {
        let message = "A barrier stage cannot change its number of partitions (union, coalesce, cartesian) or combine \
            two barriers (zip, join). Put a shuffle, such as repartition, after the barrier.";
        return Err(SparkError::new(ErrorKind::Spark, "UNSUPPORTED_BARRIER_CHAIN", message));
    }
    Ok(true)
}

fn has_barrier(root: &Operator) -> bool {
    root.walk().any(|operator| matches!(&operator.kind, Kind::Python(python) if python.barrier))
}

//! Settings that cannot work together.

use ferro_conf::Conf;
use ferro_scheduler::Scheduler;

use crate::allocation::DYNAMIC;
use crate::exclusion::ON;

fn check(settings: &[(&str, &str)]) -> Result<(), String> {
    Scheduler::<(), ()>::check(&Conf::from_pairs(settings.to_vec()).map_err(|error| error.to_string())?)
}

#[test]
fn settings_that_cannot_work_are_refused_only_when_their_feature_is_on() {
    let speculation = ("spark.speculation", "true");
    for (switch, setting) in [
        (ON, ("spark.task.maxFailures", "2")),
        (ON, ("spark.excludeOnFailure.timeout", "0")),
        (speculation, ("spark.speculation.quantile", "1.5")),
        (speculation, ("spark.speculation.multiplier", "nan")),
        (speculation, ("spark.speculation.efficiency.processRateMultiplier", "2")),
        (speculation, ("spark.speculation.efficiency.longRunTaskFactor", "-1")),
        (DYNAMIC, ("spark.dynamicAllocation.minExecutors", "4294967295")),
        (DYNAMIC, ("spark.dynamicAllocation.executorAllocationRatio", "0")),
    ] {
        assert_eq!((check(&[switch]), check(&[setting])), (Ok(()), Ok(())));
        assert!(check(&[switch, setting]).unwrap_err().contains(setting.0));
    }
}

#[test]
fn a_task_must_fit_an_executor() {
    let cpus = ("spark.task.cpus", "2");
    assert!(check(&[cpus]).unwrap_err().starts_with("spark.task.cpus (2) must not be more than spark.executor.cores"));
    assert_eq!(check(&[cpus, ("spark.executor.cores", "2")]), Ok(()));
}

#[test]
fn dynamic_allocation_needs_a_way_to_keep_shuffle_output() {
    let untracked = ("spark.dynamicAllocation.shuffleTracking.enabled", "false");
    assert_eq!(check(&[DYNAMIC, untracked]), Ok(()));
    assert!(check(&[DYNAMIC, untracked, ("spark.decommission.enabled", "false")]).unwrap_err().contains(untracked.0));
}

//! Which of an application's settings change nothing.

use crate::settings::{application, kubernetes, scheduling};
use crate::{Conf, fixed, settings, spelling};

/// Families of keys that are read, though they cannot be declared one by one.
const FAMILIES: [&str; 7] = [
    "spark.executorEnv.",
    // The command has a warning of its own, if it is not local.
    "spark.hadoop.fs.defaultFS",
    "spark.hadoop.fs.s3a.bucket.",
    "spark.hadoop.fs.s3a.server-side-encryption",
    "spark.hadoop.parquet.",
    "spark.metrics.conf.",
    // The operator gives it, as kubeflow's does. The UI works under any prefix.
    "spark.ui.proxyBase",
];
const FOR_KUBERNETES: &str = "spark.kubernetes.";

/// One sentence that names them all, without their values. A key outside `spark.` is the program's own.
pub fn ignored(conf: &Conf, on_kubernetes: bool) -> Option<String> {
    let keys = conf.iter().map(|(key, _)| key).filter(|key| key.starts_with("spark."));
    let remark = |key: &str| {
        // On Kubernetes, the operator names those that it does not follow.
        if shapes_pods(key, conf) {
            return (!on_kubernetes).then(|| format!("{key} (only for Kubernetes)"));
        }
        let is_read = settings::find(key).is_some()
            || fixed::contains(key)
            || FAMILIES.iter().any(|start| key.starts_with(start));
        (!is_read)
            .then(|| spelling::likely(key).map_or(key.to_owned(), |known| format!("{key} (did you mean {known}?)")))
    };
    let remarks = Vec::from_iter(keys.filter_map(remark));
    (!remarks.is_empty()).then(|| format!("Ferro ignores these settings: {}", remarks.join(", ")))
}

/// Elsewhere, the master gives the executors and their cores, and the driver takes the memory that it needs.
fn shapes_pods(key: &str, conf: &Conf) -> bool {
    let sizes = [application::DRIVER_CORES.key(), application::DRIVER_MEMORY.key(), application::EXECUTOR_CORES.key()];
    sizes.contains(&key)
        || key == application::DRIVER_PORT.key()
        || key == application::EXECUTOR_INSTANCES.key() && !conf.get(&scheduling::DYNAMIC_ALLOCATION)
        || key.starts_with(FOR_KUBERNETES) && key != scheduling::DECOMMISSION_GRACE.key()
        || kubernetes::ALL.iter().any(|entry| entry.key == key)
}

//! Master URLs.

use std::num::NonZeroU32;

use anyhow::{Context, Result, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::{application, scheduling, submit};
use ferro_server::Deployment;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub struct Master {
    pub deployment: Deployment,
    /// The most executors at a time, on this machine.
    pub capacity: u32,
}

impl Master {
    pub const KUBERNETES: Self = Self { deployment: Deployment::Kubernetes, capacity: 0 };

    /// Reads `spark.master`, and puts the resources that it names into `conf`.
    pub fn configure(conf: &mut Conf) -> Result<Self> {
        let url = conf.get(&application::MASTER);
        let is_client = conf.get(&submit::DEPLOY_MODE) == submit::DeployMode::Client;
        ensure!(is_client, "the deploy mode cluster needs a k8s:// master, not '{url}'");
        let (master, settings) = parse(&url, conf).with_context(|| {
            format!(
                "cannot use the master '{url}': give local, local[N], local[*], local-cluster[EXECUTORS,CORES,MiB] \
                 or k8s://URL"
            )
        })?;
        settings.into_iter().try_for_each(|(key, value)| conf.set(key, value))?;
        Ok(master)
    }
}

fn parse(url: &str, conf: &Conf) -> Option<(Master, Vec<(&'static str, String)>)> {
    let (name, list) = match url.split_once('[') {
        Some((name, rest)) => (name, rest.strip_suffix(']')?),
        None => (url, "1"),
    };
    let number = |text: &str| match text.trim() {
        "*" if name == "local" => NonZeroU32::try_from(std::thread::available_parallelism().ok()?).ok(),
        digits => digits.parse().ok(),
    };
    let numbers = list.split(',').map(number).collect::<Option<Vec<_>>>()?;
    let given_memory = conf.explicit(application::EXECUTOR_MEMORY.key()).map(str::to_owned);
    let (deployment, executors, cores, memory, failures) = match (name, numbers.as_slice()) {
        ("local", [cores, failures @ ..]) if failures.len() <= 1 => {
            (Deployment::Local, 1, cores, given_memory.unwrap_or_else(machine_memory), failures.first())
        }
        ("local-cluster", [executors, cores, memory]) => {
            (Deployment::LocalCluster, executors.get(), cores, given_memory.unwrap_or(format!("{memory}m")), None)
        }
        _ => return None,
    };
    let mut settings =
        vec![(application::EXECUTOR_CORES.key(), cores.to_string()), (application::EXECUTOR_MEMORY.key(), memory)];
    let is_elastic = deployment == Deployment::LocalCluster && conf.get(&scheduling::DYNAMIC_ALLOCATION);
    settings.extend((!is_elastic).then(|| (application::EXECUTOR_INSTANCES.key(), executors.to_string())));
    // As in Spark, a local task fails its job at once unless the master allows more attempts.
    let once = deployment == Deployment::Local && conf.explicit(scheduling::TASK_MAX_FAILURES.key()).is_none();
    settings.extend(
        failures
            .or(once.then_some(&NonZeroU32::MIN))
            .map(|failures| (scheduling::TASK_MAX_FAILURES.key(), failures.to_string())),
    );
    Some((Master { deployment, capacity: executors }, settings))
}

/// Or the container's, if that is less.
fn machine_memory() -> String {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    format!("{}m", system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) >> 20)
}

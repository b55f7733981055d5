//! How much CPU and memory a pod asks for.

use std::collections::BTreeMap;

use ferro_conf::settings::{application, kubernetes};
use ferro_conf::{Memory, Value};
use ferro_crds::ApplicationType;
use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::submission::{Role, Submission};

const MIB: u64 = 1 << 20;
const MIN_OVERHEAD_MIB: u64 = 384;

pub fn requirements(submission: &Submission, role: Role) -> ResourceRequirements {
    let (conf, pod) = (&submission.conf, role.spec(submission.spec));
    let (cores, cpu_request, cpu_limit, memory, overhead) = match role {
        Role::Driver => (
            &application::DRIVER_CORES,
            &kubernetes::DRIVER_REQUEST_CORES,
            &kubernetes::DRIVER_LIMIT_CORES,
            &application::DRIVER_MEMORY,
            &kubernetes::DRIVER_MEMORY_OVERHEAD,
        ),
        Role::Executor => (
            &application::EXECUTOR_CORES,
            &kubernetes::EXECUTOR_REQUEST_CORES,
            &kubernetes::EXECUTOR_LIMIT_CORES,
            &application::EXECUTOR_MEMORY,
            &kubernetes::EXECUTOR_MEMORY_OVERHEAD,
        ),
    };

    let memory = mebibytes(conf.get(memory));
    let overhead = conf.get(overhead).map_or_else(|| default_overhead(submission, memory), mebibytes);
    let memory_request = format!("{}Mi", memory.saturating_add(overhead));
    // What is not in Spark's syntax, such as 1.5Gi, is for Kubernetes to judge.
    let memory_limit = match &pod.memory_limit {
        Some(text) => Memory::parse(text).map_or_else(|_| text.clone(), |limit| format!("{}Mi", mebibytes(limit))),
        None => memory_request.clone(),
    };

    let requests =
        [("cpu", conf.get(cpu_request).unwrap_or_else(|| conf.get(cores).to_string())), ("memory", memory_request)];
    let mut limits = vec![("memory", memory_limit)];
    limits.extend(conf.get(cpu_limit).map(|limit| ("cpu", limit)));
    limits.extend(pod.gpu.as_ref().map(|gpu| (gpu.name.as_str(), gpu.quantity.to_string())));
    ResourceRequirements { requests: Some(quantities(requests)), limits: Some(quantities(limits)), claims: None }
}

fn default_overhead(submission: &Submission, memory_mib: u64) -> u64 {
    let by_type = if submission.spec.application_type == ApplicationType::Python { 0.4 } else { 0.1 };
    let factor = submission.conf.get(&kubernetes::MEMORY_OVERHEAD_FACTOR).unwrap_or(by_type);
    ((memory_mib as f64 * factor) as u64).max(MIN_OVERHEAD_MIB)
}

fn mebibytes(memory: Memory) -> u64 {
    memory.0.div_ceil(MIB)
}

fn quantities<'a>(amounts: impl IntoIterator<Item = (&'a str, String)>) -> BTreeMap<String, Quantity> {
    amounts.into_iter().map(|(name, amount)| (name.to_owned(), Quantity(amount))).collect()
}

//! How much CPU and memory a pod asks for.

use ferro_conf::settings::{application, kubernetes};
use ferro_conf::{Memory, Value};
use ferro_crds::ApplicationType;
use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::submission::{Role, Submission, whole_mebibytes};

const MIB: u64 = 1 << 20;
const MIN_OVERHEAD_MIB: u64 = 384;

/// The template's, with CPU and memory over them.
pub fn requirements(submission: &Submission, role: Role) -> ResourceRequirements {
    let (conf, pod) = (&submission.conf, role.spec(&submission.spec));
    let (cores, cpu_request, cpu_limit) = match role {
        Role::Driver => {
            (&application::DRIVER_CORES, &kubernetes::DRIVER_REQUEST_CORES, &kubernetes::DRIVER_LIMIT_CORES)
        }
        Role::Executor => {
            (&application::EXECUTOR_CORES, &kubernetes::EXECUTOR_REQUEST_CORES, &kubernetes::EXECUTOR_LIMIT_CORES)
        }
    };
    let mut resources = submission.template(role).main.resources.clone().unwrap_or_default();
    let (requests, limits) = (resources.requests.get_or_insert_default(), resources.limits.get_or_insert_default());
    // A server's template stands, as it does under kubeflow's operator, unless a field or a setting differs.
    let stands = |resource: &str, keys: &[&str]| {
        (submission.is_server() && role == Role::Driver)
            && (requests.contains_key(resource) || limits.contains_key(resource))
            && keys.iter().all(|key| conf.explicit(key).is_none())
    };
    let keep_cpu = stands("cpu", &[cores.key(), cpu_request.key()]);
    let keep_memory = stands("memory", &[application::DRIVER_MEMORY.key()]);

    if !keep_cpu {
        requests.insert("cpu".into(), Quantity(conf.get(cpu_request).unwrap_or_else(|| conf.get(cores).to_string())));
    }
    limits.extend(conf.get(cpu_limit).map(|limit| ("cpu".into(), Quantity(limit))));
    if !keep_memory {
        let request = format!("{}Mi", pod_mebibytes(submission, role));
        limits.insert("memory".into(), Quantity(pod.memory_limit.as_deref().map_or(request.clone(), memory_limit)));
        requests.insert("memory".into(), Quantity(request));
    }
    let gpu = pod.gpu.as_ref().filter(|gpu| !gpu.name.is_empty() && gpu.quantity > 0);
    limits.extend(gpu.map(|gpu| (gpu.name.clone(), Quantity(gpu.quantity.to_string()))));
    resources
}

fn pod_mebibytes(submission: &Submission, role: Role) -> u64 {
    let conf = &submission.conf;
    let (memory, overhead, factor) = match role {
        Role::Driver => {
            (&application::DRIVER_MEMORY, &kubernetes::DRIVER_MEMORY_OVERHEAD, &kubernetes::DRIVER_OVERHEAD_FACTOR)
        }
        Role::Executor => (
            &application::EXECUTOR_MEMORY,
            &kubernetes::EXECUTOR_MEMORY_OVERHEAD,
            &kubernetes::EXECUTOR_OVERHEAD_FACTOR,
        ),
    };
    let python = submission.spec.application_type == ApplicationType::Python;
    let memory = conf.get(memory).0.div_ceil(MIB);
    let factor = conf.get(factor).or(conf.get(&kubernetes::MEMORY_OVERHEAD_FACTOR));
    let by_factor = ((memory as f64 * factor.unwrap_or(if python { 0.4 } else { 0.1 })) as u64).max(MIN_OVERHEAD_MIB);
    let overhead = conf.get(overhead).map_or(by_factor, |overhead| overhead.0.div_ceil(MIB));

    let extras = [
        python.then(|| conf.get(&kubernetes::PYSPARK_MEMORY).0),
        conf.get(&kubernetes::OFF_HEAP).then(|| conf.get(&kubernetes::OFF_HEAP_SIZE).0),
    ];
    let extras = extras.into_iter().flatten().filter(|_| role == Role::Executor).map(|bytes| bytes.div_ceil(MIB));
    extras.chain([overhead]).fold(memory, u64::saturating_add)
}

/// A bare number is bytes here, as in Kubernetes. What is in neither syntax is for Kubernetes to refuse.
fn memory_limit(text: &str) -> String {
    let limit = Memory::parse(&whole_mebibytes(text)).ok().filter(|_| !text.ends_with(|c: char| c.is_ascii_digit()));
    limit.map_or_else(|| text.to_owned(), |limit| format!("{}Mi", limit.0.div_ceil(MIB)))
}

//! Checks a spec, with no API calls. Whatever passes can be built into pods.

mod allocation;
mod identity;
mod settings;
mod support;

use ferro_conf::Conf;
use ferro_crds::{RoleSpec, SparkApplicationSpec};
use kube::ResourceExt;

pub use allocation::Allocation;
pub use identity::{Identity, OPERATOR_LABEL, ROLE_LABEL, is_object_name};
pub use support::ignored_fields;

use crate::Application;

/// A label's value can be no longer, and the application's name is one.
const MAX_NAME_LENGTH: usize = 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Driver,
    Executor,
}

impl Role {
    pub const BOTH: [Self; 2] = [Self::Driver, Self::Executor];

    /// As in the spec, the `spark-role` label and the subcommand of `ferro`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Driver => "driver",
            Self::Executor => "executor",
        }
    }

    pub fn container(self) -> String {
        format!("spark-kubernetes-{}", self.name())
    }

    pub fn spec(self, spec: &SparkApplicationSpec) -> &RoleSpec {
        match self {
            Self::Driver => &spec.driver.pod,
            Self::Executor => &spec.executor.pod,
        }
    }
}

/// One attempt at running an application whose spec Ferro can honour in full.
pub struct Submission<'a> {
    pub application: &'a Application,
    pub spec: &'a SparkApplicationSpec,
    pub identity: &'a Identity,
    pub driver_pod: String,
    /// `sparkConf`, with the spec's typed fields over it.
    pub conf: Conf,
    pub allocation: Allocation,
}

impl<'a> Submission<'a> {
    /// The error is for the user, and names each field at fault.
    pub fn new(application: &'a Application, identity: &'a Identity) -> Result<Self, String> {
        let spec = application.spec()?;
        let name = application.name_any();
        let driver_pod = spec.driver.pod_name.clone().unwrap_or_else(|| format!("{name}-driver"));

        let mut problems = support::refusals(spec);
        if name.len() > MAX_NAME_LENGTH {
            problems.push(format!("metadata.name is longer than {MAX_NAME_LENGTH} characters."));
        }
        // The API server would refuse it too, but the name goes into a URL first.
        if !identity::is_object_name(&driver_pod) {
            problems.push(format!("spec.driver.podName '{driver_pod}' is not a valid name for a pod."));
        }
        problems.extend(Role::BOTH.into_iter().flat_map(|role| role_mistakes(spec, role)));
        if !problems.is_empty() {
            return Err(problems.join(" "));
        }
        let conf = settings::effective(spec, &name, identity)?;
        Ok(Self { application, spec, identity, driver_pod, allocation: Allocation::new(&conf)?, conf })
    }
}

fn role_mistakes(spec: &SparkApplicationSpec, role: Role) -> Vec<String> {
    let (pod, role) = (role.spec(spec), role.name());
    let mut mistakes = Vec::new();
    for mount in &pod.volume_mounts {
        if !spec.volumes.iter().any(|volume| volume.name == mount.name) {
            mistakes.push(format!("spec.{role}.volumeMounts names '{}', which is not in spec.volumes.", mount.name));
        }
    }
    let variables = pod.env.iter().map(|variable| &variable.name);
    for name in variables.chain(pod.env_vars.keys()).chain(pod.env_secret_key_refs.keys()) {
        if crate::objects::RESERVED_VARIABLES.contains(&name.as_str()) {
            mistakes.push(format!("spec.{role} sets the variable {name}, which is the operator's to set."));
        }
    }
    for label in pod.labels.keys().filter(|label| identity::is_reserved_label(label)) {
        mistakes.push(format!("spec.{role}.labels sets {label}, which is the operator's to set."));
    }
    mistakes
}

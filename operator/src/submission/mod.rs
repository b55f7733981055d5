//! Checks a spec, with no API calls. Whatever passes can be built into pods.

mod allocation;
pub mod defaults;
pub mod identity;
mod mistakes;
mod pod_settings;
mod settings;
mod support;
mod template;
mod volume_settings;

use std::collections::BTreeMap;

use ferro_conf::Conf;
use ferro_conf::settings::kubernetes::{DRIVER_POD_NAME, EXECUTOR_POD_PREFIX};
use ferro_crds::{RoleSpec, SparkApplicationSpec};
use kube::ResourceExt;

pub use allocation::Allocation;
pub use identity::Identity;
pub use settings::whole_mebibytes;
pub use template::Template;

use crate::{Application, Config, Flavor};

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

    fn spec_mut(self, spec: &mut SparkApplicationSpec) -> &mut RoleSpec {
        match self {
            Self::Driver => &mut spec.driver.pod,
            Self::Executor => &mut spec.executor.pod,
        }
    }
}

/// One attempt at running an application whose spec Ferro can honour in full.
pub struct Submission<'a> {
    pub config: &'a Config,
    pub application: &'a Application,
    /// With the settings that describe pods turned into fields.
    pub spec: SparkApplicationSpec,
    /// `sparkConf`, with the spec's typed fields over it.
    pub conf: Conf,
    pub identity: Identity,
    pub allocation: Allocation,
    pub driver_pod: String,
    /// Sentences that name what is accepted, but does nothing.
    pub warnings: Vec<String>,
    executor_prefix: String,
    templates: [Template; 2],
}

impl<'a> Submission<'a> {
    /// `defaults` are the settings below `sparkConf`. The error is for the user, and names each field at fault.
    pub fn new(
        config: &'a Config,
        application: &'a Application,
        identity: Identity,
        defaults: Option<&BTreeMap<String, String>>,
    ) -> Result<Self, String> {
        let mut spec = application.spec.clone()?;
        spec.spark_conf = defaults.cloned().unwrap_or_default().into_iter().chain(spec.spark_conf).collect();
        let mut warnings = Vec::new();
        let mut templates = [
            Template::read(&spec, Role::Driver, &mut warnings)?,
            Template::read(&spec, Role::Executor, &mut warnings)?,
        ];
        let volume_keys = volume_settings::turn_into_volumes(&spec.spark_conf, &mut templates)?;
        let mut other_keys = pod_settings::turn_into_fields(&mut spec, &application.namespace().unwrap_or_default())?;
        other_keys.retain(|key| !volume_keys.contains(key));
        warnings.extend(support::judge(config, &spec, &other_keys)?);
        let conf = settings::effective(application, &spec, &templates[Role::Executor as usize], &identity)?;

        let name = application.name_any();
        let (driver_pod, executor_prefix) = match application.flavor() {
            Flavor::Batch => (format!("{name}-driver"), identity.prefix()),
            Flavor::Server => (format!("{name}-server"), name),
        };
        let submission = Self {
            allocation: Allocation::new(&conf)?,
            driver_pod: conf.get(&DRIVER_POD_NAME).unwrap_or(driver_pod),
            executor_prefix: conf.get(&EXECUTOR_POD_PREFIX).unwrap_or(executor_prefix),
            config,
            application,
            spec,
            conf,
            identity,
            warnings,
            templates,
        };
        let mistakes = mistakes::find(&submission);
        if mistakes.is_empty() { Ok(submission) } else { Err(mistakes.join(" ")) }
    }

    pub fn template(&self, role: Role) -> &Template {
        &self.templates[role as usize]
    }

    pub fn is_server(&self) -> bool {
        self.application.flavor() == Flavor::Server
    }

    pub fn executor_pod(&self, id: u32) -> String {
        format!("{}-exec-{id}", self.executor_prefix)
    }

    /// The inverse of [`Self::executor_pod`].
    pub fn executor_id(&self, pod: &str) -> Option<u32> {
        pod.rsplit('-').next()?.parse().ok().filter(|&id| self.executor_pod(id) == pod)
    }
}

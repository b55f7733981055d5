//! A pod's volumes, and where they are mounted.

use std::collections::BTreeSet;
use std::path::Path;

use ferro_conf::settings::application::LOCAL_DIR;
use ferro_conf::settings::kubernetes::CONNECT_TLS_SECRET;
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, EmptyDirVolumeSource, SecretVolumeSource, Volume, VolumeMount,
};

use super::server;
use crate::names::is_dns_label;
use crate::submission::{Role, Submission};

pub const SPARK_CONF_FOLDER: &str = "/etc/spark/conf";
pub const HADOOP_CONF_FOLDER: &str = "/etc/hadoop/conf";
const SCRATCH_PREFIX: &str = "spark-local-dir-";
const DEFAULT_SCRATCH: &str = "/var/data/spark";

pub struct Storage {
    pub volumes: Vec<Volume>,
    /// The main container's.
    pub mounts: Vec<VolumeMount>,
    /// The folders for scratch files. There is at least one.
    pub scratch: Vec<String>,
}

/// The volumes that a container mounts, but that the pod would not have.
pub fn undeclared_volumes<'a>(submission: &'a Submission, role: Role) -> BTreeSet<&'a str> {
    let storage = Storage::new(submission, role);
    mounted(submission, role).into_iter().filter(|name| !storage.has(name)).collect()
}

/// By any of the pod's containers.
fn mounted<'a>(submission: &'a Submission, role: Role) -> BTreeSet<&'a str> {
    let (own, template) = (role.spec(&submission.spec), submission.template(role));
    let containers = [&template.main].into_iter().chain(&template.pod.containers).chain(&own.sidecars);
    let containers = containers.chain(template.pod.init_containers.iter().flatten()).chain(&own.init_containers);
    let mut names = BTreeSet::from_iter(own.volume_mounts.iter().map(|mount| mount.name.as_str()));
    for container in containers {
        names.extend(container.volume_mounts.iter().flatten().map(|mount| mount.name.as_str()));
        names.extend(container.volume_devices.iter().flatten().map(|device| device.name.as_str()));
    }
    names
}

impl Storage {
    pub fn new(submission: &Submission, role: Role) -> Self {
        let (spec, template) = (&submission.spec, submission.template(role));
        let own = role.spec(spec);
        let mounts = Vec::from_iter(template.main.volume_mounts.iter().flatten().chain(&own.volume_mounts).cloned());
        let scratch_mounts = mounts.iter().filter(|mount| mount.name.starts_with(SCRATCH_PREFIX));
        let scratch = scratch_mounts.map(|mount| mount.mount_path.clone()).collect();
        let mut storage = Self { volumes: template.pod.volumes.clone().unwrap_or_default(), mounts, scratch };

        let mounted = mounted(submission, role);
        for volume in spec.volumes.iter().filter(|volume| mounted.contains(volume.name.as_str())) {
            storage.volumes.retain(|other| other.name != volume.name);
            storage.volumes.push(volume.clone());
        }
        let conf_maps = [(&spec.spark_config_map, SPARK_CONF_FOLDER), (&spec.hadoop_config_map, HADOOP_CONF_FOLDER)];
        let conf_maps = conf_maps.into_iter().filter_map(|(name, path)| Some((name.as_ref()?, path)));
        for (name, path) in own.config_maps.iter().map(|map| (&map.name, map.path.as_str())).chain(conf_maps) {
            let source = ConfigMapVolumeSource { name: name.clone(), ..Default::default() };
            storage.add(path, Volume { name: format!("{name}-vol"), config_map: Some(source), ..Volume::default() });
        }
        let serves = submission.is_server() && role == Role::Driver;
        let tls = serves.then(|| (server::secret(submission, &CONNECT_TLS_SECRET), server::TLS_FOLDER));
        for (name, path) in own.secrets.iter().map(|secret| (secret.name.clone(), secret.path.as_str())).chain(tls) {
            let source = SecretVolumeSource { secret_name: Some(name.clone()), ..Default::default() };
            storage.add(path, Volume { name: format!("{name}-volume"), secret: Some(source), ..Volume::default() });
        }
        if storage.scratch.is_empty() {
            let folders = submission.conf.get(&LOCAL_DIR).unwrap_or_else(|| DEFAULT_SCRATCH.to_owned());
            folders.split(',').for_each(|folder| storage.add_scratch(folder.trim()));
        }
        storage
    }

    fn has(&self, name: &str) -> bool {
        self.volumes.iter().any(|volume| volume.name == name)
    }

    fn add_scratch(&mut self, folder: &str) {
        if !self.mounts.iter().any(|mount| Path::new(folder).starts_with(&mount.mount_path)) {
            self.add(folder, Volume { empty_dir: Some(EmptyDirVolumeSource::default()), ..Volume::default() });
        }
        self.scratch.push(folder.to_owned());
    }

    /// A volume whose name is taken, or not valid for one, is numbered instead.
    fn add(&mut self, path: &str, volume: Volume) {
        let usable = is_dns_label(&volume.name) && !self.has(&volume.name);
        let name = if usable { volume.name.clone() } else { format!("ferro-volume-{}", self.volumes.len()) };
        let read_only = volume.empty_dir.is_none().then_some(true);
        self.mounts.push(VolumeMount { name: name.clone(), mount_path: path.into(), read_only, ..Default::default() });
        self.volumes.push(Volume { name, ..volume });
    }
}

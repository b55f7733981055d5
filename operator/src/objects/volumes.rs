//! A pod's volumes, and where they are mounted.

use ferro_conf::settings::application::LOCAL_DIR;
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, EmptyDirVolumeSource, SecretVolumeSource, Volume, VolumeMount,
};

use crate::submission::{Role, Submission};

const SCRATCH_PREFIX: &str = "spark-local-dir-";
const DEFAULT_SCRATCH: &str = "/var/data/spark";

pub struct Storage {
    pub volumes: Vec<Volume>,
    pub mounts: Vec<VolumeMount>,
    /// The folders for scratch files. There is at least one.
    pub scratch: Vec<String>,
}

impl Storage {
    pub fn new(submission: &Submission, role: Role) -> Self {
        let pod = role.spec(submission.spec);
        let mounts = pod.volume_mounts.clone();
        let is_mounted = |volume: &&Volume| mounts.iter().any(|mount| mount.name == volume.name);
        let volumes = submission.spec.volumes.iter().filter(is_mounted).cloned().collect();
        let scratch_mounts = mounts.iter().filter(|mount| mount.name.starts_with(SCRATCH_PREFIX));
        let scratch = scratch_mounts.map(|mount| mount.mount_path.clone()).collect();
        let mut storage = Self { volumes, mounts, scratch };

        for config_map in &pod.config_maps {
            let source = ConfigMapVolumeSource { name: config_map.name.clone(), ..Default::default() };
            storage.add(&config_map.path, Volume { config_map: Some(source), ..Volume::default() });
        }
        for secret in &pod.secrets {
            let source = SecretVolumeSource { secret_name: Some(secret.name.clone()), ..Default::default() };
            storage.add(&secret.path, Volume { secret: Some(source), ..Volume::default() });
        }
        if storage.scratch.is_empty() {
            let folders = submission.conf.get(&LOCAL_DIR).unwrap_or_else(|| DEFAULT_SCRATCH.to_owned());
            folders.split(',').for_each(|folder| storage.add_scratch(folder.trim()));
        }
        storage
    }

    fn add_scratch(&mut self, folder: &str) {
        if !self.mounts.iter().any(|mount| std::path::Path::new(folder).starts_with(&mount.mount_path)) {
            self.add(folder, Volume { empty_dir: Some(EmptyDirVolumeSource::default()), ..Volume::default() });
        }
        self.scratch.push(folder.to_owned());
    }

    /// Numbers the volume, since the name of a ConfigMap or Secret need not be a valid name for one.
    fn add(&mut self, path: &str, source: Volume) {
        let name = format!("ferro-volume-{}", self.volumes.len());
        let read_only = source.empty_dir.is_none().then_some(true);
        self.mounts.push(VolumeMount { name: name.clone(), mount_path: path.into(), read_only, ..Default::default() });
        self.volumes.push(Volume { name, ..source });
    }
}

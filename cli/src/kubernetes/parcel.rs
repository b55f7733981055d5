//! What travels with an application, in a Secret that it owns: local files, secret settings and a token.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ferro_crds::SparkApplication;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{KeyToPath, Secret, SecretVolumeSource, Volume, VolumeMount};
use kube::Resource;
use kube::api::ObjectMeta;

/// Where the driver's pod has the files.
pub const FOLDER: &str = "/opt/ferro/submitted";
const VOLUME: &str = "ferro-submitted";
/// All that Kubernetes lets a Secret hold.
const MOST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Parcel {
    entries: BTreeMap<String, ByteString>,
    /// The entries that are files. A key allows few characters, and a path nearly all.
    files: Vec<KeyToPath>,
}

impl Parcel {
    pub fn name(application: &str) -> String {
        format!("{application}-submitted")
    }

    pub fn add_entry(&mut self, key: &str, contents: Vec<u8>) -> Result<()> {
        self.entries.insert(key.to_owned(), ByteString(contents));
        ensure!(
            self.entries.values().map(|entry| entry.0.len()).sum::<usize>() <= MOST_BYTES,
            "the files that go with an application may have 1 MiB together. Put larger ones in the image or on a \
             volume (local://), serve them over http(s)://, or use --deploy-mode client"
        );
        Ok(())
    }

    /// Puts a file at `path` within [`FOLDER`], and returns its whole path in the pod.
    pub fn add_file(&mut self, path: String, contents: Vec<u8>) -> Result<String> {
        let (key, whole) = (format!("file-{}", self.files.len()), format!("{FOLDER}/{path}"));
        self.add_entry(&key, contents)?;
        self.files.push(KeyToPath { key, path, mode: None });
        Ok(whole)
    }

    /// The same for a file of this machine, which keeps its name.
    pub fn ship(&mut self, file: &Path) -> Result<String> {
        let mut ship = || {
            let name = file.file_name().and_then(|name| name.to_str()).context("it has no name in UTF-8")?;
            self.add_file(format!("{}/{name}", self.files.len()), read(file)?)
        };
        ship().with_context(|| format!("cannot ship {}", file.display()))
    }

    pub fn volume(&self, application: &str) -> Option<(Volume, VolumeMount)> {
        let (secret_name, items) = (Some(Self::name(application)), Some(self.files.clone()));
        let secret = Some(SecretVolumeSource { secret_name, items, ..SecretVolumeSource::default() });
        let mount = VolumeMount { name: VOLUME.into(), mount_path: FOLDER.into(), ..VolumeMount::default() };
        (!self.files.is_empty()).then(|| (Volume { name: VOLUME.into(), secret, ..Volume::default() }, mount))
    }

    pub fn into_secret(self, owner: &SparkApplication) -> Option<Secret> {
        let metadata = ObjectMeta {
            name: owner.metadata.name.as_deref().map(Self::name),
            owner_references: Some(Vec::from_iter(owner.owner_ref(&()))),
            ..ObjectMeta::default()
        };
        let data = Some(self.entries).filter(|entries| !entries.is_empty());
        data.is_some().then(|| Secret { metadata, data, immutable: Some(true), ..Secret::default() })
    }
}

/// Stops just past the limit, so that a huge file is refused at once.
pub fn read(file: &Path) -> Result<Vec<u8>> {
    let mut contents = Vec::new();
    std::fs::File::open(file)?.take(MOST_BYTES as u64 + 1).read_to_end(&mut contents)?;
    Ok(contents)
}

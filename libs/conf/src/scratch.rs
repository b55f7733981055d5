//! Temporary folders.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Conf;
use crate::settings::application::LOCAL_DIR;

/// Where large temporary files go. It may not exist yet.
pub fn parent(conf: &Conf) -> PathBuf {
    let configured = std::env::var("SPARK_LOCAL_DIRS").ok().or_else(|| conf.get(&LOCAL_DIR));
    let first =
        configured.as_deref().and_then(|folders| folders.split(',').map(str::trim).find(|folder| !folder.is_empty()));
    first.map_or_else(std::env::temp_dir, PathBuf::from)
}

/// A folder that only this user can enter. The library's default lets every user read it.
pub fn private_folder(prefix: &str, parent: impl AsRef<Path>) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

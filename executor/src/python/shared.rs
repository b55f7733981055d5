//! The files that the driver shares with Python workers: broadcasts, and what users add.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::{fs, io};

use tempfile::NamedTempFile;

/// The driver has checked that names stay inside this folder.
pub(crate) struct SharedFiles(pub PathBuf);

impl SharedFiles {
    /// A running task sees the old file or the new one, never a part.
    pub fn put(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let path = self.0.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = NamedTempFile::new_in(&self.0)?;
        file.write_all(contents)?;
        // Users add scripts for `pipe` this way.
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        file.persist(path)?;
        Ok(())
    }

    /// Removes a file or a folder.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        let path = self.0.join(name);
        match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }
}

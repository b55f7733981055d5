//! An event log in an object store. It is written to a local folder, and each file is uploaded once it is complete.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use ferro_conf::Conf;
use ferro_conf::scratch::private_folder;
use tempfile::TempDir;

/// The object store. Calls block.
pub trait Remote: Send + Sync {
    fn exists(&self, conf: &Conf, url: &str) -> io::Result<bool>;

    fn upload(&self, conf: &Conf, file: &Path, url: &str) -> io::Result<()>;

    /// A file, or a folder with all that it holds.
    fn delete(&self, conf: &Conf, url: &str) -> io::Result<()>;
}

/// Its paths are those in the local folder.
pub(super) struct Mirror {
    remote: Arc<dyn Remote>,
    conf: Conf,
    url: String,
    pub folder: TempDir,
}

impl Mirror {
    pub fn new(remote: Arc<dyn Remote>, conf: &Conf, url: &str) -> io::Result<Self> {
        let (url, folder) =
            (url.trim_end_matches('/').to_owned(), private_folder("ferro-events-", std::env::temp_dir())?);
        Ok(Self { remote, conf: conf.clone(), url, folder })
    }

    pub fn url_of(&self, path: &Path) -> String {
        format!("{}/{}", self.url, path.strip_prefix(&self.folder).unwrap_or(path).display())
    }

    pub fn exists(&self, path: &Path) -> io::Result<bool> {
        self.remote.exists(&self.conf, &self.url_of(path))
    }

    pub fn copy(&self, file: &Path) -> io::Result<()> {
        self.remote.upload(&self.conf, file, &self.url_of(file))
    }

    pub fn hand_over(&self, file: &Path) -> io::Result<()> {
        self.copy(file).and_then(|()| fs::remove_file(file))
    }

    pub fn delete(&self, path: &Path) -> io::Result<()> {
        self.remote.delete(&self.conf, &self.url_of(path))
    }
}

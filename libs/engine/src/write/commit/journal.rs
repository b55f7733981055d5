//! Changes to a file system that can be taken back.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(super) struct Journal(Vec<Step>);

enum Step {
    Moved { from: PathBuf, to: PathBuf },
    MadeFolder(PathBuf),
    MadeFile(PathBuf),
}

impl Journal {
    pub fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to).map(|()| self.0.push(Step::Moved { from: from.into(), to: to.into() }))
    }

    pub fn make_folders(&mut self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        self.0.extend(missing.into_iter().rev().map(|folder| Step::MadeFolder(folder.into())));
        fs::create_dir_all(folder)
    }

    /// An empty file, unless there is one.
    pub fn make_file(&mut self, path: &Path) -> io::Result<()> {
        match File::create_new(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_file() => Ok(()),
            created => created.map(|_| self.0.push(Step::MadeFile(path.into()))),
        }
    }

    /// Takes back all that it can, and gives the first failure.
    pub fn undo(self) -> io::Result<()> {
        let undo = |step| match step {
            Step::Moved { from, to } => fs::rename(to, from),
            Step::MadeFile(path) => fs::remove_file(path),
            Step::MadeFolder(folder) => {
                // It stays if another write has put something there.
                let _ = fs::remove_dir(folder);
                Ok(())
            }
        };
        let outcomes: Vec<_> = self.0.into_iter().rev().map(undo).collect();
        outcomes.into_iter().collect()
    }
}

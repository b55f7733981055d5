//! The commit on a file system: files are renamed out of a hidden folder, and what they replace is renamed into it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use ferro_functions::{Result, SparkError};

use super::journal::Journal;
use super::{Change, SUCCESS_MARKER};
use crate::storage::{Location, failed};

pub(super) struct Staging {
    location: Location,
    root: PathBuf,
    pub folder: PathBuf,
    /// The folders that had to be made for it.
    made: Journal,
}

impl Staging {
    pub fn create(location: Location, root: PathBuf, id: &str) -> Result<Self> {
        let home = root.parent().filter(|_| root.is_file()).unwrap_or(&root);
        let (folder, mut made) = (home.join(format!(".spark-staging-{id}")), Journal::default());
        match made.make_folders(&folder) {
            Ok(()) => Ok(Self { location, root, folder, made }),
            Err(error) => made.undo().and(Err(error)).map_err(|error| failed("write to", &location, error)),
        }
    }

    /// Makes the change, if there is one, and cleans up.
    pub fn end(self, change: Option<Change>) -> Result<()> {
        let turn = self.wait_for_turn();
        let mut journal = Journal::default();
        let published = change.as_ref().map_or(Ok(()), |change| self.publish(change, &mut journal));
        if let Err(error) = &published
            && let Err(stuck) = journal.undo()
        {
            let folder = self.folder.display();
            let message = format!("{} Nor can that be undone ({stuck}), so {folder} is kept.", error.message);
            return Err(SparkError { message, ..error.clone() });
        }
        // Under another name, a task that has outlived the job cannot add to it.
        let doomed = self.folder.with_extension("removed");
        match fs::rename(&self.folder, &doomed).and_then(|()| fs::remove_dir_all(&doomed)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                tracing::warn!("cannot remove {}: {error}", self.folder.display());
            }
            _ => {}
        }
        if change.is_none() || published.is_err() {
            // Only folders are taken back, which cannot fail.
            let _ = self.made.undo();
        }
        drop(turn);
        published
    }

    /// Commits to one folder go one at a time, where the file system has locks.
    fn wait_for_turn(&self) -> Option<File> {
        File::open(&self.root).ok().filter(|folder| folder.lock().is_ok())
    }

    fn publish(&self, change: &Change, journal: &mut Journal) -> Result<()> {
        let targets: Vec<_> = change.files.iter().map(|file| self.root.join(&file.path)).collect();
        let kept: HashSet<_> = targets.iter().flat_map(|target| target.ancestors()).chain([&*self.root]).collect();
        let (marker, mut old) = (self.root.join(SUCCESS_MARKER), Vec::new());
        let is_file = self.root.is_file();
        for folder in change.replaced.iter().filter(|_| !is_file).map(|folder| self.root.join(folder)) {
            self.find_old(&folder, &kept, &mut old).map_err(self.blame("list", &folder))?;
        }
        if is_file {
            self.retire(&self.root, "file", journal)?;
        } else if change.marks_success && !old.is_empty() {
            self.retire(&marker, "marker", journal)?;
        }

        journal.make_folders(&self.root).map_err(self.blame("create", &self.root))?;
        for (file, target) in change.files.iter().zip(&targets) {
            place(&self.folder.join(&file.handle), file.size, target, journal).map_err(self.blame("create", target))?;
        }
        change.require_caller()?;
        for (number, path) in old.iter().enumerate() {
            self.retire(path, &number.to_string(), journal)?;
        }
        if change.marks_success {
            journal.make_file(&marker).map_err(self.blame("create", &marker))?;
        }
        Ok(())
    }

    /// A folder that gets no new file goes as a whole. Of a link, only the link goes.
    fn find_old(&self, path: &Path, kept: &HashSet<&Path>, old: &mut Vec<PathBuf>) -> io::Result<()> {
        if kept.contains(path) && path.is_dir() {
            return fs::read_dir(path)?.try_for_each(|entry| self.find_old(&entry?.path(), kept, old));
        }
        if path != self.folder && path.symlink_metadata().is_ok() {
            old.push(path.into());
        }
        Ok(())
    }

    fn retire(&self, path: &Path, name: &str, journal: &mut Journal) -> Result<()> {
        let moved = journal.rename(path, &self.folder.join(format!("old-{name}")));
        moved
            .or_else(|error| path.symlink_metadata().map_or(Ok(()), |_| Err(error)))
            .map_err(self.blame("remove", path))
    }

    fn blame(&self, verb: &str, path: &Path) -> impl Fn(io::Error) -> SparkError {
        let relative = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        move |error| failed(verb, &self.location.join(&relative), error)
    }
}

fn place(staged: &Path, size: u64, target: &Path, journal: &mut Journal) -> io::Result<()> {
    if !fs::metadata(staged).is_ok_and(|found| found.len() == size) {
        return Err(io::Error::other(format!("the driver does not see {} as its task wrote it", staged.display())));
    }
    target.parent().map_or(Ok(()), |folder| journal.make_folders(folder))?;
    journal.rename(staged, target)
}

//! Shares files out between tasks.

use ferro_functions::Result;

use super::Reading;
use crate::plan::FileRange;

/// Opening a file takes as long as reading about this many bytes, on this machine and on an object store.
const LOCAL_OPENING_BYTES: u64 = 32 << 10;
const REMOTE_OPENING_BYTES: u64 = 512 << 10;
/// A file is not cut to fill the last of a task's share, unless it is over this part of a share.
const SMALL_PART: u64 = 8;

/// Whole files, each weighed by its size and by the cost of opening it.
pub struct Load<'a> {
    files: &'a [FileRange],
    opening: u64,
}

impl<'a> Load<'a> {
    /// `task_bytes` is the most that a task may be given.
    pub fn new(files: &'a [FileRange], task_bytes: u64) -> Self {
        let is_local = files.iter().all(|file| file.path.local_path().is_some());
        let opening = if is_local { LOCAL_OPENING_BYTES } else { REMOTE_OPENING_BYTES };
        Self { files, opening: opening.min(task_bytes / 256) }
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.size + self.opening).sum()
    }

    /// Lays the files end to end and cuts them into about so many equal parts. There is at least one.
    pub fn cut(&self, parts: u64, reading: &Reading) -> Result<Vec<Vec<FileRange>>> {
        let (can_split, share) = (reading.can_split()?, self.bytes().div_ceil(parts.max(1)).max(1));
        let (mut done, mut part, mut room) = (Vec::new(), Vec::new(), share);
        for file in self.files {
            let (stays_whole, mut start) = (file.size <= share / SMALL_PART || !can_split(file), 0);
            while start < file.size {
                // A file that cannot be cut goes where most of it fits.
                if room == 0 || stays_whole && file.size / 2 > room && !part.is_empty() {
                    done.push(std::mem::take(&mut part));
                    room = share;
                }
                let end = if stays_whole { file.size } else { file.size.min(start + room) };
                part.push(FileRange { bytes: start..end, ..file.clone() });
                (room, start) = (room.saturating_sub(end - start), end);
            }
            room = room.saturating_sub(self.opening);
        }
        done.push(part);
        Ok(done)
    }
}

//! One file of the event log.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub(super) const BUFFER: usize = 64 << 10;

pub(super) enum Output {
    Plain(BufWriter<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Output {
    pub fn create(path: &Path, compressed: bool) -> io::Result<Self> {
        let file = File::options().write(true).create_new(true).mode(0o660).open(path)?;
        share_with_group(path, 0o660);
        Ok(if compressed {
            Self::Zstd(zstd::Encoder::new(file, 1)?)
        } else {
            Self::Plain(BufWriter::with_capacity(BUFFER, file))
        })
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(writer) => writer,
            Self::Zstd(writer) => writer,
        }
    }

    pub fn file(&self) -> &File {
        match self {
            Self::Plain(writer) => writer.get_ref(),
            Self::Zstd(writer) => writer.get_ref(),
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(writer) => writer.flush(),
            Self::Zstd(writer) => writer.do_finish(),
        }
    }
}

/// The History Server reads and cleans up as a member of the group. Mounted buckets have no modes, and refuse this.
pub(super) fn share_with_group(path: &Path, mode: u32) {
    const SET_GROUP_ID: u32 = 0o2000;
    let inherited = fs::metadata(path).map_or(0, |metadata| metadata.permissions().mode() & SET_GROUP_ID);
    let _ = fs::set_permissions(path, Permissions::from_mode(mode | inherited));
}

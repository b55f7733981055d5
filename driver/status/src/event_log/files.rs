//! The event log's files, named as Spark names them.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ferro_conf::Conf;
use ferro_conf::settings::application::APP_ID;
use ferro_conf::settings::status::{
    EVENT_LOG_CODEC, EVENT_LOG_COMPRESS, EVENT_LOG_DIR, EVENT_LOG_FILE_SIZE, EVENT_LOG_OVERWRITE, EVENT_LOG_ROLLING,
};
use url::Url;

use crate::StatusError;

const SMALLEST_FILE_SIZE: u64 = 2 << 20;
const BUFFER: usize = 64 << 10;

pub(super) struct LogFiles {
    output: Output,
    /// The one file, or the rolling log's empty marker, under the name that it gets when the log is complete.
    complete: PathBuf,
    rolling: Option<Rolling>,
}

struct Rolling {
    folder: PathBuf,
    /// What follows `events_<index>_` in a file's name.
    suffix: String,
    compressed: bool,
    index: u32,
    size: u64,
    /// Bytes given to the output since the file's size was last looked at.
    unmeasured: usize,
}

impl Rolling {
    fn next_file(&mut self) -> io::Result<Output> {
        self.index += 1;
        Output::create(&self.folder.join(format!("events_{}_{}", self.index, self.suffix)), self.compressed)
    }
}

impl LogFiles {
    pub fn create(conf: &Conf) -> Result<Self, StatusError> {
        let (folder, compressed, id) = (folder(conf)?, is_compressed(conf)?, file_name(conf));
        let suffix = if compressed { format!("{id}.zstd") } else { id.clone() };
        let size = conf.get(&EVENT_LOG_FILE_SIZE).0;
        let rolls = conf.get(&EVENT_LOG_ROLLING);
        if rolls && size < SMALLEST_FILE_SIZE {
            let key = EVENT_LOG_FILE_SIZE.key();
            return Err(StatusError::setting(key, conf.effective(key).unwrap_or_default(), "at least 2m"));
        }
        let path = folder.join(if rolls { format!("eventlog_v2_{id}") } else { suffix.clone() });
        let failed = |cause| StatusError::EventLog { path: folder.clone(), cause };
        for old in [path.clone(), in_progress(&path)].into_iter().filter(|old| old.exists()) {
            if !conf.get(&EVENT_LOG_OVERWRITE) {
                return Err(StatusError::EventLogExists(old));
            }
            if rolls { fs::remove_dir_all(old) } else { fs::remove_file(old) }.map_err(failed)?;
        }
        let created = if rolls {
            Self::create_folder(Rolling { folder: path, suffix, compressed, index: 0, size, unmeasured: 0 }, &id)
        } else {
            Output::create(&in_progress(&path), compressed).map(|output| Self { output, complete: path, rolling: None })
        };
        created.map_err(failed)
    }

    fn create_folder(mut rolling: Rolling, id: &str) -> io::Result<Self> {
        fs::create_dir(&rolling.folder)?;
        share_with_group(&rolling.folder, 0o770);
        let complete = rolling.folder.join(format!("appstatus_{id}"));
        Output::create(&in_progress(&complete), false)?;
        Ok(Self { output: rolling.next_file()?, complete, rolling: Some(rolling) })
    }

    /// Takes whole lines, so that none is split between two files.
    pub fn write(&mut self, line: &[u8]) -> io::Result<()> {
        if let Some(rolling) = &mut self.rolling {
            rolling.unmeasured += line.len();
            if rolling.unmeasured >= BUFFER {
                rolling.unmeasured = 0;
                if self.output.file().metadata()?.len() >= rolling.size {
                    self.output.finish()?;
                    self.output = rolling.next_file()?;
                }
            }
        }
        self.output.writer().write_all(line)
    }

    /// Lets the History Server see what a running application has done so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.output.writer().flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.output.finish()?;
        fs::rename(in_progress(&self.complete), &self.complete)
    }

    pub fn discard(self) -> Result<(), StatusError> {
        let Self { output, complete, rolling } = self;
        drop(output);
        let removed =
            rolling.map_or_else(|| fs::remove_file(in_progress(&complete)), |it| fs::remove_dir_all(it.folder));
        removed.map_err(|cause| StatusError::EventLog { path: complete, cause })
    }
}

enum Output {
    Plain(BufWriter<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Output {
    fn create(path: &Path, compressed: bool) -> io::Result<Self> {
        let file = File::options().write(true).create_new(true).mode(0o660).open(path)?;
        share_with_group(path, 0o660);
        Ok(if compressed {
            Self::Zstd(zstd::Encoder::new(file, 1)?)
        } else {
            Self::Plain(BufWriter::with_capacity(BUFFER, file))
        })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(writer) => writer,
            Self::Zstd(writer) => writer,
        }
    }

    fn file(&self) -> &File {
        match self {
            Self::Plain(writer) => writer.get_ref(),
            Self::Zstd(writer) => writer.get_ref(),
        }
    }

    fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(writer) => writer.flush(),
            Self::Zstd(writer) => writer.do_finish(),
        }
    }
}

/// The History Server reads and cleans up as a member of the group. Mounted buckets have no modes, and refuse this.
fn share_with_group(path: &Path, mode: u32) {
    const SET_GROUP_ID: u32 = 0o2000;
    let inherited = fs::metadata(path).map_or(0, |metadata| metadata.permissions().mode() & SET_GROUP_ID);
    let _ = fs::set_permissions(path, Permissions::from_mode(mode | inherited));
}

fn in_progress(path: &Path) -> PathBuf {
    path.with_added_extension("inprogress")
}

fn file_name(conf: &Conf) -> String {
    let id = conf.get(&APP_ID).unwrap_or_default().to_lowercase();
    id.replace([' ', ':', '/'], "-").replace(['.', '$', '{', '}', '\'', '"'], "_")
}

fn folder(conf: &Conf) -> Result<PathBuf, StatusError> {
    let text = conf.get(&EVENT_LOG_DIR);
    let Ok(url) = Url::parse(&text) else { return Ok(text.into()) };
    url.to_file_path().ok().filter(|_| url.scheme() == "file").ok_or_else(|| {
        let expected = "a path or a file: URL, since other file systems are not supported; mount a volume instead";
        StatusError::setting(EVENT_LOG_DIR.key(), &text, expected)
    })
}

fn is_compressed(conf: &Conf) -> Result<bool, StatusError> {
    let codec = conf.get(&EVENT_LOG_CODEC);
    match codec.trim().to_lowercase().as_str() {
        _ if !conf.get(&EVENT_LOG_COMPRESS) => Ok(false),
        "none" => Ok(false),
        "zstd" | "org.apache.spark.io.zstdcompressioncodec" => Ok(true),
        _ => Err(StatusError::setting(EVENT_LOG_CODEC.key(), &codec, "zstd or none")),
    }
}

//! The event log's files, named as Spark names them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use ferro_conf::Conf;
use ferro_conf::settings::application::APP_ID;
use ferro_conf::settings::status::{
    EVENT_LOG_CODEC, EVENT_LOG_COMPRESS, EVENT_LOG_DIR, EVENT_LOG_FILE_SIZE, EVENT_LOG_OVERWRITE, EVENT_LOG_ROLLING,
};
use url::Url;

use super::output::{BUFFER, Output, share_with_group};
use super::remote::{Mirror, Remote};
use crate::StatusError;

const SMALLEST_FILE_SIZE: u64 = 2 << 20;

pub(super) struct LogFiles {
    output: Output,
    /// The one file, or the rolling log's empty marker, under the name that it gets when the log is complete.
    complete: PathBuf,
    rolling: Option<Rolling>,
    mirror: Option<Mirror>,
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
        Output::create(&self.current(), self.compressed)
    }

    fn current(&self) -> PathBuf {
        self.folder.join(format!("events_{}_{}", self.index, self.suffix))
    }
}

impl LogFiles {
    pub fn create(conf: &Conf, remote: Option<&Arc<dyn Remote>>) -> Result<Self, StatusError> {
        let (given, compressed, id) = (conf.get(&EVENT_LOG_DIR), is_compressed(conf)?, file_name(conf));
        let failed = |cause| StatusError::EventLog { path: given.clone(), cause };
        let mirror = remote.filter(|_| is_remote(conf)).map(|remote| Mirror::new(remote.clone(), conf, &given));
        let mirror = mirror.transpose().map_err(failed)?;
        let folder = mirror.as_ref().map_or_else(|| folder(conf), |mirror| Ok(mirror.folder.path().to_owned()))?;
        let suffix = if compressed { format!("{id}.zstd") } else { id.clone() };
        let size = conf.get(&EVENT_LOG_FILE_SIZE).0;
        let rolls = conf.get(&EVENT_LOG_ROLLING);
        if rolls && size < SMALLEST_FILE_SIZE {
            let key = EVENT_LOG_FILE_SIZE.key();
            return Err(StatusError::setting(key, conf.effective(key).unwrap_or_default(), "at least 2m"));
        }
        let path = folder.join(if rolls { format!("eventlog_v2_{id}") } else { suffix.clone() });
        for old in [path.clone(), in_progress(&path)] {
            if !mirror.as_ref().map_or_else(|| Ok(old.exists()), |mirror| mirror.exists(&old)).map_err(failed)? {
                continue;
            }
            if !conf.get(&EVENT_LOG_OVERWRITE) {
                let shown = mirror.as_ref().map_or_else(|| old.display().to_string(), |mirror| mirror.url_of(&old));
                return Err(StatusError::EventLogExists(shown));
            }
            remove(&old, mirror.as_ref()).map_err(failed)?;
        }
        let created = if rolls {
            Self::create_folder(Rolling { folder: path, suffix, compressed, index: 0, size, unmeasured: 0 }, &id)
        } else {
            Output::create(&in_progress(&path), compressed).map(|output| Self {
                output,
                complete: path,
                rolling: None,
                mirror: None,
            })
        };
        let files = Self { mirror, ..created.map_err(failed)? };
        files.mirror.iter().try_for_each(|mirror| mirror.copy(&in_progress(&files.complete))).map_err(failed)?;
        Ok(files)
    }

    fn create_folder(mut rolling: Rolling, id: &str) -> io::Result<Self> {
        fs::create_dir(&rolling.folder)?;
        share_with_group(&rolling.folder, 0o770);
        let complete = rolling.folder.join(format!("appstatus_{id}"));
        Output::create(&in_progress(&complete), false)?;
        Ok(Self { output: rolling.next_file()?, complete, rolling: Some(rolling), mirror: None })
    }

    /// Takes whole lines, so that none is split between two files.
    pub fn write(&mut self, line: &[u8]) -> io::Result<()> {
        if let Some(rolling) = &mut self.rolling {
            rolling.unmeasured += line.len();
            if rolling.unmeasured >= BUFFER {
                rolling.unmeasured = 0;
                if self.output.file().metadata()?.len() >= rolling.size {
                    self.output.finish()?;
                    self.mirror.iter().try_for_each(|mirror| mirror.hand_over(&rolling.current()))?;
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
        fs::rename(in_progress(&self.complete), &self.complete)?;
        let Some(mirror) = &self.mirror else { return Ok(()) };
        let mut files = self.rolling.iter().map(Rolling::current).chain([self.complete.clone()]);
        files.try_for_each(|file| mirror.hand_over(&file))?;
        mirror.delete(&in_progress(&self.complete))
    }

    pub fn discard(self) -> Result<(), StatusError> {
        let Self { output, complete, rolling, mirror } = self;
        drop(output);
        let log = rolling.map_or_else(|| in_progress(&complete), |rolling| rolling.folder);
        remove(&log, mirror.as_ref()).map_err(|cause| StatusError::EventLog { path: log.display().to_string(), cause })
    }
}

fn remove(log: &Path, mirror: Option<&Mirror>) -> io::Result<()> {
    match mirror {
        Some(mirror) => mirror.delete(log),
        None if log.is_dir() => fs::remove_dir_all(log),
        None => fs::remove_file(log),
    }
}

pub(super) fn is_remote(conf: &Conf) -> bool {
    Url::parse(&conf.get(&EVENT_LOG_DIR)).is_ok_and(|url| matches!(url.scheme(), "s3" | "s3a"))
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
        let expected = "a path or a file:, s3: or s3a: URL, since other file systems are not supported";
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

//! Where a program, or one of its files, is.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ferro_conf::settings::application::{ARCHIVES, FILES, PY_FILES};
use ferro_conf::{Conf, Setting};
use ferro_engine::storage;
use url::Url;

pub static LISTS: [&Setting<Option<String>>; 3] = [&FILES, &PY_FILES, &ARCHIVES];

pub enum Location {
    /// A path, or a `file://` URI: on the machine where the command is typed.
    Here(PathBuf),
    /// `local://`: already there, wherever the program runs.
    InPlace(PathBuf),
    Web(Url),
    S3(storage::Location),
}

impl Location {
    pub fn parse(name: &OsStr) -> Result<Self> {
        let has_scheme = |text: &&str| text.split_once('/').is_some_and(|(start, _)| start.ends_with(':'));
        let Some(text) = name.to_str().filter(has_scheme) else { return Ok(Self::Here(name.into())) };
        let (scheme, rest) = text.split_once(':').unwrap_or_default();
        let path = || {
            let path = Url::parse(&format!("file:{rest}")).ok().and_then(|url| url.to_file_path().ok());
            path.with_context(|| format!("{text} is not an absolute path, as in {scheme}:///folder/name"))
        };
        Ok(match scheme.to_ascii_lowercase().as_str() {
            "file" => Self::Here(path()?),
            "local" => Self::InPlace(path()?),
            "http" | "https" => Self::Web(Url::parse(text).with_context(|| format!("a {scheme} URL is malformed"))?),
            "s3" | "s3a" => Self::S3(storage::Location::parse(text)?),
            _ => bail!(
                "Ferro does not support {scheme}:// yet: use a path, file://, local://, s3a://, http:// or https://"
            ),
        })
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Here(path) | Self::InPlace(path) => path,
            Self::Web(url) => Path::new(url.path()),
            Self::S3(location) => Path::new(location.name()),
        }
    }
}

/// Replaces each item of the lists of files by what `replace` makes of it and of its location. `#name` stays.
pub fn rewrite_lists(conf: &mut Conf, mut replace: impl FnMut(&str, Location) -> Result<Vec<String>>) -> Result<()> {
    for setting in LISTS {
        let Some(list) = conf.get(setting) else { continue };
        let mut items = Vec::new();
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (name, alias) = item.split_at(item.find('#').unwrap_or(item.len()));
            let replaced = Location::parse(name.as_ref()).and_then(|location| replace(name, location));
            items.extend(replaced.context(setting.key())?.into_iter().map(|name| name + alias));
        }
        conf.set(setting.key(), items.join(","))?;
    }
    Ok(())
}

/// Expands globs, and refuses an unknown scheme before anything has started.
pub fn expand_lists(conf: &mut Conf) -> Result<()> {
    rewrite_lists(conf, |name, location| match location {
        Location::Here(path) if !path.exists() && name.contains(['*', '[']) => {
            let found = glob::glob(&path.to_string_lossy())?.map(|path| Ok(path?.to_string_lossy().into_owned()));
            let found = found.collect::<Result<Vec<_>>>()?;
            ensure!(!found.is_empty(), "no file matches {name}");
            Ok(found)
        }
        _ => Ok(vec![name.to_owned()]),
    })
}

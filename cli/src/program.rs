//! The program that a command line names.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::application::APP_NAME;
use ferro_conf::text::decode;
use ferro_engine::storage::Storage;
use tempfile::TempDir;

use crate::location::{LISTS, Location};
use crate::python;
use crate::script::Script;

/// What has been asked for. It need not be on this machine.
pub struct Named {
    pub location: Location,
    pub arguments: Vec<OsString>,
    pub is_sql: bool,
}

/// What is ready to run here.
pub enum Work {
    /// With no program, the interpreter that started this process.
    Python(Option<Program>),
    Sql(Script),
}

pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    _download: Option<TempDir>,
}

impl Named {
    /// Also gives the application the program's name, if it has no other.
    pub fn parse(words: Vec<OsString>, is_sql: bool, conf: &mut Conf) -> Result<Self> {
        let mut words = words.into_iter();
        let (location, arguments) = (Location::parse(&words.next().unwrap_or_default())?, Vec::from_iter(words));
        let path = location.path();
        if conf.get(&APP_NAME).is_none() {
            conf.set(APP_NAME.key(), path.file_name().unwrap_or_default().to_string_lossy())?;
        }
        let has_extension = |wanted: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        let is_sql = is_sql || has_extension("sql");
        let needs_jvm = !is_sql && (has_extension("jar") || has_extension("r"));
        ensure!(!needs_jvm, "cannot run {}: Ferro runs Python and SQL", path.display());
        ensure!(!is_sql || arguments.is_empty(), "a SQL script takes no arguments");
        for list in LISTS.iter().filter(|list| is_sql && conf.get(list).is_some()) {
            tracing::warn!("{} has no effect on a SQL script", list.key());
        }
        Ok(Self { location, arguments, is_sql })
    }

    pub async fn fetch(self, conf: &Conf) -> Result<Work> {
        if self.is_sql {
            return Ok(Work::Sql(Script { first: Vec::new(), text: Some(read_text(self.location, conf).await?) }));
        }
        let (path, download) = bring_here(self.location, conf).await?;
        std::fs::File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Work::Python(Some(Program { path, arguments: self.arguments, _download: download })))
    }
}

pub async fn read_text(location: Location, conf: &Conf) -> Result<String> {
    let (path, _download) = bring_here(location, conf).await?;
    std::fs::read(&path).and_then(|bytes| decode(&bytes)).with_context(|| format!("cannot read {}", path.display()))
}

/// The file's path on this machine, and its folder if it is a copy.
async fn bring_here(location: Location, conf: &Conf) -> Result<(PathBuf, Option<TempDir>)> {
    Ok(match location {
        Location::Here(path) | Location::InPlace(path) => (path, None),
        Location::Web(url) => {
            let folder = python::scratch_folder()?;
            (python::download(url.as_str(), folder.path(), conf).await?, Some(folder))
        }
        Location::S3(location) => {
            let folder = python::scratch_folder()?;
            let contents = Storage::new(conf).apart("program").read(&location).await?;
            let copy = folder.path().join(location.name());
            std::fs::write(&copy, contents).with_context(|| format!("cannot store {location}"))?;
            (copy, Some(folder))
        }
    })
}

//! `CsvSink`: a file for each metric, and a row for each report.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Sink;
use crate::config::Options;
use crate::report::Report;
use crate::{MetricsError, Reading, Registry};

pub(super) struct Csv {
    directory: PathBuf,
}

impl Csv {
    pub fn new(options: &mut Options) -> Result<Self, MetricsError> {
        Ok(Self { directory: options.get::<String>("directory")?.map_or_else(|| "/tmp".into(), PathBuf::from) })
    }
}

impl Sink for Csv {
    fn start(&mut self, _registry: &Registry) -> io::Result<()> {
        fs::create_dir_all(&self.directory).map_err(|error| naming(&self.directory, &error))
    }

    fn report(&mut self, report: &Report) -> io::Result<()> {
        // One file's failure must not cost the others their rows.
        let mut outcome = Ok(());
        for sample in &report.samples {
            let path = self.directory.join(format!("{}.csv", sample.name.replace('/', ".")));
            let appended = append(&path, report.epoch_seconds, &sample.reading);
            outcome = outcome.and(appended.map_err(|error| naming(&path, &error)));
        }
        outcome
    }
}

fn append(path: &Path, epoch_seconds: u64, reading: &Reading) -> io::Result<()> {
    let (mut header, mut row) = ("t".to_owned(), epoch_seconds.to_string());
    for field in reading.fields() {
        header.extend([",", field.name]);
        row.extend([",", &field.value.to_string()]);
    }
    if let Reading::Timer(..) = reading {
        header.push_str(",rate_unit,duration_unit");
        row.push_str(",calls/second,milliseconds");
    }
    let mut file = File::options().create(true).append(true).open(path)?;
    let text = if file.metadata()?.len() == 0 { format!("{header}\n{row}\n") } else { format!("{row}\n") };
    file.write_all(text.as_bytes())
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

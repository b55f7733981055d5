//! The errors of reading a file, each of which names it, and which of them a reader may be told to ignore.

use std::error::Error;
use std::fmt::{self, Display};

use datafusion::error::DataFusionError;
use ferro_functions::formats::Options;
use ferro_functions::{ErrorKind, SparkError};

use crate::storage::Location;

const MISSING: &str = "The file does not exist. If it was replaced, create the DataFrame or view again. Every executor \
                       must see it at the same path as the driver.";

pub(crate) fn unreadable(path: &Location, reason: &str, detail: impl Display) -> SparkError {
    let message = format!("Encountered error while reading file {}. {detail}", path.uri());
    SparkError::new(ErrorKind::Spark, format!("FAILED_READ_FILE.{reason}"), message)
}

pub(super) fn missing(path: &Location) -> DataFusionError {
    DataFusionError::External(Box::new(Defect::Missing(unreadable(path, "FILE_NOT_EXIST", MISSING))))
}

/// For a decoder's error. One that the decoder only passed on, from the store or from a filter, stays what it is.
pub(crate) fn corrupt(path: &Location, reason: &str, error: &(dyn Error + 'static)) -> DataFusionError {
    let mut causes = std::iter::successors(Some(error), |&error| error.source());
    let defect = match (causes.find_map(|cause| cause.downcast_ref::<Defect>()), SparkError::find(error)) {
        (Some(defect), _) => defect.clone(),
        (None, Some(passed_on)) => return passed_on.clone().into(),
        (None, None) => Defect::Corrupt(unreadable(path, reason, format_args!("It is damaged or cut short: {error}"))),
    };
    DataFusionError::External(Box::new(defect))
}

/// For a record that the options refuse.
pub(super) fn refused(path: &Location, error: SparkError) -> DataFusionError {
    match error.kind {
        ErrorKind::Unsupported | ErrorKind::Upgrade => error.into(),
        _ => unreadable(path, "NO_HINT", error).into(),
    }
}

#[derive(Clone, Debug)]
enum Defect {
    Missing(SparkError),
    Corrupt(SparkError),
}

impl Display for Defect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Missing(error) | Self::Corrupt(error)) = self;
        error.fmt(formatter)
    }
}

impl Error for Defect {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        let (Self::Missing(error) | Self::Corrupt(error)) = self;
        Some(error)
    }
}

/// A store that fails or refuses is never forgiven, since its file may be sound.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    missing: bool,
    corrupt: bool,
}

impl Tolerance {
    pub fn of(options: &Options) -> Self {
        let is_on = |name| options.flag(name, false) == Ok(true);
        Self { missing: is_on("ignoreMissingFiles"), corrupt: is_on("ignoreCorruptFiles") }
    }

    pub fn forgives(self, error: &DataFusionError) -> bool {
        let DataFusionError::External(error) = error else { return false };
        match error.downcast_ref() {
            Some(Defect::Missing(_)) => self.missing,
            Some(Defect::Corrupt(_)) => self.corrupt,
            None => false,
        }
    }
}

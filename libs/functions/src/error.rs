//! The one error type that reaches users, in the shape that Spark's clients expect.

use std::error::Error;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use serde::{Deserialize, Serialize};

pub type Result<T, E = SparkError> = std::result::Result<T, E>;

/// The exception class that a client raises for an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    Analysis,
    Parse,
    Arithmetic,
    NumberFormat,
    DateTime,
    ArrayIndexOutOfBounds,
    IllegalArgument,
    NoSuchElement,
    Runtime,
    Unsupported,
    /// Something that an earlier Spark took, and that now means something else or nothing.
    Upgrade,
    /// Raised by a user's Python function. The message is its traceback.
    Python,
    /// An exception of Java's that clients have no class for.
    Java,
    /// A plain `SparkException`: a failed job, an unreadable file, an internal fault.
    Spark,
}

impl ErrorKind {
    /// The Java class hierarchy, most specific first, from which a client picks its own exception.
    pub fn java_classes(self) -> &'static [&'static str] {
        const ANALYSIS: &str = "org.apache.spark.sql.AnalysisException";
        const ILLEGAL_ARGUMENT: &str = "java.lang.IllegalArgumentException";
        match self {
            Self::Analysis => &[ANALYSIS],
            Self::Parse => &["org.apache.spark.sql.catalyst.parser.ParseException", ANALYSIS],
            Self::Arithmetic => &["org.apache.spark.SparkArithmeticException", "java.lang.ArithmeticException"],
            Self::NumberFormat => {
                &["org.apache.spark.SparkNumberFormatException", "java.lang.NumberFormatException", ILLEGAL_ARGUMENT]
            }
            Self::DateTime => &["org.apache.spark.SparkDateTimeException", "java.time.DateTimeException"],
            Self::ArrayIndexOutOfBounds => {
                &["org.apache.spark.SparkArrayIndexOutOfBoundsException", "java.lang.ArrayIndexOutOfBoundsException"]
            }
            Self::IllegalArgument => &["org.apache.spark.SparkIllegalArgumentException", ILLEGAL_ARGUMENT],
            Self::NoSuchElement => {
                &["org.apache.spark.SparkNoSuchElementException", "java.util.NoSuchElementException"]
            }
            Self::Runtime => &["org.apache.spark.SparkRuntimeException", "java.lang.RuntimeException"],
            Self::Unsupported => {
                &["org.apache.spark.SparkUnsupportedOperationException", "java.lang.UnsupportedOperationException"]
            }
            Self::Upgrade => &["org.apache.spark.SparkUpgradeException"],
            Self::Python => &["org.apache.spark.api.python.PythonException"],
            Self::Java => &["java.lang.RuntimeException"],
            Self::Spark => &["org.apache.spark.SparkException"],
        }
    }
}

/// An error with one of Spark's conditions, such as `DIVIDE_BY_ZERO`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{}{message}", if condition.is_empty() { String::new() } else { format!("[{condition}] ") })]
pub struct SparkError {
    pub condition: String,
    pub message: String,
    pub kind: ErrorKind,
}

impl SparkError {
    pub fn new(kind: ErrorKind, condition: impl Into<String>, message: impl Into<String>) -> Self {
        Self { condition: condition.into(), message: message.into(), kind }
    }

    /// An error that Spark passes on from Java, with no condition.
    pub fn plain(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::new(kind, "", message)
    }

    /// A mistake in a query, found before it runs.
    pub fn analysis(condition: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Analysis, condition, message)
    }

    /// Something that Spark does and Ferro does not.
    pub fn unsupported(feature: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, "UNSUPPORTED_FEATURE", format!("Ferro does not support {feature} yet."))
    }

    /// A fault in Ferro or beneath it.
    pub fn internal(message: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Spark, "INTERNAL_ERROR", message.to_string())
    }

    /// The `SparkError` that `error` wraps, however deeply.
    pub fn find<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        std::iter::successors(Some(error), |&error| error.source()).find_map(|error| error.downcast_ref())
    }

    fn recover(error: &(dyn Error + 'static)) -> Self {
        Self::find(error).cloned().unwrap_or_else(|| Self::internal(error))
    }
}

impl From<SparkError> for DataFusionError {
    fn from(error: SparkError) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<DataFusionError> for SparkError {
    fn from(error: DataFusionError) -> Self {
        Self::recover(&error)
    }
}

impl From<ArrowError> for SparkError {
    fn from(error: ArrowError) -> Self {
        Self::recover(&error)
    }
}

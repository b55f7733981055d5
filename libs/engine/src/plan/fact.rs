//! Columns that say where a row was read.

use std::sync::Arc;
use std::time::SystemTime;

use arrow::array::{ArrayRef, Int64Array, StringViewArray, TimestampMicrosecondArray};
use ferro_functions::SparkType;
use serde::{Deserialize, Serialize};

use super::FileRange;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fact {
    /// `file:/a b`
    Location,
    /// `file:///a%20b`
    Uri,
    /// `file:/a%20b`
    ShortUri,
    /// `a%20b`
    Name,
    Size,
    BlockStart,
    BlockLength,
    Modified,
    /// Only Parquet has it.
    RowIndex,
}

impl Fact {
    pub fn data_type(self) -> SparkType {
        match self {
            Self::Location | Self::Uri | Self::ShortUri | Self::Name => SparkType::String,
            Self::Size | Self::BlockStart | Self::BlockLength | Self::RowIndex => SparkType::Long,
            Self::Modified => SparkType::Timestamp,
        }
    }

    /// Its one value for all rows of a range, if it has one.
    pub(crate) fn of(self, file: &FileRange) -> Option<ArrayRef> {
        let text = |text: &str| Arc::new(StringViewArray::from_iter_values([text])) as ArrayRef;
        let number = |number: u64| Arc::new(Int64Array::from(vec![number as i64])) as ArrayRef;
        Some(match self {
            Self::Location => text(&file.path.to_string()),
            Self::Uri => text(&file.path.uri()),
            Self::ShortUri => text(&file.path.uri().replacen(":///", ":/", 1)),
            Self::Name => text(file.path.uri().rsplit('/').next()?),
            Self::Size => number(file.size),
            Self::BlockStart => number(file.bytes.start),
            Self::BlockLength => number(file.bytes.end - file.bytes.start),
            Self::Modified => {
                let millis =
                    file.modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
                Arc::new(TimestampMicrosecondArray::from(vec![millis.saturating_mul(1000)]).with_timezone("UTC"))
            }
            Self::RowIndex => return None,
        })
    }
}

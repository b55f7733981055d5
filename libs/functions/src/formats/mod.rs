//! JSON and CSV text to Arrow and back, and the types that such text suggests. Nothing here knows about calls or files.

pub mod csv;
pub mod json;
mod leaf;
mod leaves;
mod lines;
mod options;
mod printed;
pub mod xml;

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, StructArray};
use arrow::buffer::NullBuffer;

pub use lines::{Lines, PlainLines, Transcoder, as_strings};
pub use options::Options;

use crate::types::arrow_form::struct_fields;
use crate::{ErrorKind, Result, SparkError, SparkType, StructField};

/// What was read from each text. A malformed one has kept whatever could be read.
pub struct Records {
    pub values: ArrayRef,
    pub malformed: Vec<bool>,
}

impl Records {
    /// Fails at the first malformed one of `texts`.
    pub fn require_sound(&self, texts: &StringViewArray) -> Result<()> {
        let Some(row) = self.malformed.iter().position(|&malformed| malformed) else { return Ok(()) };
        let message = format!(
            "Malformed records are detected in record parsing: {}. Parse Mode: FAILFAST. To process malformed records \
             as null result, try setting the option 'mode' as 'PERMISSIVE'.",
            texts.value(row)
        );
        Err(SparkError::new(ErrorKind::Spark, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message))
    }
}

/// A record's fields, one of which may be set aside for the text of a malformed record.
struct Layout<'a> {
    all: &'a [StructField],
    corrupt: Option<usize>,
}

impl<'a> Layout<'a> {
    fn new(all: &'a [StructField], options: &Options) -> Result<Self> {
        let name = options.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record");
        let corrupt = all.iter().position(|field| field.name == name);
        if corrupt.is_some_and(|at| all[at].data_type != SparkType::String) {
            let message = format!("The column `{name}` for corrupt records must have the nullable STRING type.");
            return Err(SparkError::analysis("INVALID_CORRUPT_RECORD_TYPE", message));
        }
        Ok(Self { all, corrupt })
    }

    /// The fields that are read from the text.
    fn parsed(&self) -> Vec<&'a StructField> {
        self.all.iter().enumerate().filter(|(at, _)| Some(*at) != self.corrupt).map(|(_, field)| field).collect()
    }

    fn assemble(
        &self,
        mut columns: Vec<ArrayRef>,
        texts: &StringViewArray,
        malformed: Vec<bool>,
        nulls: Option<NullBuffer>,
    ) -> Result<Records> {
        if let Some(at) = self.corrupt {
            let kept = texts.iter().zip(&malformed).map(|(text, &malformed)| text.filter(|_| malformed));
            columns.insert(at, Arc::new(kept.collect::<StringViewArray>()));
        }
        let values = StructArray::try_new_with_length(struct_fields(self.all), columns, nulls, malformed.len())?;
        Ok(Records { values: Arc::new(values), malformed })
    }
}

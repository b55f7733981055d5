//! JSON and CSV text to Arrow and back, and the types that such text suggests. Nothing here knows about calls or I/O.

pub mod csv;
mod encoding;
mod find;
pub mod folder_names;
pub mod json;
pub mod julian;
mod leaf;
mod leaves;
mod lines;
mod options;
mod printed;
mod scalars;
pub mod xml;

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, StringViewArray, StructArray};
use arrow::buffer::NullBuffer;
use arrow::compute::filter;

pub use lines::{Lines, PlainLines, Transcoder, as_strings};
pub use options::{Mode, Options};
pub use scalars::strings;

pub use crate::string::charset::Charset;
pub use crate::types::coercion::nullable_inside;

use crate::types::arrow_form::struct_fields;
use crate::{ErrorKind, Result, SparkError, SparkType, StructField};

/// A record may be a whole file.
const LONGEST_QUOTATION: usize = 1000;

/// What was read from each text. A malformed one has kept whatever could be read.
pub struct Records {
    pub values: ArrayRef,
    pub malformed: Vec<bool>,
}

impl Records {
    /// Fails at the first malformed one of `texts`.
    pub fn require_sound(&self, texts: &StringViewArray) -> Result<()> {
        let first = self.malformed.iter().position(|&malformed| malformed);
        first.map_or(Ok(()), |row| Err(malformed_record(texts.value(row))))
    }
}

fn malformed_record(text: &str) -> SparkError {
    let message = format!(
        "Malformed records are detected in record parsing: {}. Parse Mode: FAILFAST. To process malformed records as \
         null result, try setting the option 'mode' as 'PERMISSIVE'.",
        &text[..text.floor_char_boundary(LONGEST_QUOTATION)]
    );
    SparkError::new(ErrorKind::Spark, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
}

/// A record's fields, one of which may be set aside for the text of a malformed record.
struct Layout<'a> {
    all: &'a [StructField],
    corrupt: Option<usize>,
}

impl<'a> Layout<'a> {
    fn new(all: &'a [StructField], options: &Options) -> Result<Self> {
        let name = options.corrupt_column();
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

    /// A file's rows, with the malformed ones treated as `mode` says. `text` gives the record that a row came from.
    fn rows<'t>(
        &self,
        mut columns: Vec<ArrayRef>,
        malformed: &[bool],
        text: impl Fn(usize) -> &'t str,
        mode: Mode,
    ) -> Result<StructArray> {
        if let Some(at) = self.corrupt {
            columns.insert(at, strings((0..malformed.len()).map(|row| malformed[row].then(|| text(row))))?);
        }
        let rows = StructArray::try_new_with_length(struct_fields(self.all), columns, None, malformed.len())?;
        match (malformed.iter().position(|&malformed| malformed), mode) {
            (Some(row), Mode::FailFast) => Err(malformed_record(text(row))),
            (Some(_), Mode::DropMalformed) => {
                let is_sound = BooleanArray::from_iter(malformed.iter().map(|malformed| Some(!malformed)));
                Ok(filter(&rows, &is_sound)?.as_struct().clone())
            }
            _ => Ok(rows),
        }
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

//! Adapters for kernels that write text, and for those that compile a pattern first.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder};

use super::Batch;
use super::input::Row;
use crate::Result;

/// What a closure that writes text returns. `None` is a null and `Err` ends the query.
pub(crate) trait Written {
    fn has_value(self) -> Result<bool>;
}

impl Written for () {
    fn has_value(self) -> Result<bool> {
        Ok(true)
    }
}

impl Written for Option<()> {
    fn has_value(self) -> Result<bool> {
        Ok(self.is_some())
    }
}

impl<T: Written> Written for Result<T> {
    fn has_value(self) -> Result<bool> {
        self?.has_value()
    }
}

impl Batch<'_> {
    /// Like `map`, for an `f` that appends its result to a buffer, which saves an allocation for each row.
    pub fn map_text<'b, R: Row<'b>, W: Written>(&'b self, mut f: impl FnMut(R, &mut String) -> W) -> Result<ArrayRef> {
        let (columns, nulls) = (R::columns(&self.args)?, self.nulls());
        build_strings(self.rows, |row, text| match &nulls {
            Some(nulls) if nulls.is_null(row) => Ok(false),
            _ => f(R::get(&columns, row), text).has_value(),
        })
    }
}

/// Has `write` put each row's text in one reused buffer, and say whether the row has a value.
pub(crate) fn build_strings(
    rows: usize,
    mut write: impl FnMut(usize, &mut String) -> Result<bool>,
) -> Result<ArrayRef> {
    let mut builder = StringViewBuilder::with_capacity(rows);
    let mut text = String::new();
    for row in 0..rows {
        text.clear();
        if write(row, &mut text)? { builder.try_append_value(&text)? } else { builder.append_null() }
    }
    Ok(Arc::new(builder.finish()))
}

/// What was made of the last row's pattern, so that a constant one is compiled once for a batch.
pub(crate) struct Compiled<T> {
    compile: fn(&str) -> Result<T>,
    last: Option<(String, T)>,
}

impl<T> Compiled<T> {
    pub fn by(compile: fn(&str) -> Result<T>) -> Self {
        Self { compile, last: None }
    }

    #[inline]
    pub fn get(&mut self, source: &str) -> Result<&mut T> {
        if self.last.as_ref().is_some_and(|(known, _)| known != source) {
            self.last = None;
        }
        match &mut self.last {
            Some((_, compiled)) => Ok(compiled),
            empty => Ok(&mut empty.insert((source.to_owned(), (self.compile)(source)?)).1),
        }
    }
}

//! The check that a scalar subquery has no more than one row.

use crate::kernel;
use crate::table::{Function, internal};
use crate::{CastMode, ErrorKind, Result, SparkError, SparkType, Typed, Zone};

pub(crate) fn functions() -> Vec<Function> {
    vec![internal("is_single_row", |b| b.map(|rows: i64| if rows > 1 { Err(too_many_rows()) } else { Ok(true) }))]
}

/// True for a count of one, null for a null, and otherwise an error.
pub fn is_single_row(count: Typed) -> Result<Typed> {
    kernel::apply("is_single_row", vec![count], SparkType::Boolean, CastMode::Ansi, Zone::UTC)
}

pub fn too_many_rows() -> SparkError {
    let message = "More than one row returned by a subquery used as an expression.";
    SparkError::new(ErrorKind::Spark, "SCALAR_SUBQUERY_TOO_MANY_ROWS", message)
}

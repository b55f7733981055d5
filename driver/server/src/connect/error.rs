//! Errors as Spark Connect clients expect them.

use std::collections::HashMap;
use std::fmt::Debug;

use ferro_functions::SparkError;
use itertools::Itertools;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// A status travels in headers, twice and escaped, and clients accept 8 KiB of those.
const MAX_MESSAGE_BYTES: usize = 1600;

/// The client picks its exception by the Java classes that are named here.
pub(super) fn status(error: SparkError) -> Status {
    let classes = error.kind.java_classes();
    let metadata = HashMap::from([
        ("classes".to_owned(), format!("[{}]", classes.iter().map(|class| format!("\"{class}\"")).join(","))),
        ("errorClass".to_owned(), error.condition.clone()),
    ]);
    let details =
        ErrorDetails::with_error_info(classes.first().copied().unwrap_or_default(), "org.apache.spark", metadata);
    let mut message = error.to_string();
    if message.len() > MAX_MESSAGE_BYTES {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        message += "...";
    }
    Status::with_error_details(Code::Internal, message, details)
}

pub(super) fn required<T>(field: Option<T>, name: &str) -> Result<T, SparkError> {
    field.ok_or_else(|| SparkError::analysis("INVALID_PLAN_INPUT", format!("The request has no {name}.")))
}

/// Refuses a protobuf `oneof` by the name of its variant.
pub(super) fn unsupported(what: &str, variant: &impl Debug) -> SparkError {
    let text = format!("{variant:?}");
    SparkError::unsupported(format!("the {what} {}", text.split('(').next().unwrap_or_default()))
}

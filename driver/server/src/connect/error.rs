//! Errors as Spark Connect clients expect them.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;

use ferro_functions::{ErrorKind, SparkError};
use ferro_sql::proto::fetch_error_details_response;
use futures::FutureExt;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::client::Client;

/// A status travels in headers, twice and escaped, and clients accept 8 KiB of those.
const MAX_MESSAGE_BYTES: usize = 1600;
const MAX_FETCHED_BYTES: usize = 1 << 20;

pub(super) fn status(error: SparkError) -> Status {
    status_with(&error, HashMap::new())
}

/// Keeps the error for the client to fetch. A status has no room for a Python traceback, and without the details the
/// Scala client tries to word the error anew from Spark's templates.
pub(super) fn status_for(client: &Client, error: SparkError) -> Status {
    status_with(&error, [("errorId".to_owned(), client.keep_error(error.clone()))].into())
}

/// The client picks its exception by the Java classes that are named here.
fn status_with(error: &SparkError, mut metadata: HashMap<String, String>) -> Status {
    let classes = error.kind.java_classes();
    metadata.insert("classes".into(), serde_json::json!(classes).to_string());
    metadata.extend((!error.condition.is_empty()).then(|| ("errorClass".into(), error.condition.clone())));
    let details =
        ErrorDetails::with_error_info(classes.first().copied().unwrap_or_default(), "org.apache.spark", metadata);
    Status::with_error_details(Code::Internal, shortened(error, MAX_MESSAGE_BYTES), details)
}

pub(super) fn details(error: SparkError) -> fetch_error_details_response::Error {
    let error_type_hierarchy = error.kind.java_classes().iter().map(|&class| class.to_owned()).collect();
    let message = shortened(&error, MAX_FETCHED_BYTES);
    fetch_error_details_response::Error { error_type_hierarchy, message, ..Default::default() }
}

/// Leaves out the middle: a traceback says most at its end.
fn shortened(error: &SparkError, most: usize) -> String {
    let text = if error.kind == ErrorKind::Python { error.message.clone() } else { error.to_string() };
    if text.len() <= most {
        return text;
    }
    let (head, tail) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    format!("{} ... {}", &text[..head], &text[tail..])
}

/// The client is told, where it would otherwise see only a broken stream.
pub(super) async fn unless_panic<T>(work: impl Future<Output = Result<T, SparkError>>) -> Result<T, SparkError> {
    let outcome = AssertUnwindSafe(work).catch_unwind().await;
    outcome.unwrap_or_else(|_| Err(SparkError::internal("The query panicked; the driver's log says where.")))
}

pub(super) fn required<T>(field: Option<T>, name: &str) -> Result<T, SparkError> {
    field.ok_or_else(|| SparkError::analysis("INVALID_PLAN_INPUT", format!("The request has no {name}.")))
}

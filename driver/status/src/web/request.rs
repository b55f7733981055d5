//! Turns a function of the store into a route.

use std::collections::HashMap;
use std::convert::Infallible;
use std::iter;
use std::str::FromStr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use ferro_scheduler::{JobId, StageId};
use serde_json::Value;

use super::Source;
use crate::Timestamp;
use crate::store::{self, Job, Stage, Store};

pub(super) type Refusal = (StatusCode, String);
pub(super) type Answer<T = Value> = Result<T, Refusal>;
/// JSON that is made as it is sent. A stage with its tasks can be a hundred megabytes.
pub(super) type Pieces = Box<dyn Iterator<Item = String> + Send>;

#[derive(Clone)]
pub(super) struct Request {
    pub store: Arc<Store>,
    pub now: Timestamp,
    pub dropped_events: u64,
    path: HashMap<String, String>,
    parameters: Vec<(String, String)>,
}

pub(super) fn route(
    respond: impl Fn(&Request) -> Answer<Response> + Clone + Send + Sync + 'static,
) -> MethodRouter<Source> {
    get(move |State(source): State<Source>, Path(path), Query(parameters)| async move {
        let dropped_events = source.queue.dropped();
        let answer = source.read(move |store| {
            let request = Request { store: Arc::new(store), now: Timestamp::now(), dropped_events, path, parameters };
            match request.path.get("app") {
                Some(app) if *app != request.store.id => Err(not_found(format!("no such app: {app}"))),
                _ => respond(&request),
            }
        });
        answer.await.unwrap_or_else(|error| Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())))
    })
}

pub(super) fn json(view: impl Fn(&Request) -> Answer + Clone + Send + Sync + 'static) -> MethodRouter<Source> {
    route(move |request| Ok(([(CONTENT_TYPE, "application/json")], request.encode(view(request)?)).into_response()))
}

pub(super) fn streamed(view: fn(&Request) -> Answer<Pieces>) -> MethodRouter<Source> {
    route(move |request| {
        let body = Body::from_stream(tokio_stream::iter(view(request)?.map(Ok::<_, Infallible>)));
        Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
    })
}

/// `items` with commas between them.
pub(super) fn enclose<I: IntoIterator<Item = String, IntoIter: Send> + 'static>(
    open: String,
    items: impl Iterator<Item = I> + Send + 'static,
    close: &str,
) -> Pieces {
    let items = items.enumerate().flat_map(|(place, item)| (place > 0).then(|| ",".to_owned()).into_iter().chain(item));
    Box::new(iter::once(open).chain(items).chain([close.to_owned()]))
}

pub(super) fn not_found(message: String) -> Refusal {
    (StatusCode::NOT_FOUND, message)
}

pub(super) fn bad_value(name: &str, expected: &str, value: &str) -> Refusal {
    (StatusCode::BAD_REQUEST, format!("Bad value for parameter \"{name}\". Expected {expected}, got \"{value}\""))
}

impl Request {
    /// The one way from a value to the client, so that nothing leaves unredacted.
    pub fn encode(&self, mut value: Value) -> String {
        self.store.redactor.scrub(&mut value);
        value.to_string()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn number<T: FromStr>(&self, name: &str, default: T) -> Answer<T> {
        self.text(name).map_or(Ok(default), |text| text.parse().map_err(|_| bad_value(name, "a whole number", text)))
    }

    pub fn flag(&self, name: &str, default: bool) -> Answer<bool> {
        let parse = |text: &str| text.to_lowercase().parse().map_err(|_| bad_value(name, "true or false", text));
        self.text(name).map_or(Ok(default), parse)
    }

    /// Those of `choices` that the parameter names, in any case. It may be repeated; without it, all are chosen.
    pub fn choices(&self, name: &str, choices: &[&'static str]) -> Answer<Vec<&'static str>> {
        let choose = |(_, text): &(_, String)| {
            let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
            choice.copied().ok_or_else(|| bad_value(name, &format!("one of {}", choices.join(", ")), text))
        };
        let chosen = self.parameters.iter().filter(|(key, _)| key == name).map(choose).collect::<Answer<Vec<_>>>()?;
        Ok(if chosen.is_empty() { choices.to_vec() } else { chosen })
    }

    fn find<K: FromStr, T>(&self, name: &str, what: &str, get: impl FnOnce(K) -> Option<T>) -> Answer<T> {
        let text = self.path.get(name).map_or("", String::as_str);
        text.parse().ok().and_then(get).ok_or_else(|| not_found(format!("unknown {what}: {text}")))
    }

    pub fn job(&self) -> Answer<&Arc<Job>> {
        self.find("job", "job", |id| self.store.jobs.get(&JobId(id)))
    }

    pub fn query(&self) -> Answer<&Arc<store::Query>> {
        self.find("query", "query execution id", |id| self.store.queries.get(&id))
    }

    /// The attempt in the path, or else the latest.
    pub fn stage(&self) -> Answer<&Arc<Stage>> {
        let latest = self.find("stage", "stage", |id| self.store.latest_attempt(StageId(id)))?;
        if !self.path.contains_key("attempt") {
            return Ok(latest);
        }
        let id = latest.info.id;
        self.find("attempt", &format!("attempt for stage {id}"), |attempt| self.store.stages.get(&(id, attempt)))
    }
}

//! The list of SQL queries, and one query's plan.

use ferro_scheduler::ShuffleId;
use serde_json::{Value, json};

use super::{by_outcome, excerpt, jobs, page_of, stages};
use crate::StageInfo;
use crate::store::Query;
use crate::web::request::{Answer, Request};

/// Of a bigger plan the graph has only a part; its text is whole.
const MOST_STAGES: usize = 200;
const MOST_OPERATORS: usize = 200;

pub(super) fn list(request: &Request) -> Answer {
    let queries = by_outcome(request, request.store.queries.values(), |query| &query.outcome)?;
    Ok(json!({"queries": page_of(request, queries, |query| row(request, query))?}))
}

fn row(request: &Request, query: &Query) -> Value {
    json!({
        "id": query.id, "text": excerpt(request, &query.text), "status": query.outcome.job_status(),
        "description": query.description.as_ref().map(|text| excerpt(request, text)),
        "started": query.started, "ended": query.outcome.ended(),
        "jobs": query.jobs.len(), "stages": query.stages.len(),
    })
}

pub(super) fn one(request: &Request) -> Answer {
    let (store, query) = (&request.store, request.query()?);
    let nodes = query.stages.values().rev().take(MOST_STAGES).map(|stage| {
        let writer = |shuffle| query.writer(shuffle).map(|writer| writer.info.id.0);
        json!({
            "id": stage.info.id.0, "operators": operators(request, &stage.info, &stage.operators, writer),
            "stage": store.latest_attempt(stage.info.id).map(|attempt| stages::row(request, attempt)),
        })
    });
    let retained_jobs = query.jobs.keys().rev().filter_map(|id| store.jobs.get(id)).collect();
    Ok(json!({
        "query": row(request, query), "text": query.text, "error": query.outcome.error(), "plan": query.plan_text(),
        "graph": Value::from_iter(nodes), "jobs": page_of(request, retained_jobs, |job| jobs::row(request, job))?,
    }))
}

pub(super) fn operators(
    request: &Request,
    stage: &StageInfo,
    figures: &[(u64, u64)],
    writer: impl Fn(ShuffleId) -> Option<u64>,
) -> Value {
    let operators = stage.operators.iter().zip(figures).take(MOST_OPERATORS).map(|(operator, (rows, nanos))| {
        json!({
            "depth": operator.depth, "name": operator.name, "detail": excerpt(request, &operator.detail),
            "rows": rows, "time": nanos / 1000,
            "reads": Value::from_iter(operator.reads.iter().filter_map(|&shuffle| writer(shuffle))),
        })
    });
    operators.collect()
}

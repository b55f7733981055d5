//! SQL executions.

use serde_json::{Value, json};

use super::NANOS_PER_MILLI;
use crate::store::{Outcome, Query};
use crate::web::request::{Answer, Request};

pub(super) fn list(request: &Request) -> Answer {
    let queries = request.store.queries.values().skip(request.number("offset", 0)?).take(request.number("length", 20)?);
    queries.map(|query| describe(request, query)).collect()
}

pub(super) fn one(request: &Request) -> Answer {
    describe(request, request.query()?)
}

fn describe(request: &Request, query: &Query) -> Answer {
    let jobs =
        |wanted| Value::from_iter(query.jobs.iter().filter(|(_, status)| **status == wanted).map(|(id, _)| id.0));
    let status = if let Outcome::Succeeded(_) = query.outcome { "COMPLETED" } else { query.outcome.job_status() };
    let plan = if request.flag("planDescription", true)? { query.plan_text() } else { String::new() };
    let (nodes, edges) = if request.flag("details", true)? { graph(query) } else { Default::default() };
    Ok(json!({
        "id": query.id, "rootExecutionId": query.id, "status": status,
        "description": query.description.as_ref().unwrap_or(&query.text), "planDescription": plan,
        "submissionTime": query.started.date(),
        "duration": query.outcome.ended().unwrap_or(request.now).millis_since(query.started),
        "runningJobIds": jobs("RUNNING"), "successJobIds": jobs("SUCCEEDED"), "failedJobIds": jobs("FAILED"),
        "nodes": nodes, "edges": edges, "errorMessage": query.outcome.error().unwrap_or_default(),
    }))
}

fn graph(query: &Query) -> (Vec<Value>, Vec<Value>) {
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for stage in query.stages.values() {
        let operators = stage.info.operators.iter().zip(&stage.operators).zip(stage.parents());
        for (id, ((operator, (rows, nanos)), parent)) in (stage.first_node..).zip(operators) {
            let metrics = json!([
                {"name": "number of output rows", "value": with_commas(*rows)},
                {"name": "time", "value": format!("{} ms", nanos / NANOS_PER_MILLI)},
            ]);
            nodes.push(json!({"nodeId": id, "nodeName": operator.name, "metrics": metrics}));
            edges.extend(parent.map(|parent| json!({"fromId": id, "toId": stage.first_node + parent})));
            let writers = operator.reads.iter().filter_map(|&shuffle| query.writer(shuffle));
            edges.extend(writers.map(|writer| json!({"fromId": writer.first_node, "toId": id})));
        }
    }
    (nodes, edges)
}

fn with_commas(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", with_commas(number / 1000), number % 1000) }
}

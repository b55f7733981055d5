//! Spark's events for SQL executions. The plan and its figures are known, and written, when the query ends.

use std::collections::BTreeSet;

use ferro_scheduler::StageId;
use serde_json::{Value, json};

use super::Record;
use crate::store::{Query, QueryStage};

/// The History Server's parser refuses JSON that is nested much deeper.
const DEEPEST_PLAN: usize = 150;

pub(super) fn start(query: &Query) -> Record {
    let fields = json!({
        "executionId": query.id, "rootExecutionId": query.id, "description": query.text, "details": "",
        "physicalPlanDescription": query.plan_text(), "sparkPlanInfo": node("Query", "", Vec::new(), Vec::new()),
        "time": query.started.millis(), "modifiedConfigs": {}, "jobTags": [],
    });
    ("org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart", fields)
}

pub(super) fn end(query: &Query, error: Option<&str>, time: u64) -> Vec<Record> {
    let mut tree = Tree { query, drawn: BTreeSet::new(), values: Vec::new() };
    let mut roots = Vec::new();
    // Readers have higher ids than the stages that they read.
    for stage in query.stages.values().rev() {
        if !tree.drawn.contains(&stage.info.id) {
            roots.push(tree.stage(stage, 0));
        }
    }
    let plan = json!({
        "executionId": query.id, "physicalPlanDescription": query.plan_text(),
        "sparkPlanInfo": node("Query", "", roots, Vec::new()),
    });
    vec![
        ("org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate", plan),
        (
            "org.apache.spark.sql.execution.ui.SparkListenerDriverAccumUpdates",
            json!({"executionId": query.id, "accumUpdates": tree.values}),
        ),
        (
            "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd",
            json!({"executionId": query.id, "time": time, "errorMessage": error.unwrap_or_default()}),
        ),
    ]
}

fn node(name: &str, detail: &str, children: Vec<Value>, metrics: Vec<Value>) -> Value {
    let mut node = json!({"nodeName": name, "simpleString": format!("{name} {detail}").trim(), "metadata": {}});
    (node["children"], node["metrics"]) = (children.into(), metrics.into());
    node
}

struct Tree<'a> {
    query: &'a Query,
    drawn: BTreeSet<StageId>,
    /// Each metric's id and value.
    values: Vec<(usize, u64)>,
}

impl Tree<'_> {
    fn stage(&mut self, stage: &QueryStage, depth: usize) -> Value {
        let name = format!("Stage {}", stage.info.id);
        // One that is too deep becomes a root of its own.
        if depth >= DEEPEST_PLAN || !self.drawn.insert(stage.info.id) {
            return node(&format!("Output of {name}"), "", Vec::new(), Vec::new());
        }
        let children = self.children(stage, &stage.parents(), None, depth + 1);
        node(&name, "", children, Vec::new())
    }

    fn children(
        &mut self,
        stage: &QueryStage,
        parents: &[Option<usize>],
        of: Option<usize>,
        depth: usize,
    ) -> Vec<Value> {
        let places = (0..parents.len()).filter(|&place| parents[place] == of && depth <= DEEPEST_PLAN);
        let mut nodes = Vec::new();
        for place in places {
            let (operator, (rows, nanos), query) = (&stage.info.operators[place], stage.operators[place], self.query);
            let mut children = self.children(stage, parents, Some(place), depth + 1);
            let writers = operator.reads.iter().filter_map(|&shuffle| query.writer(shuffle));
            children.extend(writers.map(|writer| self.stage(writer, depth + 1)));
            let metrics =
                vec![self.metric("number of output rows", "sum", rows), self.metric("time", "nsTiming", nanos)];
            nodes.push(node(&operator.name, &operator.detail, children, metrics));
        }
        nodes
    }

    fn metric(&mut self, name: &str, kind: &str, value: u64) -> Value {
        let id = self.values.len();
        self.values.push((id, value));
        json!({"name": name, "accumulatorId": id, "metricType": kind})
    }
}

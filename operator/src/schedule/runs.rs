//! The applications that a schedule makes.

use std::cmp::Reverse;
use std::sync::Arc;

use ferro_crds::{ScheduledSparkApplication, State};
use k8s_openapi::jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject, ObjectMeta};
use kube::{Resource, ResourceExt};
use serde_json::json;

use crate::application::owns;
use crate::names::dns_label;
use crate::{Application, Deletion, Kind, Object, Write};

const SCHEDULE_LABEL: &str = "sparkoperator.k8s.io/scheduled-app-name";

/// The name comes from the tick, so a tick that is handled twice still makes one run.
pub fn for_tick(schedule: &DynamicObject, tick: Timestamp) -> Object {
    let mut labels = schedule.labels().clone();
    labels.insert(SCHEDULE_LABEL.to_owned(), schedule.name_any());
    let owner = schedule.controller_owner_ref(&ApiResource::erase::<ScheduledSparkApplication>(&()));
    let metadata = ObjectMeta {
        name: Some(dns_label(&schedule.name_any(), &tick.as_nanosecond().to_string())),
        namespace: schedule.namespace(),
        labels: Some(labels),
        owner_references: owner.map(|owner| vec![owner]),
        ..ObjectMeta::default()
    };
    Object { kind: Kind::Application, metadata, body: json!({"spec": schedule.data["spec"]["template"]}) }
}

/// Newest first.
pub struct Runs<'a>(Vec<&'a Application>);

impl<'a> Runs<'a> {
    pub fn of(schedule: &DynamicObject, applications: &'a [Arc<Application>]) -> Self {
        let runs = applications.iter().map(Arc::as_ref).filter(|run| owns(&schedule.metadata, &run.metadata));
        let mut runs = Vec::from_iter(runs.filter(|run| run.metadata.deletion_timestamp.is_none()));
        runs.sort_by_key(|run| Reverse((run.creation_timestamp(), run.name_any())));
        Self(runs)
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &'a Application> {
        self.0.iter().copied().filter(|run| !state(run).is_terminal())
    }

    /// The names of the newest runs that ended so. The rest are deleted.
    pub fn prune(&self, ended: State, limit: Option<i32>, writes: &mut Vec<Write>) -> Vec<String> {
        let mut runs = self.0.iter().filter(|run| state(run) == ended);
        let kept = runs.by_ref().take(limit.unwrap_or(1).try_into().unwrap_or(0)).map(|run| run.name_any()).collect();
        writes.extend(runs.map(|run| Write::Delete(Deletion::if_unchanged(Kind::Application, &run.metadata))));
        kept
    }
}

fn state(run: &Application) -> State {
    run.status.as_ref().map_or(State::Unknown, |status| status.application_state.state)
}

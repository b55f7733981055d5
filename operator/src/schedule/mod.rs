//! The logic of a `ScheduledSparkApplication`: a pure function, like that of an application.
//!
//! A run is created before its tick is struck off, so no interruption loses a tick. Ticks that were missed make one run.

mod runs;
mod timetable;

use std::sync::Arc;
use std::time::Duration;

use ferro_crds::{ConcurrencyPolicy, ScheduleStatus, State, Timing};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::json;

use self::runs::Runs;
use self::timetable::Timetable;
use crate::application::{read_spec, read_status};
use crate::names::is_object_name;
use crate::reconcile::{between, whole_second};
use crate::{Application, Deletion, Kind, Write};

#[derive(Debug, Default)]
pub struct Plan {
    /// To be made in order, stopping at the first that fails. It is safe to stop after any of them.
    pub writes: Vec<Write>,
    pub wake_after: Option<Duration>,
}

/// `applications` may be out of date, but the one that [`expected_run`] names is left out only if it does not exist.
pub fn reconcile(schedule: &DynamicObject, applications: &[Arc<Application>], now: Timestamp) -> Plan {
    if schedule.metadata.deletion_timestamp.is_some() {
        return Plan::default();
    }
    let before = status_of(schedule);
    let mut status = ScheduleStatus { observed_generation: schedule.metadata.generation, ..before.clone() };
    let mut plan = Plan::default();
    if let Err(mistake) = advance(schedule, &Runs::of(schedule, applications), &mut status, &mut plan, now) {
        (status.schedule_state, status.reason) = ("FailedValidation".to_owned(), Some(mistake));
        (status.next_run, status.observed_schedule) = (None, None);
    }
    // As for an application, a write that changes nothing makes sure that the view is not stale.
    if !plan.writes.is_empty() {
        plan.writes.insert(0, Write::Status(json!(before)));
    }
    plan.writes.extend((status != before).then(|| Write::Status(json!(status))));
    plan
}

/// The last run, if the next is due.
pub fn expected_run(schedule: &DynamicObject, now: Timestamp) -> Option<String> {
    let ScheduleStatus { next_run, last_run_name, .. } = status_of(schedule);
    last_run_name.filter(|name| is_object_name(name) && next_run.is_some_and(|tick| tick.0 <= now))
}

/// Records why Kubernetes would not take a run. Its tick stays due.
pub fn refused(schedule: &DynamicObject, why: &str) -> Write {
    let reason = Some(format!("Kubernetes refused the run that is due: {why}"));
    Write::Status(json!(ScheduleStatus { reason, ..status_of(schedule) }))
}

fn status_of(schedule: &DynamicObject) -> ScheduleStatus {
    read_status(schedule.data["status"].clone()).unwrap_or_default()
}

fn advance(
    schedule: &DynamicObject,
    runs: &Runs,
    status: &mut ScheduleStatus,
    plan: &mut Plan,
    now: Timestamp,
) -> Result<(), String> {
    let timing: Timing = read_spec(schedule.data["spec"].clone())?;
    let timetable = Timetable::new(&timing)?;
    let described = format!("{} {}", timing.time_zone.as_deref().unwrap_or("UTC"), timing.schedule);
    // A tick that another operator has worked out stands, so none is lost in a move.
    let edited = status.observed_schedule.replace(described.clone()).is_some_and(|earlier| earlier != described);
    let mut tick = match &status.next_run {
        Some(tick) if !edited => tick.0,
        _ => {
            status.reason = None;
            timetable.next(None, now)?
        }
    };
    if timing.suspend != Some(true) {
        if tick <= now {
            let next = timetable.next(Some(tick), now)?;
            start(schedule, &timing, runs, status, plan, (tick, now));
            tick = next;
        }
        plan.wake_after = Some(between(now, tick));
    }
    (status.schedule_state, status.next_run) = ("Scheduled".to_owned(), Some(Time(tick)));
    status.past_successful_run_names =
        runs.prune(State::Completed, timing.successful_run_history_limit, &mut plan.writes);
    status.past_failed_run_names = runs.prune(State::Failed, timing.failed_run_history_limit, &mut plan.writes);
    Ok(())
}

fn start(
    schedule: &DynamicObject,
    timing: &Timing,
    runs: &Runs,
    status: &mut ScheduleStatus,
    plan: &mut Plan,
    (tick, now): (Timestamp, Timestamp),
) {
    let run = runs::for_tick(schedule, tick);
    let earlier = Vec::from_iter(runs.unfinished().filter(|other| other.name_any() != run.name()));
    match (timing.concurrency_policy, earlier.first()) {
        (Some(ConcurrencyPolicy::Forbid), Some(other)) => {
            status.reason = Some(format!("The run of {tick} was skipped, since {} had not ended.", other.name_any()));
            return;
        }
        (Some(ConcurrencyPolicy::Replace), _) => {
            plan.writes
                .extend(earlier.iter().map(|other| Write::Delete(Deletion::of(Kind::Application, &other.metadata))));
        }
        _ => {}
    }
    (status.last_run, status.last_run_name) = (Some(Time(whole_second(now))), Some(run.name().to_owned()));
    status.reason = None;
    plan.writes.push(Write::Create(run.into()));
}

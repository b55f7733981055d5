//! The restart policy.

use std::time::Duration;

use ferro_crds::RestartType;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{Draft, Outcome, between};

const DEFAULT_INTERVAL_SECONDS: i64 = 5;
/// Unless the policy's own interval is longer.
const MAX_WAIT: Duration = Duration::from_secs(300);
/// A run that lasts this long was healthy, so its failure is the first in a row.
const HEALTHY_RUN: Duration = Duration::from_secs(600);

/// Counts the outcome, and says when to run again. Suspending an application uses up none of its retries.
pub fn next_attempt(draft: &mut Draft, outcome: &Outcome, had_driver: bool) -> Option<Time> {
    let spec = draft.application.spec.as_ref().ok()?;
    let policy = spec.restart_policy.clone().unwrap_or_default();
    let always = policy.restart_type == Some(RestartType::Always);
    let started = draft.status.last_submission_attempt_time.as_ref();
    let lasted = started.is_some_and(|started| between(started.0, draft.now) >= HEALTHY_RUN);
    let healthy = lasted && draft.status.waiting_since.is_none();

    let counts = &mut draft.status.restarts;
    let (failures, retries, interval) = match outcome {
        Outcome::Invalid(_) => return None,
        Outcome::Succeeded => {
            counts.failures_in_a_row = 0;
            return always.then(|| draft.time_after(Duration::ZERO));
        }
        Outcome::Failed(_) if had_driver => (
            &mut counts.failed_runs,
            policy.on_failure_retries.or(spec.failure_retries),
            policy.on_failure_retry_interval.or(spec.retry_interval),
        ),
        Outcome::Failed(_) => (
            &mut counts.failed_submissions,
            policy.on_submission_failure_retries,
            policy.on_submission_failure_retry_interval,
        ),
    };
    *failures = failures.saturating_add(1);
    let again = always || (policy.restart_type == Some(RestartType::OnFailure) && *failures <= retries.unwrap_or(0));
    counts.failures_in_a_row = if healthy { 1 } else { counts.failures_in_a_row.saturating_add(1) };

    let interval = Duration::from_secs(interval.unwrap_or(DEFAULT_INTERVAL_SECONDS).max(1).unsigned_abs());
    let wait = interval.saturating_mul(counts.failures_in_a_row.unsigned_abs()).min(MAX_WAIT.max(interval));
    again.then(|| draft.time_after(wait))
}

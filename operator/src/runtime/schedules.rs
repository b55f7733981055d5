//! Observes a schedule, reconciles it, and carries out the plan.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use k8s_openapi::jiff::Timestamp;
use kube::api::DynamicObject;
use kube::runtime::controller::Action;
use kube::runtime::reflector::ObjectRef;
use kube::{Api, ResourceExt};
use tokio::sync::mpsc::UnboundedReceiver;

use super::api::{Writer, is_stale, reason};
use super::caches::{Caches, schedule_resource};
use super::{Operator, RESYNC, RETRY_AFTER_ERROR, controller};
use crate::application::owns;
use crate::{Application, Flavor, schedule};

const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(10);

pub fn control(
    operator: Arc<Operator>,
    caches: Arc<Caches>,
    wakes: UnboundedReceiver<ObjectRef<DynamicObject>>,
) -> BoxFuture<'static, ()> {
    let (watched, shared) = ((caches.schedules.clone(), schedule_resource()), operator.clone());
    controller::control(operator, watched, wakes, move |it| handle(shared.clone(), caches.clone(), it)).boxed()
}

async fn handle(operator: Arc<Operator>, caches: Arc<Caches>, resource: Arc<DynamicObject>) -> kube::Result<Action> {
    let now = Timestamp::now();
    let mut runs = caches.applications(Flavor::Batch).state_filter(|run| owns(&resource.metadata, &run.metadata));
    if let Some(name) = schedule::expected_run(&resource, now).filter(|it| runs.iter().all(|run| run.name_any() != *it))
    {
        let namespace = resource.namespace().unwrap_or_default();
        let api = Api::<Application>::namespaced_with(operator.client.clone(), &namespace, &Flavor::Batch);
        runs.extend(api.get_opt(&name).await?.map(Arc::new));
    }

    let plan = schedule::reconcile(&resource, &runs, now);
    let mut writer = Writer::new(&operator.client, schedule_resource(), &resource.metadata);
    for write in &plan.writes {
        match writer.apply(write).await {
            Ok(()) => {}
            Err(error) if write.creates().is_some() => {
                writer.apply(&schedule::refused(&resource, &reason(&error))).await?;
                return Ok(Action::requeue(RETRY_AFTER_REFUSAL));
            }
            Err(error) if is_stale(&error) => return Ok(Action::requeue(RETRY_AFTER_ERROR)),
            Err(error) => return Err(error),
        }
    }
    Ok(Action::requeue(plan.wake_after.unwrap_or(RESYNC).min(RESYNC)))
}

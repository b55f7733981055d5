//! What the operator's runtime does, and how the API server answers it.

use std::sync::Arc;

use ferro_operator::reconcile::{Observed, Plan, Refusal, expected_config_map, expected_pods, reconcile, stalled_pod};
use ferro_operator::{Deletion, Kind, Object, Write};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde_json::json;

use super::{Snapshot, World};

type Answer = Result<(), (u16, &'static str)>;

impl World {
    pub fn restart_operator(&mut self) {
        (self.demand, self.refusal, self.link) = (None, None, None);
    }

    pub fn snapshot(&self) -> Snapshot {
        let attachments = self.objects.values().filter(|object| object.kind != Kind::Secret).cloned().collect();
        Snapshot {
            application: serde_json::from_value(self.object.clone()).unwrap(),
            pods: self.pods.clone(),
            attachments,
        }
    }

    pub fn plan(&self, Snapshot { application, mut pods, attachments }: Snapshot) -> Plan {
        let submission = application.status.as_ref().ok().and_then(|status| status.submission_id.as_ref());
        for name in expected_pods(&self.config, &application) {
            if pods.get(&name).is_none_or(|pod| pod.labels().get("sparkoperator.k8s.io/submission-id") != submission) {
                pods.remove(&name);
                pods.extend(self.pods.get(&name).map(|pod| (name, pod.clone())));
            }
        }
        let pods = Vec::from_iter(pods.into_values());
        let observed = Observed {
            pod_warning: stalled_pod(&pods, self.now).and_then(Pod::uid).zip(self.pod_warning.clone()),
            spark_defaults: expected_config_map(&application).and(self.spark_defaults.clone()),
            application,
            pods,
            attachments,
            nodes: self.nodes.clone(),
            demand: self.demand.clone(),
            refusal: self.refusal.clone(),
        };
        reconcile(&self.config, &observed, self.now)
    }

    /// Reconciles once, making at most `limit` writes. Returns how many were planned.
    pub fn step(&mut self, view: Snapshot, limit: usize) -> usize {
        let (seen, plan) = (view.application.clone(), self.plan(view));
        for (index, write) in plan.writes.iter().enumerate() {
            if index == limit {
                return plan.writes.len();
            }
            if let Err((code, reason)) = self.apply(write, &seen.metadata) {
                if write.creates().is_some() {
                    self.refusal =
                        Some(Refusal::new(&plan, index, Some(code), reason, self.refusal.as_ref(), self.now));
                }
                return plan.writes.len();
            }
            if let (Write::Status(_), Some(status)) = (write, &plan.status) {
                self.events.extend(plan.events.iter().cloned());
                self.metrics.iter().for_each(|metrics| metrics.record(&seen, status, self.now));
                self.states.push(self.state());
                self.states.dedup();
            }
        }
        if plan.writes.iter().any(|write| write.creates().is_some()) {
            self.refusal = None;
        }
        (self.link, self.wake_after) = (plan.link, plan.wake_after);
        plan.writes.len()
    }

    pub fn settle(&mut self) {
        let idle = |world: &mut Self| world.deleted || world.step(world.snapshot(), usize::MAX) == 0;
        assert!((0..20).any(|_| idle(self)), "the operator never stops writing");
    }

    fn apply(&mut self, write: &Write, seen: &ObjectMeta) -> Answer {
        let unchanged = !self.deleted && self.object["metadata"]["resourceVersion"] == json!(seen.resource_version);
        if write.creates().is_some() {
            let outage = self.outage_after == Some(0);
            self.outage_after = self.outage_after.and_then(|left| left.checked_sub(1));
            if outage {
                return Err((500, "etcd is unavailable"));
            }
        }
        match write {
            Write::Status(_) if !unchanged => return Err((409, "the object has been modified")),
            Write::Status(status) if self.object.get("status") == Some(status) => {}
            Write::Status(status) => {
                self.object["status"] = status.clone();
                self.object["metadata"]["resourceVersion"] = self.next_version().into();
            }
            Write::Create(object) => return self.create((**object).clone()),
            Write::CreateCredentials(metadata, hosts) => {
                return self.create(Object { kind: Kind::Secret, metadata: (**metadata).clone(), body: json!(hosts) });
            }
            Write::CreatePod(pod) => return self.create_pod((**pod).clone()),
            Write::Delete(Deletion { kind: Kind::Application, .. }) => self.deleted |= unchanged,
            Write::Delete(deletion) => self.delete(deletion),
            Write::Halt { name, resource_version } => {
                if self.pods.get(name).is_some_and(|pod| pod.resource_version() == *resource_version) {
                    self.exit(name, 143, "Error", "");
                    self.change(name, json!({"spec": {"activeDeadlineSeconds": 1}}));
                }
            }
        }
        Ok(())
    }

    fn create(&mut self, mut object: Object) -> Answer {
        object.metadata.uid = Some(self.next_version());
        if object.kind == Kind::Service {
            object.body["spec"]["clusterIP"] = json!("10.1.0.1");
        }
        let stored = self.objects.entry((object.kind, object.name().to_owned())).or_insert(object.clone());
        let same = object.kind == Kind::Secret || stored.metadata.labels == object.metadata.labels;
        if same { Ok(()) } else { Err((409, "the object already exists")) }
    }

    fn create_pod(&mut self, mut pod: Pod) -> Answer {
        self.refuse_pods.map_or(Ok(()), Err)?;
        if self.pods.contains_key(&pod.name_any()) {
            return Err((409, "the pod already exists"));
        }
        let text = json!(pod).to_string();
        let named = |kind| self.names(kind).iter().any(|name| text.contains(name));
        assert!(named(Kind::Secret), "a pod needs its Secret");
        assert!(!text.contains("--driver=") || named(Kind::Service), "an executor needs the driver's service");
        (pod.metadata.uid, pod.metadata.creation_timestamp) = (Some(self.next_version()), Some(Time(self.now)));
        self.created.push(pod.name_any());
        self.store(pod);
        Ok(())
    }

    fn delete(&mut self, Deletion { kind, name, uid, resource_version, force }: &Deletion) {
        let matches = |found: &ObjectMeta| {
            (uid.is_none() || *uid == found.uid)
                && (resource_version.is_none() || *resource_version == found.resource_version)
        };
        let (key, held) = ((*kind, name.clone()), self.held.contains(name));
        if let Some(object) = self.objects.get_mut(&key).filter(|object| matches(&object.metadata)) {
            object.metadata.deletion_timestamp = Some(Time(self.now));
            self.objects.retain(|other, _| held || *other != key);
        } else if *kind == Kind::Pod && self.pods.get(name).is_some_and(|pod| matches(&pod.metadata)) {
            self.start_deleting(name);
            self.change(name, json!({"metadata": {"deletionGracePeriodSeconds": if *force { 0 } else { 30 }}}));
            self.pods.retain(|other, _| held || (self.slow_deletes && !force) || other != name);
        }
    }

    pub(super) fn store(&mut self, mut pod: Pod) {
        pod.metadata.resource_version = Some(self.next_version());
        self.pods.insert(pod.name_any(), Arc::new(pod));
    }

    pub(super) fn next_version(&mut self) -> String {
        self.version += 1;
        self.version.to_string()
    }
}

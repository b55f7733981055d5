//! What kubelets, drivers and users do.

use std::time::Duration;

use ferro_protocol::Demand;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};

use super::{World, merge};

impl World {
    /// Changes the spec. The operator has yet to see it.
    pub fn edit(&mut self, patch: Value) {
        merge(&mut self.object["spec"], patch);
        self.object["metadata"]["generation"] = (self.object["metadata"]["generation"].as_i64().unwrap() + 1).into();
        self.object["metadata"]["resourceVersion"] = self.next_version().into();
    }

    /// Lets terminating pods go.
    pub fn reap(&mut self) {
        self.pods.retain(|_, pod| pod.metadata.deletion_timestamp.is_none());
    }

    pub fn change(&mut self, name: &str, patch: Value) {
        let mut pod = self.pod_json(name);
        merge(&mut pod, patch);
        self.store(serde_json::from_value(pod).unwrap());
    }

    pub fn schedule(&mut self, name: &str, node: &str) {
        self.change(name, json!({"spec": {"nodeName": node}}));
    }

    pub fn run(&mut self, name: &str) {
        if self.pod_json(name)["spec"]["nodeName"].is_null() {
            self.schedule(name, "node-1");
        }
        self.set_container(name, "Running", json!({"running": {}}));
        self.change(name, json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}));
    }

    pub fn exit(&mut self, name: &str, code: i32, reason: &str, message: &str) {
        let phase = if code == 0 { "Succeeded" } else { "Failed" };
        self.set_container(
            name,
            phase,
            json!({"terminated": {"exitCode": code, "reason": reason, "message": message}}),
        );
    }

    pub fn set_container(&mut self, name: &str, phase: &str, state: Value) {
        let container = self.pod_json(name)["spec"]["containers"][0]["name"].clone();
        let statuses = json!([{"name": "injected", "state": {"running": {}}}, {"name": container, "state": state}]);
        self.change(name, json!({"status": {"phase": phase, "podIP": "10.0.0.9", "containerStatuses": statuses}}));
    }

    pub fn start_deleting(&mut self, name: &str) {
        self.change(name, json!({"metadata": {"deletionTimestamp": Time(self.now + Duration::from_secs(30))}}));
    }

    pub fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        self.settle();
    }

    /// What the driver asks for.
    pub fn want(&mut self, executors: u32, remove: &[u32]) {
        self.demand = Some(Demand { executors, remove: remove.to_vec(), ..Demand::default() });
        self.settle();
    }
}

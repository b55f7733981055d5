//! A simulated API server that holds one application, with verbs for what kubelets and users do to its pods.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ferro_crds::{SparkApplicationStatus, State};
use ferro_operator::reconcile::{Event, Link, NodeFacts, Observed, Plan, Refusal, Write, expected_pods, reconcile};
use ferro_operator::{Application, Config, Key};
use ferro_protocol::Demand;
use k8s_openapi::api::core::v1::{Pod, Secret, Service};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

pub const DRIVER: &str = "pi-driver";

/// What the operator's caches hold.
#[derive(Clone)]
pub struct Snapshot {
    pub application: Arc<Application>,
    pub pods: BTreeMap<String, Arc<Pod>>,
}

pub struct World {
    pub config: Config,
    pub now: Timestamp,
    pub object: Value,
    pub pods: BTreeMap<String, Arc<Pod>>,
    pub nodes: BTreeMap<String, NodeFacts>,
    pub secrets: BTreeMap<String, Secret>,
    pub services: BTreeMap<String, Service>,
    /// The name of every pod that was ever created.
    pub created: Vec<String>,
    pub events: Vec<Event>,
    /// How the API server answers the creation of a pod, when it is set to refuse.
    pub refuse_pods: Option<(u16, &'static str)>,
    pub demand: Option<Demand>,
    pub link: Option<Link>,
    pub wake_after: Option<Duration>,
    refusal: Option<Refusal>,
    version: u64,
}

/// A Python application with two executors, and `patch` merged over it.
pub fn manifest(patch: Value) -> Value {
    let mut object = json!({
        "metadata": {"name": "pi", "namespace": "jobs", "uid": "uid-1", "resourceVersion": "0"},
        "spec": {"type": "Python", "mainApplicationFile": "local:///pi.py", "driver": {}, "executor": {"instances": 2}},
    });
    merge(&mut object, patch);
    object
}

fn merge(target: &mut Value, patch: Value) {
    match patch {
        Value::Object(fields) if target.is_object() => {
            fields.into_iter().for_each(|(key, value)| merge(&mut target[key], value));
        }
        other => *target = other,
    }
}

impl World {
    pub fn new(object: Value) -> Self {
        let config = Config {
            default_image: "ferro:default".into(),
            rack_label: "example.com/rack".into(),
            zone_label: "example.com/zone".into(),
            key: Key::new(&[7; 32]).unwrap(),
        };
        Self {
            config,
            now: "2030-01-01T00:00:00Z".parse().unwrap(),
            object,
            pods: BTreeMap::new(),
            nodes: [("node-1", "rack-a", "zone-b"), ("node-2", "", "")]
                .map(|(name, rack, zone)| {
                    (name.into(), NodeFacts { rack: rack.into(), zone: zone.into(), ready: true })
                })
                .into(),
            secrets: BTreeMap::new(),
            services: BTreeMap::new(),
            created: Vec::new(),
            events: Vec::new(),
            refuse_pods: None,
            demand: None,
            link: None,
            wake_after: None,
            refusal: None,
            version: 0,
        }
    }

    /// Just applied, and reconciled until nothing is left to do.
    pub fn submitted(spec: Value) -> Self {
        let mut world = Self::new(manifest(json!({ "spec": spec })));
        world.settle();
        world
    }

    /// With its driver and all of its executors running, unless it has failed first.
    pub fn running(spec: Value) -> Self {
        let mut world = Self::submitted(spec);
        world.run_all_pods();
        world
    }

    pub fn run_all_pods(&mut self) {
        while let Some(name) = self.pods.values().find(|pod| pod.status.is_none()).map(|pod| pod.name_any()) {
            self.run(&name);
            self.settle();
        }
    }

    pub fn status(&self) -> SparkApplicationStatus {
        self.object.get("status").map(|status| serde_json::from_value(status.clone()).unwrap()).unwrap_or_default()
    }

    pub fn state(&self) -> State {
        self.status().application_state.state
    }

    pub fn message(&self) -> String {
        self.status().application_state.error_message.unwrap_or_default()
    }

    pub fn reasons(&self) -> Vec<&str> {
        self.events.iter().map(|event| event.reason).collect()
    }

    /// The executors that have a pod, with its name.
    pub fn executors(&self) -> BTreeMap<u32, String> {
        let id = |pod: &Pod| pod.labels().get("spark-exec-id").map(|id| id.parse().unwrap());
        self.pods.iter().filter_map(|(name, pod)| Some((id(pod)?, name.clone()))).collect()
    }

    pub fn executor_ids(&self) -> Vec<u32> {
        self.executors().into_keys().collect()
    }

    pub fn executor(&self, id: u32) -> String {
        self.executors()[&id].clone()
    }

    /// What the driver has been told: each exit's id and reason, and whether its tasks count as failed.
    pub fn exits(&self) -> Vec<(u32, &str, bool)> {
        let exits = self.link.as_ref().unwrap().state.exits.iter();
        exits.map(|exit| (exit.executor, &*exit.reason, exit.caused_by_application)).collect()
    }

    pub fn pod_json(&self, name: &str) -> Value {
        serde_json::to_value(&*self.pods[name]).unwrap()
    }

    // What kubelets and users do.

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
    }

    pub fn exit(&mut self, name: &str, code: i32, reason: &str, message: &str) {
        let phase = if code == 0 { "Succeeded" } else { "Failed" };
        self.set_container(
            name,
            phase,
            json!({"terminated": {"exitCode": code, "reason": reason, "message": message}}),
        );
    }

    fn set_container(&mut self, name: &str, phase: &str, state: Value) {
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

    // What the operator's runtime does.

    pub fn restart_operator(&mut self) {
        (self.demand, self.refusal, self.link) = (None, None, None);
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { application: serde_json::from_value(self.object.clone()).unwrap(), pods: self.pods.clone() }
    }

    pub fn plan(&self, Snapshot { application, mut pods }: Snapshot) -> Plan {
        for name in expected_pods(&application) {
            if let Some(pod) = self.pods.get(&name) {
                pods.entry(name).or_insert_with(|| pod.clone());
            }
        }
        let nodes = self.nodes.clone();
        let (pods, demand, refusal) = (pods.into_values().collect(), self.demand.clone(), self.refusal.clone());
        reconcile(&self.config, &Observed { application, pods, nodes, demand, refusal }, self.now)
    }

    /// Reconciles once, making at most `limit` writes. Returns how many were planned.
    pub fn step(&mut self, view: Snapshot, limit: usize) -> usize {
        let seen_version = view.application.resource_version();
        let plan = self.plan(view);
        for (index, write) in plan.writes.iter().enumerate() {
            if index == limit {
                return plan.writes.len();
            }
            if let Err((code, reason)) = self.apply(write, seen_version.as_deref()) {
                if write.creates() {
                    let rest = &plan.writes[index..];
                    self.refusal = Some(Refusal::new(Some(code), reason, rest, self.refusal.as_ref(), self.now));
                }
                return plan.writes.len();
            }
        }
        if plan.writes.iter().any(Write::creates) {
            self.refusal = None;
        }
        (self.link, self.wake_after) = (plan.link, plan.wake_after);
        plan.writes.len()
    }

    pub fn settle(&mut self) {
        assert!((0..20).any(|_| self.step(self.snapshot(), usize::MAX) == 0), "the operator never stops writing");
    }

    fn apply(&mut self, write: &Write, seen_version: Option<&str>) -> Result<(), (u16, &'static str)> {
        match write {
            Write::Status(status, events) => {
                if self.object["metadata"]["resourceVersion"].as_str() != seen_version {
                    return Err((409, "the object has been modified"));
                }
                if self.object.get("status") != Some(&json!(status)) {
                    self.object["status"] = json!(status);
                    self.object["metadata"]["resourceVersion"] = self.next_version().into();
                }
                self.events.extend(events.iter().cloned());
            }
            Write::CreateSecret(secret) => drop(self.secrets.entry(secret.name_any()).or_insert(*secret.clone())),
            Write::CreateService(service) => drop(self.services.entry(service.name_any()).or_insert(*service.clone())),
            Write::CreatePod(pod) => {
                self.refuse_pods.map_or(Ok(()), Err)?;
                if self.pods.contains_key(&pod.name_any()) {
                    return Err((409, "the pod already exists"));
                }
                assert!(!self.secrets.is_empty() && !self.services.is_empty(), "a pod needs its Secret and service");
                self.created.push(pod.name_any());
                self.store(*pod.clone());
            }
            Write::DeletePod { name, resource_version } => {
                let current = self.pods.get(name).and_then(|pod| pod.resource_version());
                if resource_version.is_none() || *resource_version == current {
                    self.pods.remove(name);
                }
            }
            Write::DeleteService(name) => drop(self.services.remove(name)),
        }
        Ok(())
    }

    fn store(&mut self, mut pod: Pod) {
        pod.metadata.resource_version = Some(self.next_version());
        self.pods.insert(pod.name_any(), Arc::new(pod));
    }

    fn next_version(&mut self) -> String {
        self.version += 1;
        self.version.to_string()
    }

    pub fn assert_no_pod_was_created_twice(&self) {
        assert_eq!(self.created.iter().collect::<BTreeSet<_>>().len(), self.created.len(), "{:?}", self.created);
    }
}

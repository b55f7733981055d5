//! A simulated API server that holds one application, with verbs for what kubelets and users do to its pods.

mod cluster;
mod operator;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ferro_crds::{SparkApplicationStatus, State};
use ferro_operator::reconcile::{Event, Link, NodeFacts, Refusal};
use ferro_operator::runtime::metrics::Metrics;
use ferro_operator::{Application, Config, IngressDefaults, Key, Kind, Object};
use ferro_protocol::Demand;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

pub const DRIVER: &str = "pi-driver";

/// What the operator's caches hold.
#[derive(Clone)]
pub struct Snapshot {
    pub application: Arc<Application>,
    pub pods: BTreeMap<String, Arc<Pod>>,
    pub attachments: Vec<Object>,
}

pub struct World {
    pub config: Config,
    pub now: Timestamp,
    pub object: Value,
    pub pods: BTreeMap<String, Arc<Pod>>,
    pub nodes: BTreeMap<String, NodeFacts>,
    pub objects: BTreeMap<(Kind, String), Object>,
    /// The `spark-defaults.conf` of whatever ConfigMap is asked for.
    pub spark_defaults: Option<String>,
    /// The latest warning about whatever pod is asked about.
    pub pod_warning: Option<String>,
    /// Whether a deleted pod stays, terminating, until it is reaped.
    pub slow_deletes: bool,
    /// Names that a finalizer keeps from going.
    pub held: BTreeSet<String>,
    /// How many creates succeed before one fails with a passing error.
    pub outage_after: Option<usize>,
    /// Whether the application itself has been deleted.
    pub deleted: bool,
    /// Every state that was written, without repeats in a row.
    pub states: Vec<State>,
    pub metrics: Option<Metrics>,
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
        "metadata": {"name": "pi", "namespace": "jobs", "uid": "uid-1", "resourceVersion": "0", "generation": 1},
        "spec": {"type": "Python", "mainApplicationFile": "local:///pi.py", "driver": {}, "executor": {"instances": 2}},
    });
    merge(&mut object, patch);
    object
}

pub fn merge(target: &mut Value, patch: Value) {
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
            ui_service: true,
            ingress: IngressDefaults::default(),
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
            objects: BTreeMap::new(),
            spark_defaults: None,
            pod_warning: None,
            slow_deletes: false,
            held: BTreeSet::new(),
            outage_after: None,
            deleted: false,
            states: Vec::new(),
            metrics: None,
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
        while let Some(name) = self
            .pods
            .values()
            .find(|pod| pod.status.is_none() && pod.metadata.deletion_timestamp.is_none())
            .map(|pod| pod.name_any())
        {
            self.run(&name);
            self.settle();
        }
    }

    pub fn status(&self) -> SparkApplicationStatus {
        let status = self.object.pointer("/status/run").or(self.object.get("status"));
        status.map(|status| serde_json::from_value(status.clone()).unwrap()).unwrap_or_default()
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

    /// The names of the objects of a kind other than pods.
    pub fn names(&self, kind: Kind) -> Vec<&str> {
        self.objects.values().filter(|object| object.kind == kind).map(Object::name).collect()
    }

    pub fn object(&self, kind: Kind, name: &str) -> &Object {
        &self.objects[&(kind, name.to_owned())]
    }

    /// The settings that the driver's pod is given.
    pub fn setting(&self, key: &str) -> Option<String> {
        let driver = self.pod_json(&self.status().driver_info.pod_name.unwrap());
        let mut arguments = driver["spec"]["containers"][0]["args"].as_array().unwrap().iter();
        arguments.find_map(|word| Some(word.as_str()?.strip_prefix(&format!("--conf={key}="))?.to_owned()))
    }

    /// The types of the conditions that hold.
    pub fn conditions(&self) -> Vec<String> {
        self.status().conditions.into_iter().filter(|it| it.status == "True").map(|it| it.type_).collect()
    }
}

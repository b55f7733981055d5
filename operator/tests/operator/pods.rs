//! What the pods look like.

use ferro_operator::Kind;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::world::{DRIVER, World, manifest};

/// The specs of the driver's pod and of an executor's.
pub fn pods(spec: Value) -> [Value; 2] {
    let world = World::running(spec);
    assert_eq!(world.message(), "");
    [DRIVER, &world.executor(1)].map(|name| world.pod_json(name)["spec"].take())
}

pub fn variable<'a>(pod: &'a Value, name: &str) -> &'a Value {
    let variables = pod["containers"][0]["env"].as_array().unwrap();
    let matches: Vec<_> = variables.iter().filter(|variable| variable["name"] == name).collect();
    assert_eq!(matches.len(), 1, "{name}");
    &matches[0]["value"]
}

#[test]
fn the_driver_gets_its_settings_and_its_arguments_as_text() {
    let world = World::submitted(json!({
        "arguments": ["$(FERRO_TOKEN)", "--conf", "a b", "$$"],
        "sparkConf": {"spark.executor.cores": "4", "spark.executor.instances": "9", "my.price": "$(5)"},
        "hadoopConf": {"fs.x": "y"},
    }));
    let container = &world.pod_json(DRIVER)["spec"]["containers"][0];
    assert_eq!(container["command"], json!(["ferro", "driver"]));
    let expected = json!([
        "--conf=my.price=$$(5)",
        format!("--conf=spark.app.id={}", world.status().spark_application_id.unwrap()),
        "--conf=spark.app.name=pi",
        "--conf=spark.executor.cores=4",
        "--conf=spark.executor.instances=2",
        "--conf=spark.executor.memory=1g",
        "--conf=spark.hadoop.fs.x=y",
        "--conf=spark.master=k8s://https://kubernetes.default.svc",
        "--termination-log=/dev/termination-log",
        "--",
        "local:///pi.py",
        "$$(FERRO_TOKEN)",
        "--conf",
        "a b",
        "$$$$",
    ]);
    assert_eq!(container["args"], expected);
}

#[test]
fn executors_reach_the_driver_through_a_service_that_selects_it_alone() {
    let world = World::running(json!({}));
    let name = world.names(Kind::Service)[0];
    let executor = world.pod_json(&world.executor(2));
    assert_eq!(executor["spec"]["containers"][0]["args"][0], format!("--driver={name}:7078"));
    assert_eq!(executor["spec"]["containers"][0]["args"][1], "--id=2");

    let selector = world.object(Kind::Service, name).body["spec"]["selector"].as_object().unwrap();
    let selected = world.pods.values().filter(|pod| selector.iter().all(|(key, value)| *value == pod.labels()[key]));
    assert_eq!(Vec::from_iter(selected.map(|pod| pod.name_any())), [DRIVER]);
}

#[test]
fn memory_is_requested_with_its_overhead() {
    for (spec, request, limit) in [
        (json!({"executor": {"memory": "512m"}}), "896Mi", "896Mi"),
        (json!({"executor": {"memory": "10g"}}), "14336Mi", "14336Mi"),
        (json!({"type": "SQL", "executor": {"memory": "10Gi"}}), "11264Mi", "11264Mi"),
        (json!({"memoryOverheadFactor": "1", "sparkConf": {"spark.executor.memory": "2g"}}), "4096Mi", "4096Mi"),
        (json!({"executor": {"memoryOverhead": "100", "memoryLimit": "2g"}}), "1124Mi", "2048Mi"),
        (json!({"executor": {"memoryLimit": "1.5Gi"}}), "1433Mi", "1536Mi"),
        (json!({"executor": {"memory": "0.5Gi", "memoryLimit": "2000000000"}}), "896Mi", "2000000000"),
        (json!({"executor": {"memory": "2G", "memoryOverhead": "0.5G"}}), "2525Mi", "2525Mi"),
        (
            json!({"sparkConf": {"spark.executor.pyspark.memory": "1g", "spark.memory.offHeap.size": "1g"}}),
            "2457Mi",
            "2457Mi",
        ),
        (
            json!({"sparkConf": {"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "1m"}}),
            "1434Mi",
            "1434Mi",
        ),
        (
            json!({"memoryOverheadFactor": "3", "sparkConf": {"spark.executor.memoryOverheadFactor": "1"}}),
            "2048Mi",
            "2048Mi",
        ),
    ] {
        let [_, executor] = pods(spec);
        let expected = json!({"requests": {"cpu": "1", "memory": request}, "limits": {"memory": limit}});
        assert_eq!(executor["containers"][0]["resources"], expected);
    }
}

#[test]
fn a_pod_has_an_api_token_only_if_its_role_names_an_account() {
    let [driver, executor] = pods(json!({"driver": {"serviceAccount": "etl"}}));
    assert_eq!((&driver["serviceAccountName"], &driver["automountServiceAccountToken"]), (&json!("etl"), &Value::Null));
    assert_eq!(executor["automountServiceAccountToken"], false);
}

#[test]
fn security_contexts_are_merged_over_restricted_defaults() {
    let [driver, executor] = pods(json!({
        "driver": {"podSecurityContext": {"fsGroup": 5}, "securityContext": {"runAsUser": 1000}},
        "executor": {"securityContext": {"runAsUser": 0}},
    }));
    let container = json!({
        "runAsUser": 1000, "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"},
        "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
    });
    assert_eq!(driver["containers"][0]["securityContext"], container);
    assert_eq!(driver["securityContext"], json!({"fsGroup": 5}));
    assert_eq!(executor["containers"][0]["securityContext"]["runAsNonRoot"], false);
}

#[test]
fn a_pod_gets_the_volumes_that_it_mounts_and_a_place_for_scratch_files() {
    let fast = json!({"name": "spark-local-dir-1", "emptyDir": {"medium": "Memory"}});
    let [driver, executor] = pods(json!({
        "volumes": [fast],
        "executor": {"volumeMounts": [{"name": "spark-local-dir-1", "mountPath": "/fast"}]},
    }));
    assert_eq!((&executor["volumes"], variable(&executor, "SPARK_LOCAL_DIRS")), (&json!([fast]), &json!("/fast")));
    assert_eq!(driver["volumes"], json!([{"name": "ferro-volume-0", "emptyDir": {}}]));
    assert_eq!(variable(&driver, "SPARK_LOCAL_DIRS"), &driver["containers"][0]["volumeMounts"][0]["mountPath"]);
}

#[test]
fn env_keeps_kubernetes_references_and_env_vars_are_text() {
    let [driver, _] = pods(json!({"driver": {
        "envVars": {"TEXT": "$(HOME)", "SPARK_LOCAL_DIRS": "/mine"},
        "env": [{"name": "BUILT", "value": "$(TEXT)/x"}],
        "secrets": [{"name": "gcp", "path": "/gcp/", "secretType": "GCPServiceAccount"}],
    }}));
    assert_eq!(variable(&driver, "TEXT"), "$$(HOME)");
    assert_eq!(variable(&driver, "BUILT"), "$(TEXT)/x");
    assert_eq!(variable(&driver, "SPARK_LOCAL_DIRS"), "/mine");
    assert_eq!(variable(&driver, "GOOGLE_APPLICATION_CREDENTIALS"), "/gcp/key.json");
}

#[test]
fn a_roles_image_wins_over_the_applications_which_wins_over_the_charts() {
    let images = |spec| pods(spec).map(|pod| pod["containers"][0]["image"].clone());
    assert_eq!(images(json!({"executor": {"image": "own"}})), ["ferro:default", "own"]);
    assert_eq!(images(json!({"image": "shared", "driver": {"image": "own"}})), ["own", "shared"]);
}

#[test]
fn pods_carry_the_applications_labels_but_for_kueues() {
    let labels = json!({"team": "a", "kueue.x-k8s.io/queue-name": "q", "spark-role": "mine"});
    let mut world = World::new(manifest(json!({"metadata": {"labels": labels}})));
    world.settle();
    let labels = world.pods[DRIVER].labels();
    assert_eq!((&*labels["team"], &*labels["spark-role"]), ("a", "driver"));
    assert!(!labels.contains_key("kueue.x-k8s.io/queue-name"));
}

//! No field of the spec is dropped silently.

use std::collections::BTreeSet;

use ferro_crds::{SparkApplication, State};
use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::world::World;

/// For each field, a value that asks for something.
fn application_samples() -> Value {
    json!({
        "type": "Scala", "mainApplicationFile": "/other.py", "arguments": ["x"], "mode": "client",
        "sparkVersion": "4.2.1", "pythonVersion": "2", "image": "x", "imagePullPolicy": "Never",
        "imagePullSecrets": ["x"], "sparkConf": {"x": "y"}, "hadoopConf": {"x": "y"}, "nodeSelector": {"x": "y"},
        "memoryOverheadFactor": "2", "failureRetries": 1, "retryInterval": 1,
        "suspend": true, "driverPodDisruptionBudget": true,
        "dynamicAllocation": {"enabled": true}, "deps": {"pyFiles": ["x"]}, "sparkConfigMap": "x",
        "hadoopConfigMap": "x", "monitoring": {"exposeDriverMetrics": false, "exposeExecutorMetrics": true},
        "sparkUIOptions": {"servicePort": 1}, "driverIngressOptions": [{"servicePort": 1}], "mainClass": "x",
        "proxyUser": "x", "batchScheduler": "volcano", "batchSchedulerOptions": {"queue": "x"},
    })
}

fn role_samples() -> Value {
    json!({
        "cores": 2, "coreRequest": "2", "coreLimit": "2", "memory": "2g", "memoryOverhead": "2g", "memoryLimit": "9g",
        "gpu": {"name": "example.com/gpu", "quantity": 1}, "image": "x", "serviceAccount": "x", "javaOptions": "-Xmx1g",
        "labels": {"x": "y"}, "annotations": {"x": "y"}, "env": [{"name": "X"}], "envFrom": [{"prefix": "X"}],
        "envVars": {"X": "y"}, "envSecretKeyRefs": {"X": {"name": "x", "key": "y"}},
        "volumeMounts": [{"name": "undeclared", "mountPath": "/x"}], "configMaps": [{"name": "x", "path": "/x"}],
        "secrets": [{"name": "x", "path": "/x"}], "affinity": {"nodeAffinity": {}}, "tolerations": [{"key": "x"}],
        "nodeSelector": {"x": "y"}, "schedulerName": "x", "priorityClassName": "x",
        "podSecurityContext": {"fsGroup": 1}, "securityContext": {"runAsUser": 1}, "lifecycle": {"preStop": {}},
        "dnsConfig": {"searches": ["x"]}, "hostAliases": [{"ip": "10.0.0.1"}], "hostNetwork": true,
        "shareProcessNamespace": true, "terminationGracePeriodSeconds": 1, "ports": [{"containerPort": 1}],
        "sidecars": [{"name": "x"}], "initContainers": [{"name": "x"}], "template": {"spec": {"hostname": "x"}},
        "podName": "x", "serviceAnnotations": {"x": "y"}, "serviceLabels": {"x": "y"}, "kubernetesMaster": "x",
        "instances": 3, "deleteOnTermination": false,
    })
}

fn objects(world: &World) -> Value {
    json!([world.pods, format!("{:?}", world.objects)])
}

/// Driven by the schema, so a field that is added to the types fails here until it is handled.
#[test]
fn every_field_changes_the_pods_or_is_named_in_a_failure_or_a_warning() {
    let definition = serde_json::to_value(SparkApplication::crd()).unwrap();
    let schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    let fields = |schema: &Value| BTreeSet::from_iter(schema["properties"].as_object().unwrap().keys().cloned());

    let mut cases = Vec::new();
    for field in fields(schema) {
        match field.as_str() {
            "driver" | "executor" => cases.extend(
                fields(&schema["properties"][&field])
                    .into_iter()
                    .map(|inner| (format!("spec.{field}.{inner}"), json!({&field: {&inner: role_samples()[&inner]}}))),
            ),
            // A volume does nothing until a role mounts it, and the other two only once a run has ended.
            "volumes" | "restartPolicy" | "timeToLiveSeconds" => {}
            _ => cases.push((format!("spec.{field}"), json!({&field: application_samples()[&field]}))),
        }
    }
    assert!(cases.len() > 100);

    let plain = World::running(json!({}));
    for (path, spec) in cases {
        let world = World::running(spec);
        if world.state() == State::Failed {
            assert!(world.message().contains(&path), "{path}: {}", world.message());
            assert!(world.created.is_empty());
        } else {
            let warned = world.events.iter().any(|event| event.warning && event.note.contains(&path));
            assert!(warned || objects(&world) != objects(&plain), "{path} is dropped silently");
        }
    }
}

#[test]
fn fields_that_ask_for_what_happens_anyway_are_accepted() {
    let world = World::running(json!({
        "proxyUser": "", "mode": "cluster", "pythonVersion": "3", "suspend": false, "deps": {}, "dynamicAllocation": {"enabled": false},
        "restartPolicy": {"type": "Never", "onFailureRetryInterval": 5}, "executor": {"deleteOnTermination": true},
        "sparkConf": {"spark.dynamicAllocation.enabled": "false"},
    }));
    assert_eq!(objects(&world).to_string().matches("\"containers\"").count(), 3);
    assert!(world.events.iter().all(|event| !event.warning));
}

#[test]
fn all_jvm_tuning_is_named_in_one_warning() {
    let world = World::running(json!({
        "driver": {"javaOptions": "-Xss4m"},
        "sparkConf": {"spark.executor.extraJavaOptions": "-XX:+UseG1GC"},
    }));
    let warnings = Vec::from_iter(world.events.iter().filter(|event| event.warning).map(|event| &*event.note));
    let fields = "spec.driver.javaOptions, spec.sparkConf[spark.executor.extraJavaOptions]";
    assert_eq!(warnings, [format!("Ferro has no JVM, so these have no effect: {fields}.")]);
    assert_eq!(world.state(), State::Running);
}

#[test]
fn a_mistake_fails_the_application_with_a_message_that_names_it() {
    for (spec, message) in [
        (
            json!({"type": "Java", "proxyUser": "x", "restartPolicy": {"type": "Always"}}),
            "runs the types Python and SQL. Ferro does not support spec.proxyUser",
        ),
        (json!({"deps": {"jars": ["a.jar"]}}), "spec.deps.jars needs a JVM"),
        (json!({"type": "SQL", "arguments": ["x"]}), "spec.arguments with type SQL"),
        (json!({"driver": {"memory": "lots"}}), "spec.driver.memory: The value 'lots'"),
        (json!({"driver": {"podName": "../secrets/x"}}), "spec.driver.podName"),
        (json!({"driver": {"envVars": {"FERRO_TOKEN": "x"}}}), "spec.driver sets the variable FERRO_TOKEN"),
        (json!({"executor": {"labels": {"spark-role": "driver"}}}), "spec.executor.labels sets spark-role"),
        (json!({"executor": {"instances": 0}}), "spark.executor.instances must be 1 or more"),
        (json!({"executor": {"instances": 5001}}), "at most 5000 executors"),
        (json!({"sparkConfigMap": "../secrets/x"}), "spec.sparkConfigMap"),
        (json!({"driver": {"template": {"spec": {"containers": 7}}}}), "spec.driver.template is malformed"),
        (json!({"driverIngressOptions": [{"servicePort": 1}, {"servicePort": 1}]}), "a servicePort of its own"),
        (json!({"sparkConf": {"spark.kubernetes.driver.podTemplateFile": "x"}}), "podTemplateFile]"),
        (json!({"sparkConf": {"spark.kubernetes.driver.volumes.nfs.x.mount.path": "/x"}}), "options.path is missing"),
        (json!({"memoryOverheadFactor": "NaN"}), "memoryOverheadFactor must be"),
        (json!({"sparkConf": {"a=b": "c"}}), "the key 'a=b'"),
        (json!({"sparkConf": {"spark.master": "local"}}), "spec.sparkConf[spark.master] is the operator's to set"),
        (json!({"sparkConf": {"spark.kubernetes.namespace": "x"}}), "spec.sparkConf[spark.kubernetes.namespace]"),
    ] {
        let world = World::submitted(spec);
        assert_eq!((world.state(), world.created.len(), world.objects.len()), (State::Failed, 0, 0));
        assert!(world.message().contains(message), "{}", world.message());
    }
}

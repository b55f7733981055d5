//! Pod templates, other containers, and the settings that describe pods.

use serde_json::{Value, json};

use crate::pods::{pods, variable};
use crate::world::{DRIVER, World};

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

#[test]
fn fields_are_applied_over_the_template() {
    let main = json!({
        "name": "executor", "image": "template", "env": [{"name": "A", "value": "a"}],
        "volumeMounts": [{"name": "spark-local-dir-1", "mountPath": "/fast"}],
        "resources": {"requests": {"cpu": 9, "memory": "1Mi", "ephemeral-storage": "1Gi"}},
    });
    let template = json!({"spec": {
        "containers": [{"name": "first"}, main], "volumes": [{"name": "spark-local-dir-1", "emptyDir": {}}],
        "tolerations": [{"key": "a"}], "nodeSelector": {"a": "1", "b": "1"}, "schedulerName": "a", "hostname": "kept",
        "restartPolicy": "Always", "terminationGracePeriodSeconds": 77,
    }});
    let [_, pod] = pods(json!({"volumes": [{"name": "shared", "emptyDir": {}}], "executor": {
        "template": template, "tolerations": [{"key": "b"}], "nodeSelector": {"b": "2"}, "schedulerName": "b",
        "sidecars": [{"name": "second", "volumeMounts": [{"name": "shared", "mountPath": "/shared"}]}],
    }}));

    assert_eq!(names(&pod["containers"]), ["spark-kubernetes-executor", "first", "second"]);
    assert_eq!(names(&pod["volumes"]), ["spark-local-dir-1", "shared"]);
    assert_eq!(
        [variable(&pod, "A"), variable(&pod, "SPARK_LOCAL_DIRS"), &pod["containers"][0]["image"]],
        ["a", "/fast", "template"]
    );
    assert_eq!(
        pod["containers"][0]["resources"]["requests"],
        json!({"cpu": "1", "memory": "1433Mi", "ephemeral-storage": "1Gi"})
    );
    assert_eq!(
        (&pod["tolerations"], &pod["nodeSelector"]),
        (&json!([{"key": "a"}, {"key": "b"}]), &json!({"a": "1", "b": "2"}))
    );
    assert_eq!([&pod["schedulerName"], &pod["hostname"], &pod["restartPolicy"]], ["b", "kept", "Never"]);
    assert_eq!(pod["terminationGracePeriodSeconds"], 77);
}

#[test]
fn a_template_cannot_move_or_disown_a_pod_and_what_it_cannot_set_is_named() {
    let labels = json!({"team": "a", "spark-exec-id": "1", "spark-role": "x"});
    let metadata = json!({"name": "x", "namespace": "kube-system", "ownerReferences": [], "labels": labels});
    let template = json!({"metadata": metadata, "spec": {"securityContext": {"capabilities": {}, "fsGroup": 1}}});
    let world = World::running(json!({"driver": {"template": template}}));
    let metadata = &world.pod_json(DRIVER)["metadata"];
    assert_eq!(
        [&metadata["namespace"], &metadata["labels"]["team"], &metadata["labels"]["spark-role"]],
        ["jobs", "a", "driver"]
    );
    assert_eq!(world.executor_ids(), [1, 2]);

    let warning = &world.events.iter().find(|event| event.warning).unwrap().note;
    for field in ["metadata.name,", "metadata.namespace", "metadata.ownerReferences", "securityContext.capabilities"] {
        assert!(warning.contains(field), "{warning}");
    }
    assert!(!warning.contains("fsGroup"));
}

#[test]
fn the_settings_of_spark_submit_build_the_same_pods_as_the_fields() {
    let settings = [
        ("namespace", "jobs"),
        ("container.image.pullPolicy", "Never"),
        ("container.image.pullSecrets", "a, b"),
        ("authenticate.driver.serviceAccountName", "etl"),
        ("node.selector.example.com/pool", "x"),
        ("scheduler.name", "both"),
        ("executor.scheduler.name", "own"),
        ("executor.container.image", "image"),
        ("executor.secrets.keys", "/keys"),
        ("executor.secretKeyRef.PASSWORD", "keys:password"),
        ("driverEnv.A", "a"),
    ];
    let mut settings = Value::from_iter(settings.map(|(key, value)| (format!("spark.kubernetes.{key}"), value)));
    settings["spark.executorEnv.B"] = json!("b");
    let fields = json!({
        "imagePullPolicy": "Never", "imagePullSecrets": ["a", "b"], "nodeSelector": {"example.com/pool": "x"},
        "driver": {"serviceAccount": "etl", "schedulerName": "both", "envVars": {"A": "a"}},
        "executor": {
            "schedulerName": "own", "image": "image", "secrets": [{"name": "keys", "path": "/keys"}],
            "envSecretKeyRefs": {"PASSWORD": {"name": "keys", "key": "password"}}, "envVars": {"B": "b"},
        },
    });
    let without_arguments = |spec| pods(spec).map(|mut pod| (pod["containers"][0]["args"].take(), pod).1);
    assert_eq!(without_arguments(json!({ "sparkConf": settings })), without_arguments(fields));
}

#[test]
fn volumes_can_be_given_as_settings() {
    let options = [("mount.path", "/fast"), ("options.claimName", "OnDemand"), ("options.sizeLimit", "5Gi")];
    let key = |option| format!("spark.kubernetes.executor.volumes.persistentVolumeClaim.spark-local-dir-1.{option}");
    let [driver, executor] =
        pods(json!({"sparkConf": Value::from_iter(options.map(|(option, value)| (key(option), value)))}));
    assert_eq!(
        executor["volumes"][0]["ephemeral"]["volumeClaimTemplate"]["spec"]["resources"]["requests"]["storage"],
        "5Gi"
    );
    assert_eq!(
        [variable(&driver, "SPARK_LOCAL_DIRS"), variable(&executor, "SPARK_LOCAL_DIRS")],
        ["/var/data/spark", "/fast"]
    );
}

#[test]
fn deps_join_the_settings_that_the_driver_fetches_by() {
    let deps = json!({"files": ["a", "b"], "pyFiles": ["c.zip"], "archives": ["d.tar#e"]});
    let world = World::submitted(json!({"deps": deps, "sparkConf": {"spark.files": "z"}}));
    let settings = ["spark.files", "spark.submit.pyFiles", "spark.archives"].map(|key| world.setting(key).unwrap());
    assert_eq!(settings, ["z,a,b", "c.zip", "d.tar#e"]);
}

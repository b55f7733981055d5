//! `SparkConnect`.

use ferro_operator::Kind;
use serde_json::{Value, json};

use crate::world::{World, merge};

const SERVER: &str = "shared-server";

fn applied(patch: Value) -> World {
    let mut object = json!({
        "kind": "SparkConnect",
        "metadata": {"name": "shared", "namespace": "jobs", "uid": "uid-1", "resourceVersion": "0", "generation": 1},
        "spec": {"server": {}, "executor": {"instances": 2}},
    });
    merge(&mut object, patch);
    let mut world = World::new(object);
    world.settle();
    world
}

fn state(world: &World) -> (&str, &str) {
    let status = &world.object["status"];
    (status["state"].as_str().unwrap(), status["conditions"][0]["message"].as_str().unwrap())
}

#[test]
fn a_server_is_ready_once_it_listens() {
    let mut world = applied(json!({}));
    world.schedule(SERVER, "node-1");
    world.set_container(SERVER, "Running", json!({"running": {}}));
    world.settle();
    world.run_all_pods();
    assert_eq!(state(&world), ("Provisioning", ""));
    world.run(SERVER);
    world.settle();

    let status = &world.object["status"];
    assert_eq!((state(&world).0, &status["executors"]), ("Ready", &json!({"running": 2})));
    assert_eq!(status["server"], json!({"podName": SERVER, "podIp": "10.0.0.9", "serviceName": SERVER}));
    assert_eq!(Vec::from_iter(world.pods.keys()), ["shared-exec-1", "shared-exec-2", SERVER]);
    let pod = world.pod_json(SERVER);
    assert_eq!(pod["metadata"]["labels"]["spark-role"], "connect-server");
    assert_eq!(pod["spec"]["containers"][0]["args"].as_array().unwrap().last().unwrap(), "--serve");
    assert_eq!(world.setting("spark.ferro.connect.tls.keyFile").unwrap(), "/etc/ferro/tls/tls.key");
    let hosts = world.object(Kind::Secret, "shared-credentials").body.as_array().unwrap();
    assert!(hosts.contains(&json!("shared-server.jobs.svc")));
    assert!(!world.pod_json("shared-exec-1").to_string().contains("shared-credentials"));
}

#[test]
fn a_new_image_or_a_failure_leads_to_a_new_server_with_the_same_address_and_credentials() {
    let mut world = applied(json!({}));
    world.run_all_pods();
    let lasting = |world: &World| {
        [world.object(Kind::Service, SERVER).clone(), world.object(Kind::Secret, "shared-credentials").clone()]
    };
    let before = lasting(&world);

    world.edit(json!({"image": "newer"}));
    world.settle();
    world.run_all_pods();
    assert_eq!(
        (state(&world).0, &world.pod_json(SERVER)["spec"]["containers"][0]["image"]),
        ("Ready", &json!("newer"))
    );

    world.exit(SERVER, 1, "Error", "it crashed");
    world.settle();
    assert_eq!(state(&world), ("NotReady", "it crashed"));
    world.wait(world.wake_after.unwrap().as_secs());
    world.run_all_pods();
    assert_eq!((state(&world).0, world.pods.len(), lasting(&world)), ("Ready", 3, before));
}

#[test]
fn the_service_follows_the_manifest_and_keeps_the_ui_inside_the_cluster() {
    let ports = |world: &World, name| {
        let ports = world.object(Kind::Service, name).body["spec"]["ports"].as_array().unwrap();
        Vec::from_iter(ports.iter().map(|port| port["port"].as_i64().unwrap()))
    };
    let mut world = applied(json!({}));
    world.run_all_pods();
    assert_eq!(ports(&world, SERVER), [15002, 4040]);
    world.edit(json!({"server": {"service": {"metadata": {"name": "door"}, "spec": {"type": "LoadBalancer"}}}}));
    world.settle();
    world.run_all_pods();
    assert_eq!((ports(&world, "door"), world.names(Kind::Service).contains(&SERVER)), (vec![15002], false));
}

#[test]
fn with_its_own_token_and_certificate_nothing_is_generated() {
    let settings = json!({"spark.ferro.kubernetes.connect.tokenSecret": "mine", "spark.ferro.kubernetes.connect.tlsSecret": "tls"});
    let world = applied(json!({"spec": {"sparkConf": settings}}));
    let pod = world.pod_json(SERVER).to_string();
    assert!(pod.contains(r#""name":"mine""#) && pod.contains(r#""secretName":"tls""#));
    assert_eq!(world.names(Kind::Secret).len(), 1);
}

#[test]
fn a_mistake_fails_the_server_until_it_is_mended() {
    for (server, message) in [
        (json!({"memory": "lots"}), "spec.server.memory"),
        (json!({"service": {"metadata": {"namespace": "other"}}}), "own namespace"),
        (json!({"service": {"spec": {"externalIPs": ["192.0.2.1"]}}}), "externalIPs"),
    ] {
        let mut world = applied(json!({"spec": {"server": server}}));
        assert!(state(&world).0 == "Failed" && state(&world).1.contains(message), "{:?}", state(&world));
        world.edit(json!({"server": {"memory": null, "service": null}}));
        world.settle();
        world.run_all_pods();
        assert_eq!(state(&world).0, "Ready");
    }
}

#[test]
fn another_operators_server_is_left_alone() {
    let world = applied(json!({"status": {"state": "Ready", "server": {"podName": SERVER}}}));
    assert!(world.created.is_empty() && world.states.is_empty());
}

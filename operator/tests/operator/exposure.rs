//! Services, ingresses, the disruption budget and Prometheus.

use ferro_operator::Kind;
use serde_json::{Value, json};

use crate::world::{DRIVER, World, manifest};

#[test]
fn the_ui_gets_a_service_and_an_ingress_which_the_status_names() {
    let options = json!({"servicePort": 80, "serviceLabels": {"a": "b"}, "ingressTLS": [{"secretName": "tls"}]});
    let mut world =
        World::new(manifest(json!({"spec": {"sparkUIOptions": options, "sparkConf": {"spark.ui.port": "4045"}}})));
    world.config.ingress.url_format = "spark.example.com/{{ $appNamespace }}/{{$appName}}/".to_owned();
    world.settle();
    world.run_all_pods();

    let expected = json!({
        "podName": DRIVER, "webUIServiceName": "pi-ui-svc", "webUIPort": 80, "webUIAddress": "10.1.0.1:80",
        "webUIIngressName": "pi-ui-ingress", "webUIIngressAddress": "https://spark.example.com/jobs/pi/",
    });
    assert_eq!(world.object["status"]["driverInfo"], expected);
    let port = json!([{"name": "spark-driver-ui-port", "port": 80, "targetPort": 4045}]);
    assert_eq!(world.object(Kind::Service, "pi-ui-svc").body["spec"]["ports"], port);
    let route = &world.object(Kind::Ingress, "pi-ui-ingress").body["spec"]["rules"][0]["http"]["paths"][0];
    assert_eq!(route["path"], "/jobs/pi(/|$)(.*)");
    assert_eq!(route["backend"], json!({"service": {"name": "pi-ui-svc", "port": {"number": 80}}}));
    assert_eq!(world.setting("spark.ui.proxyBase").unwrap(), "/jobs/pi");
}

#[test]
fn other_ports_get_their_own_and_a_ui_that_is_off_gets_none() {
    let extra =
        json!([{"servicePort": 8888, "servicePortName": "lab", "ingressURLFormat": "{{$appName}}.example.com"}]);
    let world = World::running(json!({"driverIngressOptions": extra, "sparkConf": {"spark.ui.enabled": "false"}}));
    assert_eq!(
        (&world.names(Kind::Service)[1..], world.names(Kind::Ingress)),
        (&["pi-driver-8888"][..], vec!["pi-ing-8888"])
    );
    assert_eq!(world.object(Kind::Ingress, "pi-ing-8888").body["spec"]["rules"][0]["host"], "pi.example.com");
}

#[test]
fn a_service_that_is_deleted_is_made_again() {
    let mut world = World::running(json!({"driverPodDisruptionBudget": true}));
    world.objects.retain(|(kind, _), _| *kind == Kind::Secret);
    world.settle();
    assert_eq!((world.names(Kind::Service).len(), world.names(Kind::Budget)), (2, vec![DRIVER]));
}

#[test]
fn pods_are_annotated_for_prometheus_as_monitoring_says() {
    let scraped = |spec| {
        let world = World::running(spec);
        [DRIVER, &world.executor(1)].map(|name| {
            let pod = world.pod_json(name);
            let port = pod["metadata"]["annotations"]["prometheus.io/port"].as_str()?.parse::<u16>().unwrap();
            let ports = pod["spec"]["containers"][0]["ports"].as_array().unwrap();
            assert!(ports.iter().any(|declared| declared["containerPort"] == port));
            Some(port)
        })
    };
    assert_eq!(scraped(json!({})), [Some(4040); 2]);
    assert_eq!(scraped(json!({"executor": {"hostNetwork": true}})), [Some(4040), None]);

    let monitoring: Value = json!({"monitoring": {
        "exposeDriverMetrics": false, "exposeExecutorMetrics": true, "metricsProperties": "a=b\nc=d", "prometheus": {"port": 8090},
    }});
    assert_eq!(scraped(monitoring.clone()), [None, Some(8090)]);
    let settings = ["spark.ferro.metrics.port", "spark.ferro.metrics.properties"];
    assert_eq!(settings.map(|key| World::submitted(monitoring.clone()).setting(key).unwrap()), ["8090", "a=b\nc=d"]);
}

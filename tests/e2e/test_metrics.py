"""An application's metrics reach a real Kafka, and a real Prometheus by scraping and through the chart's bridge."""

import json
import re

import pytest

from e2e.harness import CLUSTER, REPOSITORY, Namespace, run
from metrics.jobs import ROUNDS, Rounds
from metrics.kafka import PASSWORD, PATIENT, SINK, Kafka
from metrics.prometheus import MONITORING, complaints, dashboard_queries, scraping, series_used
from metrics.tools import Machine
from waiting import wait_until

CONTROL = Machine(run(CLUSTER, "address").strip(), [CLUSTER, "exec", "control"])
OPERATOR = Namespace("ferro")


def render(template, **monitoring):
    """One of the chart's monitoring templates, with the values of the release that is deployed."""
    values = json.loads(run("helm", "get", "values", "ferro", "--namespace=ferro", "--output=json"))
    command = ["template", "ferro", str(REPOSITORY / "charts/ferro"), f"--show-only=templates/monitoring/{template}"]
    return run("helm", *command, "--values=-", stdin=json.dumps(values | {"monitoring": monitoring}))


def parsed(manifests):
    """As objects. The cluster does not know the Prometheus Operator's kinds, so it is not asked."""
    command = ["kubectl", "annotate", "--local", "--filename=-", "--output=json", "parsed=true"]
    return [json.loads(run(*command, stdin=manifest)) for manifest in manifests.split("---\n")[1:]]


def scrape_job(name, monitor, namespace):
    """Scrapes as a PodMonitor says. Debian's Prometheus cannot discover pods, so their targets are listed for it."""
    expressions = monitor["spec"]["selector"]["matchExpressions"]
    selector = ",".join(f"{it['key']} {it['operator'].lower()} ({','.join(it['values'])})" for it in expressions)
    targets = [
        {
            "targets": [f"{pod['status']['podIP']}:{port['containerPort']}"],
            "labels": {"container": container["name"]}
            | {
                "__meta_kubernetes_pod_annotation_" + re.sub(r"\W", "_", key): value
                for key, value in pod["metadata"].get("annotations", {}).items()
            },
        }
        for pod in namespace.items("pods", f"--selector={selector}", "--field-selector=status.phase=Running")
        for container in pod["spec"]["containers"]
        for port in container.get("ports", [])
    ]
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    relabelings = [
        {re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key): value for key, value in relabeling.items()}
        for relabeling in endpoint["relabelings"]
    ]
    return {
        "job_name": name,
        "metrics_path": endpoint["path"],
        "static_configs": targets,
        "relabel_configs": relabelings,
    }


@pytest.fixture
def kafka(tmp_path):
    with Kafka(CONTROL, tmp_path) as kafka:
        yield kafka


def deploy_bridge(namespace, kafka):
    options = kafka.secure_client() | {"sasl.password": PASSWORD, "ssl.ca.location": "/etc/ferro/kafka/ca.pem"}
    properties = "".join(f"{key}={value}\n" for key, value in options.items())
    files = {"consumer.properties": properties, "ca.pem": kafka.certificate.read_text()}
    namespace.create("Secret", "kafka", stringData=files)
    bridge = {"enabled": True, "kafkaBrokers": kafka.secure_address, "existingSecret": "kafka"}
    (deployment,) = parsed(render("bridge.yaml", bridge=bridge))
    namespace.create("Deployment", "bridge", "apps/v1", spec=deployment["spec"])
    namespace.kubectl("rollout", "status", "deployment/bridge", "--timeout=180s")


def test_kafka_and_prometheus_count_what_the_job_did(namespace, kafka, tmp_path):
    lines = f"{SINK}.class=org.apache.spark.metrics.sink.MyKafkaSink\n{SINK}.kafka-brokers={kafka.address}\n"
    monitoring = {"exposeDriverMetrics": True, "exposeExecutorMetrics": True, "metricsProperties": lines}
    application = namespace.submit(
        ROUNDS, {"arguments": ["/tmp"], "sparkConf": PATIENT, "monitoring": monitoring, "executor": {"instances": 2}}
    )
    deploy_bridge(namespace, kafka)
    application.wait_for_log("application ")
    application.wait_for_executors(1, 2)
    rounds = Rounds(application.log)

    def reporters():
        return {record.headers["executor_id"] for record in kafka.records(rounds.application())}

    wait_until(lambda: reporters() == {"driver", "1", "2"}, what="records from every process")
    applications, services = parsed(render("podmonitors.yaml", podMonitor={"enabled": True}))
    jobs = [("direct", applications, namespace), ("bridge", services, namespace), ("operator", services, OPERATOR)]
    with scraping(CONTROL, tmp_path, [scrape_job(*job) for job in jobs]) as prometheus:
        namespace.kubectl("exec", application.driver, "--", "touch", "/tmp/stop")
        wait_until(rounds.count, what="the last round")
        prometheus.wait_for_counts(rounds, "direct")
        prometheus.wait_for_data('count(up{job="direct"}) == 3 and count(count by (job) (up)) == 3 and min(up) == 1')
        for target in prometheus.values("up", "instance"):
            found = complaints(CONTROL.run("busybox", "wget", "-qO-", f"http://{target}/metrics"))
            # The operator also has kubeflow's series, under names that predate promtool's conventions.
            assert [complaint for complaint in found if not complaint.startswith("spark_")] == []
        for query in [*series_used(), *dashboard_queries()]:
            prometheus.wait_for_data(query)

        namespace.kubectl("exec", application.driver, "--", "touch", "/tmp/end")
        application.wait_for_end("COMPLETED")
        prometheus.wait_for_counts(rounds, "bridge")
    rounds.wait_for_counts(kafka)


def test_a_job_shorter_than_the_period_is_reported_as_its_pods_end(namespace, kafka):
    application = namespace.submit(ROUNDS, {"sparkConf": kafka.sink() | {f"{SINK}.unit": "days"}})
    application.wait_for_end("COMPLETED")
    Rounds(application.log).wait_for_counts(kafka)


def test_the_chart_carries_the_rules_and_the_dashboard_whole():
    (rules,) = parsed(render("rules.yaml", rules={"enabled": True, "labels": {"release": "mine"}}))
    alerts = [rule["alert"] for group in rules["spec"]["groups"] for rule in group["rules"]]
    assert alerts == re.findall(r"alert: (\w+)", (MONITORING / "rules.yaml").read_text())
    assert rules["metadata"]["labels"]["release"] == "mine"
    (dashboard,) = parsed(render("dashboard.yaml", dashboard={"enabled": True}))
    assert dashboard["data"] == {"ferro.json": (MONITORING / "dashboard.json").read_text()}
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"

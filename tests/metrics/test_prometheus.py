"""A real Prometheus scrapes a driver, its executors and the bridge."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from e2e.harness import run
from metrics.jobs import TASKS, Bridge, Rounds, driver_address, fetch, start_rounds
from metrics.kafka import SINK
from metrics.prometheus import MONITORING, Prometheus, complaints, dashboard_queries, scraping, series_used
from metrics.tools import Machine, prometheus_program
from submitting import CLUSTER


@dataclass
class Scene:
    rounds: Rounds
    driver: str
    addresses: list[str]
    prometheus: Prometheus


@pytest.fixture(scope="module")
def scene(kafka, ferro, tmp_path_factory):
    """An application that has done its work and is still up."""
    folder = tmp_path_factory.mktemp("scene")
    (folder / "stop").touch()
    servlet = "spark.metrics.conf.*.sink.prometheusServlet"
    settings = kafka.sink() | {
        f"{SINK}.topic": "bridged",
        f"{servlet}.class": "org.apache.spark.metrics.sink.PrometheusServlet",
        f"{servlet}.path": "/metrics/prometheus",
        "spark.ui.port": "0",
    }
    bridge = Bridge.start(ferro, folder, f"--kafka-brokers={kafka.address}", "--topic=bridged")
    with bridge.daemon, start_rounds(ferro, folder, CLUSTER, settings) as job:

        def executors():
            found = re.findall(r"http://([\w.:]+)/metrics\b", job.output())
            return found if len(found) == 2 else None

        rounds = Rounds(job.output)
        job.wait_for("the answer", rounds.count)
        driver = driver_address(job)
        processes = [driver, *job.wait_for("both executors", executors)]
        jobs = [
            {"job_name": name, "metrics_path": path, "static_configs": [{"targets": targets}]}
            for name, path, targets in [
                ("direct", "/metrics", processes),
                ("bridge", "/metrics", [bridge.address]),
                ("servlet", "/metrics/prometheus", [driver]),
            ]
        ]
        with scraping(Machine.loopback(), folder, jobs) as prometheus:
            for name in ("direct", "bridge"):
                prometheus.wait_for_counts(rounds, name)
            yield Scene(rounds, driver, [*processes, bridge.address], prometheus)


def test_promtool_accepts_every_page(scene):
    assert [complaints(fetch(address)) for address in scene.addresses] == [[]] * 4


def test_the_bridge_serves_what_scraping_does_with_the_same_types(scene):
    def shapes(addresses):
        lines = [line for address in addresses for line in fetch(address).splitlines() if "ferro_bridge_" not in line]
        return {line if line.startswith("#") else line.rpartition(" ")[0] for line in lines}

    *processes, bridge = scene.addresses
    assert "# TYPE ferro_dag_scheduler_message_processing_time_seconds histogram" in shapes(processes)
    scene.prometheus.daemon.wait_for("the same series", lambda: shapes(processes) == shapes([bridge]))


def test_the_servlet_has_sparks_series_names(scene):
    prefix = "metrics_" + re.sub(r"\W", "_", scene.rounds.application()) + "_driver"
    scene.prometheus.wait_for_data(f'{prefix}_appStatus_tasks_completedTasks_Count{{type="counters"}} == {TASKS}')
    scene.prometheus.wait_for_data(f'{prefix}_DAGScheduler_job_activeJobs_Value{{type="gauges"}} == 0')
    scene.prometheus.wait_for_data(f'{prefix}_DAGScheduler_messageProcessingTime_99thPercentile{{type="timers"}} > 0')


def test_memory_and_cpu_are_measured_in_every_process(scene):
    for series in ("ferro_process_cpu_seconds_total", "ferro_process_resident_memory_bytes"):
        scene.prometheus.wait_for_data(f'count({series}{{job="direct"}} > 0.001) == 3')
    scene.prometheus.wait_for_data('ferro_python_resident_memory_bytes{executor_id="driver"} > 1e7')


def test_the_dashboard_and_the_rules_use_only_series_that_exist(scene):
    """The operator's are checked on the cluster."""
    used = {series for series in series_used() if not series.startswith("ferro_operator_")}
    assert len(used) > 25 and used - scene.prometheus.sums('job=~"direct|bridge"').keys() == set()
    for query in dashboard_queries():
        if "ferro_operator_" not in query:
            scene.prometheus.wait_for_data(query)


def test_the_dashboard_counts_once_what_is_both_scraped_and_bridged(scene):
    (query,) = (query for query in dashboard_queries() if "completed_tasks" in query and "rate" not in query)
    assert scene.prometheus.values(query, "") == {"": TASKS}


def test_promtool_accepts_the_rules_and_each_fires_when_it_should():
    cases = Path(__file__).with_name("alerts.yaml")
    run(prometheus_program("promtool"), "check", "rules", "--lint-fatal", str(MONITORING / "rules.yaml"))
    run(prometheus_program("promtool"), "test", "rules", str(cases))
    alerts = set(re.findall(r"alert: (\w+)", (MONITORING / "rules.yaml").read_text()))
    assert alerts == set(re.findall(r'alertname="(\w+)"', cases.read_text()))

"""The Kafka sink, with a real broker and Kafka's own consumer."""

import json
import socket
import time

import pytest

from metrics.jobs import ROUNDS, Rounds, driver_address, fetch, flags, start_rounds
from metrics.kafka import PASSWORD, PATIENT, SINK
from submitting import CLUSTER
from waiting import wait_until

DROPPING = "is dropping records"


def finished(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return Rounds(lambda: done.stdout)


def test_two_lines_in_metrics_properties_report_a_short_job(kafka, submit):
    lines = f"{SINK}.class=org.apache.spark.metrics.sink.MyKafkaSink\n{SINK}.kafka-brokers={kafka.address}\n"
    folder = submit.write(lines, "conf/metrics.properties").parent
    began = int(time.time())
    rounds = finished(submit(*flags(PATIENT), ROUNDS, SPARK_CONF_DIR=str(folder)))
    rounds.wait_for_counts(kafka)

    application = rounds.application()
    timer = f"{application}.driver.DAGScheduler.messageProcessingTime"
    wait_until(
        lambda: all(kafka.latest(application).get(f"{timer}.{n}") for n in ("count", "p99")), what="a timer's numbers"
    )
    for record in kafka.records(application):
        assert record.payload.keys() == {"name", "timestamp", "value"}
        assert record.payload["name"] == record.key and record.key.startswith(f"{application}.driver.")
        assert isinstance(record.payload["timestamp"], int) and began <= record.payload["timestamp"] <= time.time()
        assert record.headers["executor_id"] == "driver"
    expected = {
        (f"{application}.driver.DAGScheduler.job.allJobs", "gauge"),
        (f"{application}.driver.executor.shuffleRecordsRead", "counter"),
        (f"{timer}.p99", "timer"),
    }
    wait_until(
        lambda: expected <= {(it.key, it.headers["type"]) for it in kafka.records(application)}, what="each type"
    )


def test_the_last_counts_of_driver_and_executors_are_what_the_job_did(kafka, submit):
    settings = kafka.sink() | {
        f"{SINK}.class": "org.apache.spark.metrics.sink.KafkaSink",
        f"{SINK}.unit": "Days",
        "spark.metrics.conf.executor.sink.kafka.metrics": "executors-topic",
        "spark.metrics.namespace": "team-${spark.app.name}",
    }
    rounds = finished(submit("--master", CLUSTER, "--name=rounds", *flags(settings), ROUNDS))
    rounds.wait_for_counts(kafka)
    records = kafka.records(rounds.application())
    assert all(record.key.startswith(f"team-rounds.{record.headers['executor_id']}.") for record in records)
    assert "team-rounds.driver.executor.succeededTasks" not in {record.key for record in records}
    assert list((kafka.folder / "data").glob("executors-topic-*"))


@pytest.mark.parametrize("master", ["local[2]", CLUSTER])
def test_a_program_can_configure_the_sink_itself(kafka, submit, master):
    program = ROUNDS.read_text().replace(".getOrCreate()", f".config(map={kafka.sink()!r}).getOrCreate()")
    rounds = finished(submit("--master", master, *flags(PATIENT), submit.write(program)))
    rounds.wait_for_counts(kafka)


def test_producer_options_reach_a_broker_that_needs_tls_and_sasl_and_are_never_shown(kafka, submit):
    client = kafka.secure_client() | {"sasl.password": "${env:KAFKA_PASSWORD}", "compression.type": "zstd"}
    settings = kafka.sink() | {f"{SINK}.producer.{option}": value for option, value in client.items()}
    settings[f"{SINK}.kafka-brokers"] = kafka.secure_address
    finished(submit("--master", CLUSTER, *flags(settings), ROUNDS, KAFKA_PASSWORD=PASSWORD)).wait_for_counts(kafka)

    # Each record waits long enough for the refusal to be known, and the log is as full as it can be.
    wrong = "not-the-real-one"
    file = submit.write(f"{SINK}.producer.sasl.password={wrong}\n{SINK}.producer.debug=conf,security", "m.properties")
    del settings[f"{SINK}.producer.sasl.password"]
    settings |= {"spark.metrics.conf": file, "spark.eventLog.enabled": "true", "spark.eventLog.dir": submit.folder}
    settings |= {"spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false"}
    done = submit("--master", CLUSTER, *flags(settings), ROUNDS, FERRO_LOG="debug,h2=off")
    assert "Invalid username or password" in next(line for line in done.stderr.splitlines() if DROPPING in line)
    event_log = (submit.folder / finished(done).application().lower()).read_text()
    assert "sasl.password" in event_log and "sasl.password" in done.stderr
    assert wrong not in done.stdout + done.stderr + event_log


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_job_ends_well_without_a_broker_and_warns_once(submit, listens):
    with socket.socket() as broker:
        broker.bind(("127.0.0.1", 0))
        if listens:
            broker.listen()
        settings = {
            f"{SINK}.class": "org.apache.spark.metrics.sink.KafkaSink",
            f"{SINK}.kafka-brokers": f"127.0.0.1:{broker.getsockname()[1]}",
            # Ending must not wait for the records to time out, nor at all for a broker that is known to be down.
            f"{SINK}.producer.delivery.timeout.ms": "0",
            f"{SINK}.producer.queue.buffering.max.messages": "50",
            "spark.ferro.metrics.stopTimeout": "1s" if listens else "1h",
        }
        done = submit(*flags(settings), ROUNDS)
    assert finished(done).count() == 1
    assert done.stderr.count(DROPPING) == 1


def test_a_missing_topic_is_named(kafka, submit):
    settings = {f"{SINK}.topic": "absent", f"{SINK}.producer.allow.auto.create.topics": "false"}
    done = submit(*flags(kafka.sink() | settings | {"spark.ferro.metrics.stopTimeout": "1s"}), ROUNDS)
    assert finished(done).count() == 1
    assert "Does the topic absent exist?" in done.stderr


def test_a_job_outlives_the_broker_and_sending_resumes(kafka, ferro, tmp_path):
    settings = kafka.sink() | {
        f"{SINK}.period": "1",
        f"{SINK}.producer.queue.buffering.max.messages": "500",
        "spark.ui.port": "0",
    }
    with start_rounds(ferro, tmp_path, "local[2]", settings) as job:
        rounds = Rounds(job.output)
        application = job.wait_for("the program to start", rounds.application)
        driver = driver_address(job)
        completed, dropped = (
            f"{application}.driver.{name}" for name in ("executor.succeededTasks", "KafkaSink.kafka.droppedRecords")
        )

        def count(name):
            return json.loads(fetch(driver, "/metrics/json"))["counters"][name]["count"]

        job.wait_for("a report", lambda: kafka.latest(application).get(completed))
        kafka.stop()
        try:
            before = {name: count(name) for name in (completed, dropped)}
            job.wait_for("work, and drops", lambda: all(count(name) > before[name] for name in before))
            during = count(completed)
        finally:
            kafka.start()
        job.wait_for("sending to resume", lambda: kafka.latest(application).get(completed, 0) > during)

        (tmp_path / "stop").touch()
        job.wait_for("the last round", rounds.count)
        rounds.wait_for_counts(kafka)
        job.wait_for("the drops to be reported", lambda: kafka.latest(application)[dropped] > before[dropped])
        (tmp_path / "end").touch()
        assert job.process.wait(120) == 0
    assert job.output().count(DROPPING) == 1

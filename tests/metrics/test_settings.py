"""The configuration, and the sinks that need no server, as a user meets them."""

from metrics.jobs import ROUNDS, TASKS, flags
from metrics.kafka import PATIENT
from submitting import CLUSTER

PACKAGE = "org.apache.spark.metrics.sink"


def test_a_misspelt_class_for_executors_stops_the_driver_before_the_program(submit):
    file = submit.write(f"executor.sink.kafka.class={PACKAGE}.KafkaSnik", "metrics.properties")
    done = submit("--master", CLUSTER, f"--conf=spark.metrics.conf={file}", ROUNDS)
    assert (done.returncode, done.stdout) == (1, "")
    assert f'"executor.sink.kafka.class" is invalid: Ferro has no sink "{PACKAGE}.KafkaSnik"' in done.stderr


def test_console_log_and_csv_get_a_last_report_and_a_jvm_sink_a_warning(submit):
    classes = {"console": "ConsoleSink", "log": "Slf4jSink", "csv": "CsvSink", "jmx": "JmxSink"}
    lines = [f"*.sink.{name}.class={PACKAGE}.{sink}" for name, sink in classes.items()] + ["*.sink.csv.directory=csv"]
    home = submit.write("\n".join(lines), "spark/conf/metrics.properties").parents[1]
    settings = {"spark.metrics.namespace": "n"} | PATIENT
    done = submit(*flags(settings), ROUNDS, SPARK_HOME=str(home))
    assert done.returncode == 0 and len(done.stdout.splitlines()) == 2, done.stderr

    name = "n.driver.executor.succeededTasks"
    assert f"{name}\n             count = {TASKS}\n" in done.stderr
    assert f"type=COUNTER, name={name}, count={TASKS}\n" in done.stderr
    assert (submit.folder / f"csv/{name}.csv").read_text().endswith(f",{TASKS}\n")
    assert done.stderr.count("JmxSink is ignored") == 1

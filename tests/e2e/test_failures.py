"""A job that goes wrong ends FAILED, with the cause in its status."""

import pytest

SESSION = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"


@pytest.mark.parametrize(
    ("file", "text", "parts"),
    [
        ("mistake.sql", "SELECT idd FROM range(3)", ["UNRESOLVED_COLUMN", "`idd`"]),
        ("nodata.py", SESSION + "spark.read.parquet('/absent.parquet').show()", ["PATH_NOT_FOUND", "/absent.parquet"]),
        ("raises.py", SESSION + "spark.range(3).count()\nraise ValueError('no such day')", ["ValueError: no such day"]),
    ],
    ids=["sql-mistake", "missing-data", "exception"],
)
def test_the_programs_error_is_in_the_status_and_in_an_event(namespace, tmp_path, file, text, parts):
    (tmp_path / file).write_text(text)
    application = namespace.submit(tmp_path / file)
    application.wait_for_end("FAILED")

    [event] = application.events("SparkApplicationFailed")
    assert event["type"] == "Warning"
    for part in parts:
        assert part in application.message()
        assert part in event["message"]


def test_a_missing_main_file_is_named(namespace):
    application = namespace.apply("absent", {"mainApplicationFile": "local:///opt/absent.py"})
    application.wait_for_end("FAILED")
    assert "/opt/absent.py" in application.message()
    assert len(application.message().splitlines()) == 1


def test_executors_that_cannot_start_fail_the_application_with_their_cause(namespace):
    spec = {
        "mainApplicationFile": "local:///opt/ferro/examples/pi.py",
        "sparkConf": {"spark.executor.maxNumFailures": "1"},
        "executor": {"envVars": {"PATH": "/nowhere"}},
    }
    application = namespace.apply("crashing", spec)
    application.wait_for_end("FAILED")
    assert "Too many executors failed: 2" in application.message()
    assert "executable file not found" in application.message()

"""An application whose program, files and event log are on S3."""

import io
import json
import zipfile

import pytest
from pyarrow.fs import FileSelector

from s3 import PREFIX
from submitting import CLUSTER

USES_ITS_FILES = b"""
import sys
from pathlib import Path
import helper, zipped
from pyspark import SparkContext, SparkFiles

def look(_):
    names = ["my note.txt", "renamed", "unpacked/zipped.py", "folder/deep/empty", "folder/large"]
    return [helper.WORD, zipped.WORD, *(len(Path(SparkFiles.get(name)).read_bytes()) for name in names)]

sc = SparkContext()
sc.addFile(sys.argv[1], recursive=True)
print(look(0), sc.range(2, numSlices=2).map(look).collect() == [look(0)] * 2)
"""


def test_the_program_and_its_files_come_from_s3(submit, s3, bucket):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
        zipped.writestr("zipped.py", "WORD = 'zip'")
    files = {"app.py": USES_ITS_FILES, "helper.py": b"WORD = 'module'", "code.zip": archive.getvalue(), "other": b"ab"}
    for name, contents in (
        files | {"my note.txt": b"a", "folder/deep/empty": b"", "folder/large": bytes(3 << 20)}
    ).items():
        s3.put(f"{bucket}/{name}", contents)
    s3.fs.create_dir(f"{bucket}/folder/marked")
    root = f"s3a://{bucket}"
    lists = [f"--py-files={root}/helper.py,{root}/code.zip", f"--archives={root}/code.zip#unpacked"]
    lists.append(f"--files={root}/my note.txt,s3://{bucket}/other#renamed")
    assert submit.output("--master", CLUSTER, *s3.flags, *lists, f"{root}/app.py", f"{root}/folder/") == [
        f"['module', 'zip', 1, 2, 12, 0, {3 << 20}] True"
    ]


def test_a_missing_program_or_file_is_named(submit, s3, bucket):
    gone = f"s3a://{bucket}/gone.py"
    for words in [[gone], [f"--py-files={gone}", submit.write("print('ran')")]]:
        done = submit(*s3.flags, *words)
        assert (done.returncode, done.stdout) == (1, "") and f"Path does not exist: {gone}" in done.stderr


@pytest.mark.parametrize(
    "setting",
    [
        "spark = SparkSession.builder.config('spark.hadoop.' + key, secret).getOrCreate()",
        "spark = SparkSession.builder.getOrCreate(); spark._jsc.hadoopConfiguration().set(key, secret)",
        "SparkContext()._jsc.hadoopConfiguration().set(key, secret); spark = SparkSession.builder.getOrCreate()",
    ],
)
def test_a_program_can_give_the_keys(submit, s3, bucket, setting):
    s3.put(f"{bucket}/file", b"line")
    program = f"""
        from pyspark import SparkContext
        from pyspark.sql import SparkSession
        key, secret, path = "fs.s3a.secret.key", "{s3.secret_key}", "s3a://{bucket}/file"
        {setting}
        frame = spark.read.text(path)
        print(frame.first().value, frame.rdd.first().value)
    """
    log = ["--conf=spark.eventLog.enabled=true", f"--conf=spark.eventLog.dir=s3a://{bucket}/log"]
    assert submit.output(*s3.flags, f"--conf={PREFIX}secret.key=wrong", *log, submit.write(program)) == ["line line"]
    assert len(s3.files(f"{bucket}/log")) == 2


def event_log(s3, bucket, **more):
    settings = {"enabled": "true", "dir": f"s3a://{bucket}/logs/", "compress": "false", **more}
    flags = [f"--conf=spark.eventLog.{key.replace('_', '.')}={value}" for key, value in settings.items()]
    return [*s3.flags, "--conf=spark.app.id=app", *flags]


def classes(contents):
    return [json.loads(line)["Event"] for line in contents.splitlines()]


def test_an_event_log_rolls_on_s3(submit, s3, bucket):
    script = submit.write("SELECT sum(id) FROM range(0, 2500, 1, 2500)", "job.sql")
    # What an earlier run has left goes, with its directory markers.
    s3.fs.create_dir(f"{bucket}/logs/eventlog_v2_app/a b+é")
    s3.put(f"{bucket}/logs/eventlog_v2_app/events_9_app", b"old")
    assert submit.output(*event_log(s3, bucket, rolling_maxFileSize="2m", overwrite="true"), script) == ["3123750"]
    marker, *parts = s3.files(folder := f"{bucket}/logs/eventlog_v2_app")
    assert marker == "appstatus_app" and parts[:2] == ["events_1_app", "events_2_app"]
    assert all(entry.is_file for entry in s3.fs.get_file_info(FileSelector(folder)))
    events = classes(b"".join(s3.get(f"{folder}/{part}") for part in parts))
    assert (events[0], events[-1]) == ("SparkListenerLogStart", "SparkListenerApplicationEnd")
    assert events.count("SparkListenerTaskEnd") == 2501


def test_an_event_log_on_s3_is_replaced_only_if_that_is_asked_for(submit, s3, bucket):
    flags, script = event_log(s3, bucket, rolling_enabled="false"), submit.write("SELECT 1", "job.sql")
    s3.put(f"{bucket}/logs/app", b"old")
    assert f"The event log s3a://{bucket}/logs/app exists already" in submit(*flags, script).stderr
    assert s3.get(f"{bucket}/logs/app") == b"old"
    assert submit.output(*flags, "--conf=spark.eventLog.overwrite=true", script) == ["1"]
    assert s3.files(f"{bucket}/logs") == ["app"]
    assert classes(s3.get(f"{bucket}/logs/app"))[-1] == "SparkListenerApplicationEnd"


def test_an_event_log_that_cannot_be_written_stops_the_first_job(submit, s3):
    done = submit(*event_log(s3, "no-such-bucket"), submit.write("SELECT 1", "job.sql"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot be written to s3a://no-such-bucket/logs/" in done.stderr and "NoSuchBucket" in done.stderr

"""The REST API and the progress bar, on real jobs."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from ui.application import MARKUP, fetch


def test_the_api_follows_a_running_job(running):
    [job] = running.api("/jobs?status=running")
    assert (job["description"], job["numTasks"], job["numActiveTasks"]) == (MARKUP, 3, 1)
    [stage] = running.api("/stages?status=active")
    [task] = running.api(f"/stages/{stage['stageId']}/0/taskList?status=running")
    assert (stage["schedulingPool"], task["index"]) == (MARKUP, 0)
    assert [executor["id"] for executor in running.api("/executors") if executor["activeTasks"]] == [task["executorId"]]
    skipping = running.api("/jobs/1")
    assert (skipping["numSkippedStages"], skipping["numSkippedTasks"], skipping["numCompletedTasks"]) == (1, 6, 2)
    assert running.api("/stages/0/0")["shuffleWriteRecords"] == running.api("/stages/1/0")["shuffleReadRecords"] > 0

    running.finish_job()
    assert running.api("/jobs?status=running") == []
    series = re.findall(r"_completedTasks_total\{.*\} (\d+)", fetch(f"{running.url}/metrics/executors/prometheus"))
    assert sum(map(int, series)) == sum(stage["numCompleteTasks"] for stage in running.api("/stages"))


def test_a_program_can_turn_the_event_log_on_and_the_ui_off(submit, tmp_path):
    program = submit.write(f"""
        from pyspark.sql import SparkSession
        builder = SparkSession.builder.config("spark.eventLog.enabled", True).config("spark.eventLog.compress", False)
        spark = builder.appName("Renamed").config("spark.eventLog.dir", "{tmp_path}").getOrCreate()
        print(spark.range(3).count(), spark.sparkContext.uiWebUrl)
    """)
    assert submit.output("--conf=spark.ui.enabled=false", program) == ["3 None"]
    [events] = tmp_path.glob("eventlog_v2_*/events_1_*")
    assert '"App Name":"Renamed"' in events.read_text()


WAITING = """
    import os, time
    from pyspark import SparkContext

    def hold(index):
        while index == 0 and not os.path.exists({go!r}):
            time.sleep(0.02)
        time.sleep({seconds})

    print("count", SparkContext().parallelize(range(4), 4).map(hold).count())
"""


def on_a_terminal(submit, *words, react=lambda text: None):
    """All that the command writes to its terminal."""
    ours, theirs = pty.openpty()
    command = ["timeout", "120", submit.ferro, "submit", "--master=local[4]", *words]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env={"PYSPARK_PYTHON": sys.executable}) as process:
        os.close(theirs)
        text = ""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while data := terminal.read(4096):
                text += data.decode()
                react(text)
    assert process.returncode == 0, text
    return text


def test_a_terminal_gets_a_progress_bar_that_is_cleared_before_the_result(submit, tmp_path):
    go, bar = tmp_path / "go", f"[Stage 0:{'=' * 44}>{' ' * 14}(3 + 1) / 4]"
    program = submit.write(WAITING.format(go=str(go), seconds=0))
    text = on_a_terminal(submit, program, react=lambda text: "(3 + 1) / 4]" in text and go.touch())
    assert bar in text
    before, _, _ = text.partition("count 4")
    assert re.sub(r"\x1b\[\?7[lh]", "", before).endswith("\r\x1b[K\r"), text


@pytest.mark.parametrize("is_terminal", [True, False])
def test_there_is_no_bar_in_a_pipe_or_when_it_is_turned_off(submit, is_terminal):
    program = submit.write(WAITING.format(go="/", seconds=1))
    if is_terminal:
        text = on_a_terminal(submit, "--conf=spark.ui.showConsoleProgress=false", program)
    else:
        done = submit("--master=local[4]", program)
        text = done.stdout + done.stderr
    assert "count 4" in text and "[Stage" not in text

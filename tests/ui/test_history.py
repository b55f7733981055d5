"""Spark's History Server reads Ferro's event log. Its answers are also the oracle for Ferro's own REST API."""

import json

import pytest
from playwright.sync_api import expect

from ui.application import MARKUP, Application, eventful, fetch
from ui.history import history_server
from waiting import wait_until

PATHS = [
    *("", "/jobs", "/stages", "/allexecutors", "/environment", "/sql"),
    *("/stages/0/0?withSummaries=true", "/stages/0/0/taskList", "/stages/1/0/taskSummary"),
]


@pytest.fixture(scope="module")
def recorded(ferro, tmp_path_factory):
    """What the live driver said, the application on the History Server, and that server's log."""
    folder, logs = tmp_path_factory.mktemp("history"), tmp_path_factory.mktemp("logs")
    with eventful(ferro, folder, "spark.eventLog.enabled=true", f"spark.eventLog.dir={logs}") as running:
        running.finish_job()
        live = {path: running.api(path) for path in PATHS}
        running.end()
    with history_server(logs, folder) as url:
        wait_until(lambda: json.loads(fetch(f"{url}/api/v1/applications?status=completed")), 120)
        yield live, Application(url, running.id), folder / "history.log"


def pick(items, *names):
    return [[item.get(name) for name in names] for item in items]


def test_it_lists_the_application_with_its_jobs_stages_and_tasks(recorded):
    _, history, log = recorded
    assert history.api("")["name"] == MARKUP
    assert pick(history.api("")["attempts"], "completed", "sparkUser") == [[True, "ann"]]
    jobs = pick(history.api("/jobs")[::-1], "description", "status", "stageIds", "numCompletedTasks", "numFailedTasks")
    assert jobs[:2] == [
        ["Count by remainder", "SUCCEEDED", [0, 1], 8, 1],
        ["Count by remainder", "SUCCEEDED", [2, 3], 2, 0],
    ]
    assert jobs[2] == ["Divide by zero", "FAILED", [4], 0, 1]
    assert jobs[-1][:2] == [MARKUP, "SUCCEEDED"]
    tasks = sorted(pick(history.api("/stages/0/0/taskList"), "index", "attempt", "status"))
    assert tasks[:3] == [[0, 0, "SUCCESS"], [1, 0, "FAILED"], [1, 1, "SUCCESS"]] and len(tasks) == 7
    assert "hunter2" not in json.dumps([history.api(path) for path in PATHS])
    assert " ERROR " not in log.read_text()


def test_the_driver_and_the_history_server_agree(recorded):
    live, history, _ = recorded
    for path, fields in {
        "/jobs": "jobId status description jobGroup submissionTime completionTime numCompletedTasks numFailedTasks "
        "numCompletedIndices numCompletedStages numFailedStages numTasks numSkippedTasks numSkippedStages",
        "/stages": "stageId attemptId status name numTasks numCompleteTasks numFailedTasks submissionTime "
        "completionTime firstTaskLaunchedTime failureReason executorCpuTime inputRecords shuffleReadBytes "
        "shuffleReadRecords shuffleWriteBytes shuffleWriteRecords shuffleWriteTime resultSize",
        "/stages/0/0/taskList": "taskId index attempt partitionId launchTime duration executorId status taskLocality "
        "speculative errorMessage",
        "/allexecutors": "id totalCores maxMemory completedTasks failedTasks totalTasks totalShuffleRead "
        "totalShuffleWrite",
        "/sql": "id status submissionTime duration successJobIds failedJobIds",
    }.items():
        ours, theirs = (sorted(pick(items, *fields.split()), key=str) for items in (live[path], history.api(path)))
        assert ours == theirs, path
    path = "/stages/1/0/taskSummary"
    assert live[path]["shuffleReadMetrics"]["readBytes"] == history.api(path)["shuffleReadMetrics"]["readBytes"]

    def rows(query):
        metrics = [(node["nodeName"], metric) for node in query["nodes"] for metric in node["metrics"]]
        return sorted((name, metric["value"]) for name, metric in metrics if metric["name"] == "number of output rows")

    assert rows(live["/sql"][-1]) == rows(history.api("/sql")[-1])
    assert ("Range", "1,000") in rows(live["/sql"][-1])


def shape(value, path=""):
    """The path and type of every leaf. The keys of maps by task or executor are left out."""
    if isinstance(value, list):
        return {leaf for item in value for leaf in shape(item, path)}
    if not isinstance(value, dict):
        return {f"{path}: {type(value).__name__}"}
    is_map = path.endswith((".tasks", ".executorSummary"))
    return {leaf for key, item in value.items() for leaf in shape(item, f"{path}.{'*' if is_map else key}")}


@pytest.mark.parametrize("path", PATHS)
def test_the_api_has_sparks_fields_and_types(recorded, path):
    live, history, _ = recorded
    # Peaks of JVM memory and what only a finished log or a JVM has; and what Ferro adds.
    ignored = ("peakMemoryMetrics", "peakExecutorMetrics", "rddIds", "resourceProfiles", "logSource", "attributes")
    ours, theirs = (
        {leaf for leaf in shape(answer) if not any(name in leaf for name in ignored)}
        for answer in (live[path], history.api(path))
    )
    assert ours == theirs


def test_its_pages_render(recorded, page):
    _, history, log = recorded
    query = history.api("/sql")[-1]["id"]
    page.goto(history.url)
    expect(page.get_by_role("link", name=history.id)).to_be_visible()
    for path, selector, text in [
        ("jobs/", "#completedJob-table", "Count by remainder"),
        ("jobs/job/?id=0", "#dag-viz-graph svg", "Stage 1"),
        ("stages/", "#failedStage-table", "Task 0 in stage 4.0 failed"),
        ("stages/stage/?id=0&attempt=0", "#active-tasks-table", "FAILED"),
        ("executors/", "#active-executors-table", "driver"),
        ("environment/", "body", "my.password"),
        ("SQL/", "body", "JOIN range"),
        (f"SQL/execution/?id={query}", "#plan-viz-graph svg", "Join"),
    ]:
        assert page.goto(f"{history.url}/history/{history.id}/{path}").ok, path
        if path.startswith("jobs/job"):
            page.get_by_text("DAG Visualization").click()
        expect(page.locator(selector).first).to_contain_text(text)
    assert " ERROR " not in log.read_text()

"""What `SparkContext.statusTracker()` returns. Its ids are those of the UI."""

from typing import Any

from pyspark.core import status
from pyspark.core.status import SparkJobInfo, SparkStageInfo, StatusTracker

from ferro_spark.gateway import driver


class Tracker(StatusTracker):
    def __init__(self) -> None:
        """There is no Java tracker to wrap."""

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        return sorted((job["id"] for job in known("jobs") if job["group"] == jobGroup), reverse=True)

    def getActiveJobsIds(self) -> list[int]:
        return sorted(job["id"] for job in known("jobs") if job["status"] == "RUNNING")

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        found = (job for job in known("jobs") if job["id"] == jobId)
        return next((SparkJobInfo(jobId, job["stages"], job["status"]) for job in found), None)

    def getActiveStageIds(self) -> list[int]:
        return sorted(stage["id"] for stage in known("stages") if stage["running"])

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        fields = ("id", "attempt", "name", "tasks", "active", "completed", "failed")
        found = (stage for stage in known("stages") if stage["id"] == stageId)
        return next((SparkStageInfo(*map(stage.get, fields)) for stage in found), None)

    def getExecutorInfos(self) -> list[Any]:
        def describe(executor: dict[str, Any]) -> Any:
            host, _, port = executor["address"].rpartition(":")
            cached = executor["cached_bytes"]
            return status.SparkExecutorInfo(host, int(port), cached, executor["running_tasks"], 0, cached, 0, 0)

        return list(map(describe, known("executors")))


def known(what: str) -> list[Any]:
    return list(driver.call("status")[0][what])

"""What `SparkContext.statusTracker()` returns."""

from pyspark.core.status import SparkJobInfo, SparkStageInfo, StatusTracker

from ferro_spark.gateway import driver
from ferro_spark.gateway.jobs import Jobs
from ferro_spark.gateway.patching import refuse


class Tracker(StatusTracker):
    def __init__(self, jobs: Jobs) -> None:
        self.jobs = jobs

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        return [job.id for job in self.jobs.all() if job.group == jobGroup]

    def getActiveJobsIds(self) -> list[int]:
        return sorted(job.id for job in self.jobs.running.copy())

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        found = (SparkJobInfo(job.id, list(job.stages), job.status) for job in self.jobs.all() if job.id == jobId)
        return next(found, None)

    def getActiveStageIds(self) -> list[int]:
        active: set[int] = set()
        for job in self.jobs.running.copy():
            stages = progress(list(job.stages))
            unfinished = sorted(stage for stage, tasks in stages.items() if tasks["completed"] < tasks["tasks"])
            # A job with no task running waits for a slot, in its earliest stage.
            active.update([stage for stage in unfinished if stages[stage]["active"]] or unfinished[:1])
        return sorted(active)

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        name = next((job.stages[stageId] for job in self.jobs.all() if stageId in job.stages), None)
        tasks = progress([stageId]).get(stageId) if name else None
        if not name or not tasks:
            return None
        return SparkStageInfo(stageId, 0, name, tasks["tasks"], tasks["active"], tasks["completed"], tasks["failed"])

    def getExecutorInfos(self) -> list:  # type: ignore[type-arg]
        refuse("StatusTracker.getExecutorInfos")


def progress(stages: list[int]) -> dict[int, dict[str, int]]:
    return {int(stage): tasks for stage, tasks in driver.call("stages", ids=stages)[0]["stages"].items()}

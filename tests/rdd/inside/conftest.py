import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark():
    return SparkSession.builder.getOrCreate()


@pytest.fixture(scope="session")
def sc(spark):
    return spark.sparkContext


@pytest.fixture
def stages_of(sc, request):
    """Runs an action, and returns what the status tracker knows of its last job's stages."""

    def run(action):
        sc.setJobGroup(request.node.name, "")
        action()
        tracker = sc.statusTracker()
        job = tracker.getJobInfo(max(tracker.getJobIdsForGroup(request.node.name)))
        return [tracker.getStageInfo(stage) for stage in job.stageIds]

    return run

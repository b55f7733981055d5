"""With every executor gone and none coming back, a job fails."""

from e2e.harness import PROGRAMS


def test_the_job_fails_after_the_stated_time_and_says_why(namespace):
    spec = {"sparkConf": {"spark.ferro.scheduler.noExecutorTimeout": "15s"}, "executor": {"instances": 1}}
    application = namespace.submit(PROGRAMS / "until_told.py", spec)
    application.wait_for_log("a right answer")
    namespace.create("ResourceQuota", "full", spec={"hard": {"pods": "0"}})
    namespace.kubectl("delete", "pod", application.running_executors()[1], "--grace-period=1")
    application.wait_for_end("FAILED")
    assert "spark.ferro.scheduler.noExecutorTimeout" in application.message()

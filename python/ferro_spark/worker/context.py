"""What a running function can learn of its task, and ask of the driver."""

import json
from typing import Any

from pyspark.errors import PySparkRuntimeError
from pyspark.taskcontext import BarrierTaskContext, BarrierTaskInfo, TaskContext

from ferro_spark.worker.channel import Channel

channel: Channel


class Barrier(BarrierTaskContext):
    def barrier(self) -> None:
        ask("BARRIER")

    def allGather(self, message: str = "") -> list[str]:
        if not isinstance(message, str):
            raise TypeError(f"allGather takes a string, not {type(message).__name__}.")
        return ask("ALL_GATHER", message)

    def getTaskInfos(self) -> list[BarrierTaskInfo]:
        return [BarrierTaskInfo(address) for address in ask("ADDRESSES")]


def enter(task: dict[str, Any], barrier: bool, executor: Channel) -> None:
    global channel
    channel = executor
    # PySpark's constructor would return the last task's context.
    context = TaskContext._taskContext = object.__new__(Barrier if barrier else TaskContext)
    context._stageId, context._partitionId = task["stage"], task["partition"]
    context._attemptNumber, context._taskAttemptId = task["attempt"], task["id"]
    context._localProperties, context._cpus, context._resources = task["properties"], task["cpus"], {}


def ask(topic: str, message: str = "") -> list[str]:
    answer = json.loads(channel.ask(json.dumps([topic, message]).encode()))
    if answer["refusal"]:
        raise PySparkRuntimeError(answer["refusal"])
    return list(answer["values"])

"""A thread's local properties, which hold its job group and tags too."""

import threading

from pyspark.errors import IllegalArgumentException

from ferro_spark.gateway.call_sites import call_site

GROUP = "spark.jobGroup.id"
TAGS = "spark.job.tags"


class LocalProperties(threading.local):
    """The methods in camel case are those that PySpark calls."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}

    def for_job(self) -> dict[str, str]:
        return {"callSite.short": call_site()} | self.values

    def getLocalProperty(self, key: str) -> str | None:
        return self.values.get(key)

    def setLocalProperty(self, key: str, value: str | None) -> None:
        if value is None:
            self.values.pop(key, None)
        elif isinstance(value, str):
            self.values[key] = value
        else:
            raise TypeError(f"The local property {key} must be a string or None, not {value!r}.")

    def setJobGroup(self, group: str | None, description: str | None, interrupt: bool) -> None:
        self.setLocalProperty(GROUP, group)
        self.setJobDescription(description)
        self.setInterruptOnCancel(interrupt)

    def setJobDescription(self, description: str | None) -> None:
        self.setLocalProperty("spark.job.description", description)

    def setInterruptOnCancel(self, interrupt: bool) -> None:
        self.setLocalProperty("spark.job.interruptOnCancel", str(interrupt).lower())

    def getJobTags(self) -> set[str]:
        return set(filter(None, self.values.get(TAGS, "").split(",")))

    def addJobTag(self, tag: str) -> None:
        self._set_tags(self.getJobTags() | {valid_tag(tag)})

    def removeJobTag(self, tag: str) -> None:
        self._set_tags(self.getJobTags() - {valid_tag(tag)})

    def clearJobTags(self) -> None:
        self._set_tags(set())

    def _set_tags(self, tags: set[str]) -> None:
        self.setLocalProperty(TAGS, ",".join(sorted(tags)) or None)


local_properties = LocalProperties()


def valid_tag(tag: str) -> str:
    if not tag or "," in tag:
        raise IllegalArgumentException(f"A job tag cannot be empty or contain ',': {tag!r}")
    return tag

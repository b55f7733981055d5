"""`sc._jsc.hadoopConfiguration()`, through which many programs give their keys for S3."""

from pyspark import SparkConf

from ferro_spark.attach import spelled
from ferro_spark.gateway import driver, sessions

PREFIX = "spark.hadoop."


class Configuration:
    def __init__(self, settings: SparkConf) -> None:
        self.settings = settings

    def get(self, key: str, default: str | None = None) -> str | None:
        return self.settings.get(PREFIX + key) or default

    def set(self, key: str, value: object) -> None:
        text = spelled(value)
        driver.call("configure", settings={PREFIX + key: text})
        self.settings.set(PREFIX + key, text)
        if session := sessions.current():
            session.conf.set(PREFIX + key, text)

    setBoolean = setInt = setLong = set

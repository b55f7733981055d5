"""Calls a package that only this folder's image has, on the executors."""

import humanize
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("sizes").getOrCreate()
spelled = F.udf(lambda power: humanize.naturalsize(1000**power))
print(*(size for [size] in spark.range(1, 4).select(spelled("id")).collect()), sep=", ")

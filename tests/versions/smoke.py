"""An RDD job, a DataFrame, a Python UDF and a pandas UDF, on whichever PySpark runs this."""

from operator import add

import pyspark
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import LongType

spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext
names, seen = sc.broadcast(["even", "odd"]), sc.accumulator(0)
print(pyspark.__version__)

sc.range(10).foreach(seen.add)
kinds = sc.range(10, numSlices=3).map(lambda n: (names.value[n % 2], n))
sums: pyspark.RDD[tuple[str, int]] = kinds.reduceByKey(add)
print(sums.join(sums).sortByKey().collect(), seen.value)

frame = sums.toDF(["kind", "total"])
print(frame.where("total > 20").rdd.collect())

length, doubled = F.udf(len, LongType()), F.pandas_udf(lambda totals: totals * 2, LongType())  # type: ignore[attr-defined]
print(sorted(map(tuple, frame.select(length("kind"), doubled("total")).collect())))
spark.stop()

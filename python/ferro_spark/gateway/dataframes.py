"""From DataFrames to RDDs and back. Rows are converted inside tasks, and never pass through the program."""

import copy
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from pyspark import RDD, SparkContext
from pyspark.errors import PySparkTypeError
from pyspark.sql import SparkSession as ClassicSession
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.types import DataType, StructField, StructType

from ferro_spark.gateway import driver, jobs
from ferro_spark.gateway.call_sites import call_site
from ferro_spark.gateway.functions import as_frames, frames_of
from ferro_spark.gateway.lineage import Definition, Node
from ferro_spark.gateway.patching import extends, replaces
from ferro_spark.gateway.properties import local_properties
from ferro_spark.worker.rdd import arrow

# What PySpark's inference asks of the JVM's settings: by method up to 4.0, by key since.
INFERENCE_SETTINGS = {
    "inferDictAsStruct": "spark.sql.pyspark.inferNestedDictAsStruct.enabled",
    "legacyInferArrayTypeFromFirstElement": "spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled",
    "legacyInferMapStructTypeFromFirstItem": "spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled",
}


def rows_of(frame: DataFrame) -> RDD[Any]:
    """DataFrame.rdd. It is made once, so that `df.rdd.cache()` lasts."""
    if "_rows" not in vars(frame):
        context, client = SparkContext.getOrCreate(), frame._session.client
        schema, relation, definition = frame.schema, frame._plan.plan(client).SerializeToString(), Definition()
        # Planning may run the query's earlier stages.
        with jobs.action():
            described = {"kind": "dataframe", "properties": local_properties.for_job()}
            request = {"call": "define", "id": definition.id, "name": call_site(), "node": described}
            [(answer, _)] = driver.stream(request, [relation], client)
            jobs.fetch_accumulators()
        node = Node("dataframe", lambda: int(answer["partitions"]), recipe=None)
        node.definition = definition
        vars(frame)["_rows"] = frames_of(context, node).mapPartitions(partial(arrow.to_rows, schema))
    rows: RDD[Any] = vars(frame)["_rows"]
    return rows


class RddRelation(LogicalPlan):
    def __init__(self, rdd: int) -> None:
        super().__init__(None)
        self.rdd = rdd

    def plan(self, session: object) -> Any:
        relation = self._create_proto_relation()
        relation.extension.type_url, relation.extension.value = driver.TYPE_URL, str(self.rdd).encode()
        return relation


@replaces(RDD)
def toDF(self: RDD[Any], schema: Any = None, sampleRatio: float | None = None) -> Any:
    return ClassicSession.builder.getOrCreate().createDataFrame(self, schema, sampleRatio)


@extends(SparkSession)
def createDataFrame(
    original: Callable[..., DataFrame],
    self: SparkSession,
    data: Any,
    schema: Any = None,
    samplingRatio: float | None = None,
    verifySchema: bool | None = None,
) -> DataFrame:
    if not isinstance(data, RDD):
        return original(self, data, schema, samplingRatio, verifySchema)
    if isinstance(schema, str):
        schema = self._parse_ddl(schema)
    if isinstance(schema, DataType):
        row_type, names = schema, []
    elif schema is None or isinstance(schema, list | tuple):
        row_type, names = infer_schema(self, data, samplingRatio, schema), list(schema or [])
    else:
        raise PySparkTypeError(f"A schema must be a type, a string or a list of names, not {type(schema).__name__}.")
    # An inferred schema is checked too: where Spark makes a null of a misfit, Arrow would make 2 of 2.5.
    if verifySchema is not False:
        data = data.mapPartitions(partial(arrow.verified, row_type))
    if not isinstance(row_type, StructType):
        data, row_type = data.mapPartitions(zip), StructType([StructField("value", row_type)])
    batches = data.mapPartitions(partial(arrow.to_batches, row_type))
    definition = as_frames(batches, schema=renamed(row_type, names).json()).define()
    data.ctx._jsc.read_by_dataframes.append(definition)
    return DataFrame(RddRelation(definition.id), self)


@extends(DataFrameReader)
def json(original: Callable[..., DataFrame], self: DataFrameReader, path: Any, *args: Any, **options: Any) -> DataFrame:
    return original(self, as_texts(self, path), *args, **options)


@extends(DataFrameReader)
def csv(original: Callable[..., DataFrame], self: DataFrameReader, path: Any, *args: Any, **options: Any) -> DataFrame:
    return original(self, as_texts(self, path), *args, **options)


def as_texts(reader: DataFrameReader, source: Any) -> Any:
    """An RDD as a DataFrame of strings. Anything else stays as it is."""
    if not isinstance(source, RDD):
        return source
    texts: Any = source.map(lambda record: record.decode() if isinstance(record, bytes) else str(record))
    return reader._client.createDataFrame(texts, "string")


def infer_schema(session: SparkSession, rows: RDD[Any], ratio: float | None, names: Any) -> StructType:
    def is_set(key: str) -> bool:
        return session.conf.get(key) == "true"

    methods = {method: partial(is_set, key) for method, key in INFERENCE_SETTINGS.items()}
    classic: Any = SimpleNamespace(
        _jconf=SimpleNamespace(getConfs=lambda keys: session.client.get_configs(*keys), **methods)
    )
    return ClassicSession._inferSchema(classic, rows, ratio, names and list(names))


def renamed(schema: StructType, names: list[str]) -> StructType:
    if len(names) > len(schema):
        raise ValueError(f"There are {len(names)} column names, but the rows have {len(schema)} fields.")
    fields = copy.deepcopy(schema.fields)
    for field, name in zip(fields, names, strict=False):
        field.name = name
    return StructType(fields)

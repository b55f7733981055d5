"""`mapInPandas` and `mapInArrow`."""

from ferro_spark.worker.udf.calls import Batches, Call, batch_of
from ferro_spark.worker.udf.codecs import framed


def apply(calls: list[Call], batches: Batches, names: list[str]) -> Batches:
    [call] = calls
    codec = framed(call.codec)
    for result in call.iterate(call.function(codec.read_frame(batch, names) for batch in batches)):
        yield batch_of(codec.write_partition(result, call.schema))

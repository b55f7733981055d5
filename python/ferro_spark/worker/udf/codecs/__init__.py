"""Between Arrow columns and the values that each kind of function takes and gives."""

from ferro_spark.worker.udf.codecs.arrow import ArrowCodec
from ferro_spark.worker.udf.codecs.base import Codec, FrameCodec
from ferro_spark.worker.udf.codecs.frames import PandasCodec
from ferro_spark.worker.udf.codecs.objects import ObjectCodec, PickledCodec

CODECS: dict[str, type[Codec]] = {
    "arrow": ArrowCodec,
    "objects": ObjectCodec,
    "pandas": PandasCodec,
    "pickled": PickledCodec,
}


def framed(codec: Codec) -> FrameCodec:
    if not isinstance(codec, FrameCodec):
        raise TypeError("This operation takes a pandas or Arrow function.")
    return codec

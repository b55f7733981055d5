"""Functions of one row's Python objects."""

import array
import datetime
import decimal
import functools
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.conversion import ArrowTableToRowsConversion, LocalDataToArrowConversion
from pyspark.sql.types import DataType

from ferro_spark.worker.udf.codecs.base import Codec, arrow_type, spark_type, with_known_options

Converter = Callable[[Any], Any]

# Arrow's own conversion of these is already what a function expects.
PLAIN = (types.NumericType, types.BooleanType, types.StringType, types.DateType, types.DayTimeIntervalType)
# What Spark can unpickle. Anything else, such as a NumPy integer, is an error there and not a null.
KNOWN = (
    type(None),
    int,
    float,
    str,
    bytes,
    bytearray,
    list,
    tuple,
    dict,
    set,
    array.array,
    decimal.Decimal,
    datetime.date,
    datetime.time,
    datetime.timedelta,
)
INTEGER_BITS = {types.ByteType: 8, types.ShortType: 16, types.IntegerType: 32, types.LongType: 64}


class ObjectCodec(Codec):
    """An Arrow-optimized function: a result of another type is cast to the declared one, or is an error."""

    def read(self, column: pa.Array | pa.ChunkedArray) -> list[Any]:
        values: list[Any] = column.to_pylist()
        convert = _reader(column.type, self.settings.binary_as_bytes)
        return values if convert is None else list(map(convert, values))

    def apply(self, function: Callable[..., Any], arguments: list[Any], rows: int) -> list[Any]:
        results = list(map(function, *arguments)) if arguments else [function() for _ in range(rows)]
        # `map` takes a StopIteration from the function for the end of its input.
        if len(results) != rows:
            raise RuntimeError("[STOP_ITERATION_OCCURRED] The function raised StopIteration.")
        return results

    def write(self, result: list[Any], data_type: DataType) -> pa.Array:
        convert, target = _writer(data_type), arrow_type(data_type)
        is_text = isinstance(data_type, types.StringType) and set(map(type, result)) <= {str, type(None)}
        values = result if convert is None or is_text else list(map(convert, result))
        try:
            return pa.array(values, target)
        except pa.ArrowInvalid:
            return pa.array(values).cast(target, safe=self.settings.safe_casts)


class PickledCodec(ObjectCodec):
    """A function with `useArrow=False`: a result of another type is null."""

    def write(self, result: list[Any], data_type: DataType) -> pa.Array:
        return super().write(list(map(_lenient(data_type), result)), data_type)


@functools.lru_cache(maxsize=256)
def _reader(arrow: pa.DataType, binary_as_bytes: bool) -> Converter | None:
    data_type, create = spark_type(arrow), ArrowTableToRowsConversion._create_converter
    if isinstance(data_type, PLAIN):
        return None
    converter: Converter = with_known_options(create, data_type, binary_as_bytes=binary_as_bytes)
    return converter


@functools.lru_cache(maxsize=256)
def _writer(data_type: DataType) -> Converter | None:
    needed = LocalDataToArrowConversion._need_converter(data_type)
    return LocalDataToArrowConversion._create_converter(data_type) if needed else None


def _lenient(data_type: DataType) -> Converter:
    """Gives a value of the type for any object: null, unless it is of a class that stands for the type."""
    classes, convert = _accepted(data_type)
    rejected = (type(None),) if isinstance(data_type, types.BooleanType | types.StringType) else (type(None), bool)

    def lenient(value: object) -> Any:
        if isinstance(value, classes) and not isinstance(value, rejected):
            return convert(value)
        if not isinstance(value, KNOWN):
            raise TypeError(f"A function with useArrow=False cannot return a {type(value)}. Return a built-in type.")
        return None

    return lenient


def _accepted(data_type: DataType) -> tuple[type | tuple[type, ...], Converter]:
    match data_type:
        case types.IntegralType():
            half = 1 << (INTEGER_BITS[type(data_type)] - 1)
            return int, lambda value: (value + half) % (2 * half) - half if -(1 << 63) <= value < 1 << 63 else None
        case types.DecimalType():
            return decimal.Decimal, functools.partial(_rounded, data_type)
        case types.FractionalType():
            return float, float
        case types.BooleanType():
            return bool, bool
        case types.StringType():
            return object, _text
        case types.BinaryType():
            return (bytes, bytearray, str), lambda value: value.encode() if isinstance(value, str) else value
        case types.DateType():
            return object, lambda value: datetime.date.fromordinal(value.toordinal())
        case types.TimestampType() | types.TimestampNTZType() | types.DayTimeIntervalType():
            return object, lambda value: value
        case types.ArrayType():
            element = _lenient(data_type.elementType)
            return (list, tuple, array.array), lambda values: list(map(element, values))
        case types.MapType():
            key, item = _lenient(data_type.keyType), _lenient(data_type.valueType)
            return dict, lambda entries: {key(name): item(value) for name, value in entries.items()}
        case types.StructType():
            return object, functools.partial(_record, data_type.names, [_lenient(f.dataType) for f in data_type])
        case _:
            return (), lambda value: None


def _text(value: object) -> str:
    """Spark prints any other object as the JVM does, which is not how Python would."""
    if not isinstance(value, str | int | float | decimal.Decimal):
        raise TypeError(f"The function must return a string, not {type(value).__name__}.")
    if isinstance(value, float):
        return _java_double(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _java_double(value: float) -> str:
    number = decimal.Decimal(repr(float(value)))
    if not number.is_finite() or value == 0 or 1e-3 <= abs(value) < 1e7:
        return str(number)
    mantissa, exponent = f"{number.normalize():E}".split("E")
    return f"{mantissa}{'' if '.' in mantissa else '.0'}E{int(exponent)}"


def _rounded(data_type: types.DecimalType, value: decimal.Decimal) -> decimal.Decimal:
    context = decimal.Context(prec=data_type.precision, rounding=decimal.ROUND_HALF_UP, traps=[])
    rounded = value.quantize(decimal.Decimal(1).scaleb(-data_type.scale), context=context)
    if rounded.is_nan() and not value.is_nan():
        raise ArithmeticError(f"[NUMERIC_VALUE_OUT_OF_RANGE] {value} does not fit {data_type.simpleString()}.")
    return rounded


def _record(names: list[str], converters: list[Converter], value: Any) -> tuple[Any, ...]:
    if not isinstance(value, tuple | list):
        value = list(map((value if isinstance(value, dict) else vars(value)).get, names))
    if len(value) != len(names):
        raise ValueError(f"The function returned {len(value)} values for a struct of {len(names)} fields.")
    return tuple(convert(field) for convert, field in zip(converters, value, strict=True))

"""CSV, JSON, text and binary files."""

import random

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from conformance.files import messy_csv, messy_json, outcome, reader

WITH_CORRUPT = "a int, b int, _corrupt_record string"


def messy_csv_files(spark: SparkSession) -> None:
    for seed in range(60):
        contents, schema, options = messy_csv(random.Random(seed))
        reader(spark, "csv")(contents, schema, **options)


def messy_json_files(spark: SparkSession) -> None:
    for seed in range(40):
        contents, schema, options = messy_json(random.Random(seed))
        reader(spark, "json")(contents, schema, **options)


def csv_inference(spark: SparkSession) -> None:
    read = reader(spark, "csv")
    read('1e2;1,000; 1;1.;1e38;-0;Infinity;1_0;"";0x1p3;1.50E+2;0e5;NaN;1d', sep=";", inferSchema=True)
    read("1,1,1.5,3000000000,true,1\n3000000000,1.5,99999999999999999999,99999999999999999999,1,", inferSchema=True)
    read("2024-01-02,2024-01-02 03:04,2024-1-2,2024-01-02 x\n2024-01-02 03:04,2024-01-02,2024-01,", inferSchema=True)
    read("02/01/2024,02/01/2024\n2024-01-02 03:04,", inferSchema=True, dateFormat="dd/MM/yyyy")
    read("2024-01-02,2.1.2024 3:04", inferSchema=True, preferDate=False, timestampFormat="d.M.yyyy H:mm")
    read('a,A,,NA,"",b\n', header=True, nullValue="NA")
    read({"long": "a,b\n1,2\n3,4\na,b", "short": "x,y\n5,6"}, header=True, inferSchema=True)
    for empty in ["", "\n\n", {"_SUCCESS": ""}]:
        read(empty)


def csv_options(spark: SparkSession) -> None:
    read = reader(spark, "csv")
    read('a,,"",NA', emptyValue="E", nullValue="NA")
    read('1,"",NA', "a int, b int, c int, _corrupt_record string", nullValue="NA")
    read('þa,bþ,þþ,"c"', quote="þ")
    read('"a,b",c', quote="")
    read('a,b|1,"x\ny|z"|2,3\n4', multiLine=True, lineSep="|")
    read('a,b|1,"x\ny"|2,3\n4', lineSep="|")
    read('\ufeffa,b\r\n1,"x\r\ny"\r\n\r\n  \r\n,\r\n2,3\n4,5\r\n', header=True, multiLine=True)
    read('1,"a\r\n2,b\r\n', "a int, _corrupt_record string", multiLine=True)
    read(" #y\na,b\n#x\n1,2", header=True, comment="#")
    read("2024-01-02 03:04:05,2024-01-02 03:04:05GMT+01:00", "a timestamp, b timestamp", timeZone="Asia/Tokyo")
    read("2024-01-02", "a date", dateFormat="dd.MM.yyyy", enableDateTimeParsingFallback=True)
    read("A,b\n1,2", "a int, b int", header=True, enforceSchema=False)
    read("a,b\n1,2", "a int, c int", header=True, enforceSchema=False)
    for schema in ["a array<int>", "a void", "a int, _corrupt_record int", "a int, A int"]:
        read("1", schema)


def parse_modes(spark: SparkSession) -> None:
    for kind, text in [("csv", "1\n2,3,4\nx,5\n6,7"), ("json", '{"a":1}\n{"a":2,\n{"a":"x","b":5}\n{"a":6,"b":7}')]:
        read = reader(spark, kind)
        for mode in ["PERMISSIVE", "DROPMALFORMED", "failfast"]:
            read(text, WITH_CORRUPT, mode=mode)
            read(text, WITH_CORRUPT, lambda df: df.select("b"), mode=mode)
            read(text, WITH_CORRUPT, lambda df: df.groupBy().count(), mode=mode)
        read(text, "bad string, a int, b int", columnNameOfCorruptRecord="bad")
        read(text, WITH_CORRUPT, lambda df: df.select("_corrupt_record"))
        read(text, WITH_CORRUPT, lambda df: df.cache().select("_corrupt_record"))
    reader(spark, "csv")(
        "1\n2,3,4\nx,5", "a int, b int", lambda df: df.select("b"), mode="DROPMALFORMED", multiLine=True
    )


def json_records(spark: SparkSession) -> None:
    read = reader(spark, "json")
    odd = '{"a": 1.50} {"a":2}\n{"a":{ "x" : 1e2 }}\n[{"a":true},{"a":[1, 2]}]\n[]\nnull\n1\n[{"a":1},null]\n  \n""'
    read(odd)
    read(odd, multiLine=True)
    read('[{"a":1},\n{"a":"x"},{"a":3}]\n', WITH_CORRUPT, multiLine=True)
    read('{\n"a": 1\n}')
    read('{"a":1}|{"a":\n2}', lineSep="|")
    read('{"A":1}', "a int")
    read('{"s":{"a":1,"A":2}}')
    read(
        '{a:01, /* c */ "t":"2024-01-02 03:04:05"}',
        allowUnquotedFieldNames=True,
        allowNumericLeadingZeros=True,
        allowComments=True,
        inferTimestamp=True,
    )
    for text in ["x", '1\n{"a":1}', ""]:
        read(text, mode="FAILFAST")


def broken_json_keeps_what_came_before(spark: SparkSession) -> None:
    middles = [
        '"b":[1,x]',
        '"b":[1,2,]',
        '"b":[1 2]',
        '"b":[1,2}',
        '"b":[01]',
        '"b":[1,2',
        '"b":[1,"x",3]',
        '"z":[1 2]',
    ]
    middles += ['"s":{"x":1,}', '"s":{"x":1 "y":2}', '"s":{"x":tru,"y":2}', '"s":{"x":1]', '"s":{x:1}', '"s":{"x":1']
    middles += ['"t":"x\\qy"', '"t":"x\ty"', '"t":{"k":,}', '"m":{"k":"x","l":2}', '"m":{"k":1,}', '"t":x']
    lines = "\n".join(f'{{"a":{number},{middle},"c":2}}' for number, middle in enumerate(middles))
    schema = "a int, b array<int>, c int, s struct<x: int, y: int>, m map<string, int>, t string"
    reader(spark, "json")(lines, schema)
    reader(spark, "text")(lines, then=lambda df: df.select(F.from_json("value", schema).alias("j")))


def encodings(spark: SparkSession) -> None:
    csv, json = reader(spark, "csv"), reader(spark, "json")
    for name in ["ISO-8859-1", "US-ASCII", "windows-1252"]:
        csv("é€".encode("cp1252"), encoding=name)
    for multi_line in [False, True]:
        csv("a,b\r\n1,é\r\n".encode("utf-16"), encoding="UTF-16", header=True, multiLine=multi_line)
        json('{"a":"é"}\n{"a":"b"}'.encode("utf-16"), multiLine=multi_line)
    json('\ufeff{"a":"é"}\n\ufeff{"a":"b"}')
    json('{"a":"é"}\n{"a":"b"}'.encode("utf-16le"), encoding="UTF-16LE", lineSep="\n")
    json('{"a":"é"}\n{"a":"b"}'.encode("latin1"), encoding="ISO-8859-1", lineSep="\n")
    json('{"a":"é"}\n{"a":"b"}'.encode("latin1"), "a string")
    json("{}", encoding="ISO-8859-1")


def text_and_binary(spark: SparkSession) -> None:
    text, binary = reader(spark, "text"), reader(spark, "binaryFile")
    text({"a": "\ufeffa\nb\n", "empty": ""}, wholetext=True)
    text("\ufeffa||b|||", lineSep="||")
    for schema in ["line string", "a int", "a string, b string"]:
        text("x", schema)
    text("x", lineSep="")
    files = {"a b%é.gz": b"\x00\xff", "long": "abc", "empty": ""}
    binary(files, then=lambda df: df.drop("modificationTime"))
    binary(files, then=lambda df: df.where("length > 2 AND year(modificationTime) > 2000").select("content"))
    reader(spark, "bogus")("x")


def dataframes_of_strings(spark: SparkSession) -> None:
    def texts(*lines: str):
        return spark.createDataFrame([(line,) for line in lines], "value string")

    print(outcome(lambda: spark.read.json(texts('{"a":1,"b":1.50}', '[{"a":2},{"b":"x"}]', "", "{"))))
    print(outcome(lambda: spark.read.json(texts('{"a":1}', '{"a":"x"}'), "a int", mode="DROPMALFORMED")))
    print(outcome(lambda: spark.read.csv(texts("", "a;b", "1;x", "a;b", "2"), sep=";", header=True, inferSchema=True)))
    print(outcome(lambda: spark.read.csv(texts("1,2", "x"), WITH_CORRUPT)))
    print(outcome(lambda: spark.read.json(spark.range(1))))
    print(outcome(lambda: spark.read.json(texts("{}").select("value", "value"))))

"""A filtered scan gives the rows that pyarrow reads, however the file is encoded and cut."""

import random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

ROWS = 60_000


def random_table(seed):
    rng = np.random.default_rng(seed)

    def numbers(most):
        """Scattered values or runs of them; with no, some, long stretches of, or only nulls."""
        run = rng.choice([1, 1, 7, 3000])
        values = np.repeat(rng.integers(-most, most, ROWS), run)[:ROWS] if run < 100 else np.arange(ROWS) // run % most
        missing = [
            None,
            rng.random(ROWS) < 0.05,
            rng.random(ROWS) < 0.9,
            np.arange(ROWS) // 9000 % 2 == 0,
            np.full(ROWS, True),
        ]
        return pa.array(values, pa.int64(), mask=missing[rng.choice(5, p=[0.3, 0.3, 0.15, 0.2, 0.05])])

    def decimals(most, digits):
        return numbers(most).cast(pa.decimal128(22, 2)).cast(pa.decimal128(digits, 2))

    words = pc.binary_join_element_wise("a word that is not inlined ", numbers(9).cast(pa.string()), "é")
    columns = {
        "tiny": numbers(100).cast(pa.int8()),
        "one": numbers(1),
        "int": numbers(2 ** int(rng.integers(1, 17))).cast(pa.int32()),
        "long": numbers(2**62),
        "float": numbers(1000).cast(pa.float32()),
        "double": numbers(2**40).cast(pa.float64()),
        "narrow": decimals(10**5, 9),
        "middle": decimals(10**15, 18),
        "wide": decimals(10**18, 30),
        "date": numbers(20_000).cast(pa.int32()).cast(pa.date32()),
        "instant": numbers(10**15).cast(pa.timestamp("us", "UTC")),
        "word": words,
        "text": numbers(10**14).cast(pa.string()),
        "flag": pc.greater(numbers(5), 0),
        "nested": pa.StructArray.from_arrays([numbers(5), words], ["a", "b"]),
    }
    table = pa.table({"row": np.arange(ROWS), "dice": rng.integers(0, 1000, ROWS), **columns})
    required = [
        field.with_nullable(column.null_count > 0 or seed % 2 == 0)
        for field, column in zip(table.schema, table.columns, strict=True)
    ]
    return table.cast(pa.schema(required))


@pytest.mark.parametrize("seed", range(10))
def test_the_rows_that_pass_are_read_from_any_layout(spark, tmp_path, seed):
    pick, table, path = random.Random(seed).choice, random_table(seed), str(tmp_path / "file")
    plain = seed % 5 == 4
    pq.write_table(
        table,
        path,
        row_group_size=pick([ROWS, 25_000]),
        data_page_size=pick([200, 5000, 1 << 20]),
        write_batch_size=pick([77, 1024]),
        data_page_version=pick(["1.0", "2.0"]),
        version=pick(["2.4", "2.6"]),
        use_dictionary=not plain,
        column_encoding={"long": "DELTA_BINARY_PACKED", "double": "BYTE_STREAM_SPLIT"} if plain else None,
        dictionary_pagesize_limit=pick([2000, 1 << 20]),
        store_decimal_as_integer=pick([True, False]),
    )
    row, dice, number = pc.field("row"), pc.field("dice"), pc.field("int")
    filters = {
        "true": pc.scalar(True),
        "dice < 3": dice < 3,
        "dice < 900 AND int > 0 AND dice > 5": (dice < 900) & (number > 0) & (dice > 5),
        "row IN (5, 8191, 8192, 59999) OR row BETWEEN 50000 AND 50100": row.isin([5, 8191, 8192, 59999])
        | (row >= 50000) & (row <= 50100),
        "word IS NULL AND int IS NOT NULL": pc.field("word").is_null() & number.is_valid(),
    }
    for text, expression in filters.items():
        assert spark.read.parquet(path).where(text).toArrow().cast(table.schema) == table.filter(expression), text


def test_damaged_pages_give_rows_or_an_error_that_names_the_file(spark, tmp_path):
    path, rng, errors = tmp_path / "file", random.Random(1), 0
    pq.write_table(
        random_table(1).slice(0, 300).drop(["nested", "text", "flag"]), path, compression="none", data_page_size=100
    )
    whole = path.read_bytes()
    pages = len(whole) - pq.read_metadata(path).serialized_size - 8
    for attempt in range(25):
        damaged, path = bytearray(whole), tmp_path / f"damaged{attempt}"
        for _ in range(12):
            damaged[rng.randrange(4, pages)] = rng.randrange(256)
        path.write_bytes(damaged)
        try:
            assert spark.read.parquet(str(path)).selectExpr("count(hash(*))").first()[0] == 300
        except Exception as error:
            assert "FAILED_READ_FILE" in str(error) and str(path) in str(error)
            errors += 1
    assert errors > 5

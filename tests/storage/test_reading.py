"""Parquet on S3 is fetched ahead, and in parts."""

import io
import threading

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from s3 import PREFIX
from writing.proxy import proxy_to


def put(s3, path, rows, row_group_size):
    table = pa.table({"value": np.random.default_rng(rows).integers(0, 1 << 62, rows)})
    pq.write_table(table, file := io.BytesIO(), row_group_size=row_group_size, use_dictionary=False)
    s3.put(path, file.getvalue())
    return table["value"]


@pytest.mark.parametrize(
    ("files", "rows", "row_group_size"),
    [
        pytest.param(1, 400_000, 40_000, id="row groups"),
        pytest.param(6, 40_000, 50_000, id="files"),
        pytest.param(1, 1_700_000, 1_700_000, id="parts of a column"),
    ],
)
def test_one_task_has_several_requests_under_way(spark, s3, bucket, files, rows, row_group_size):
    written = [put(s3, f"{bucket}/{number}.parquet", rows + number, row_group_size) for number in range(files)]
    with proxy_to(s3.endpoint) as proxy:
        spark.conf.set(f"{PREFIX}endpoint", proxy.url)
        table = spark.read.parquet(f"s3a://{bucket}").coalesce(1)
        assert table.columns == ["value"]
        alone, overlapped = threading.Lock(), threading.Event()

        def hold_until_another_comes(action, target):
            if alone.acquire(blocking=False):
                overlapped.wait(0.7)
                alone.release()
            else:
                overlapped.set()

        proxy.refuses = hold_until_another_comes
        assert table.toArrow()["value"].equals(pa.chunked_array(written))
        assert overlapped.is_set()

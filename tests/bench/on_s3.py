#!/usr/bin/env python3
"""Like compare.py, with a MinIO server on this machine, each of whose answers comes so many milliseconds late.

    on_s3.py sail,ferro 20 workloads/objects.py

Spark is left out, as PySpark comes without an S3 client.
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from compare import ROUNDS, measure, report

from s3 import REGION, serve_s3
from writing.proxy import proxy_to


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    engines, delay, program = sys.argv[1].split(","), int(sys.argv[2]) / 1000, str(Path(sys.argv[3]).resolve())

    def hold(action: str, target: str) -> bool:
        time.sleep(delay)
        return False

    with ExitStack() as stack:
        s3 = stack.enter_context(serve_s3(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        proxy = stack.enter_context(proxy_to(s3.endpoint))
        proxy.refuses = hold
        os.environ |= {
            "BENCH_S3": f"s3://{s3.bucket()}",
            "AWS_ENDPOINT_URL": proxy.url if delay else s3.endpoint,
            "AWS_ACCESS_KEY_ID": s3.access_key,
            "AWS_SECRET_ACCESS_KEY": s3.secret_key,
            "AWS_REGION": REGION,
            "AWS_ALLOW_HTTP": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        return report(
            [{engine: measure(engine, [program, *sys.argv[4:]]) for engine in engines} for _ in range(ROUNDS)]
        )


if __name__ == "__main__":
    sys.exit(main())

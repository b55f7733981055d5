#!/usr/bin/env python3
"""Like compare.py, but an engine may also be an executor's memory: Ferro on two such pods of the test cluster.

    pods.py spark,8g,640m workloads/tpc.py tpch-10

A pod's limit is its memory and an overhead of at least 384 MiB. A run that loses an executor counts as failed.
"""

import shutil
import sys
import tempfile
import time
import uuid
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from compare import HOME, LIMIT_S, ROUNDS, Run, measure, read_steps, report
from kube_api import scratch_namespace

from e2e.harness import Namespace, Object, merged
from e2e.volumes import MOUNT, shared_folder


def measure_in_pods(namespace: Namespace, mounts: Object, memory: str, program: list[str]) -> Run:
    spec = {
        "mainApplicationFile": f"local://{MOUNT}/workloads/{Path(program[0]).name}",
        "arguments": program[1:],
        "driver": {"memory": "640m", "env": [{"name": "BENCH_HOME", "value": MOUNT}]},
        "executor": {"instances": 2, "cores": 1, "memory": memory},
    }
    started = time.monotonic()
    application = namespace.apply(f"bench-{uuid.uuid4().hex[:8]}", merged(mounts, spec))
    application.wait_for_executors(1, 2)
    [executor, _] = application.pods("spark-role=executor")
    limit = executor["spec"]["containers"][0]["resources"]["limits"]["memory"]
    application.wait_for_end("COMPLETED", seconds=LIMIT_S)
    log = application.log()
    lost = [line for line in log.splitlines() if "lost executor" in line]
    print(
        f"{memory}: each executor was limited to {limit}, and {len(lost)} were lost", *lost, sep="\n", file=sys.stderr
    )
    return Run(int(bool(lost)), time.monotonic() - started, 0, *read_steps(log))


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    engines, workload, data = sys.argv[1].split(","), Path(sys.argv[2]).resolve(), sys.argv[3]
    program = [str(workload), *sys.argv[3:]]
    with tempfile.TemporaryDirectory() as folder, scratch_namespace() as name:
        shutil.copytree(workload.parent, f"{folder}/workloads")
        Path(folder, "data").mkdir()
        for part in (f"data/{data}", "queries"):
            Path(folder, part).symlink_to(HOME / part)
        with shared_folder(Namespace(name), Path(folder)) as mounts:

            def run(engine: str) -> tuple[str, Run]:
                if engine[0].isdigit():
                    return f"ferro-{engine}", measure_in_pods(Namespace(name), mounts, engine, program)
                return engine, measure(engine, program)

            return report([dict(map(run, engines)) for _ in range(ROUNDS)])


if __name__ == "__main__":
    sys.exit(main())

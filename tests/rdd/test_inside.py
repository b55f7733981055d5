"""The tests in inside/ need a SparkContext, which only a submitted program has. So pytest itself is submitted."""

from pathlib import Path

import pytest

from submitting import CLUSTER

INSIDE = Path(__file__).with_name("inside")
PYTEST = "import sys, pytest\nsys.exit(pytest.main(sys.argv[1:]))"


@pytest.mark.parametrize("file", sorted(path.name for path in INSIDE.glob("test_*.py")))
def test_in_a_program(submit, file):
    options = [
        "--quiet",
        "--tb=short",
        "-p",
        "no:cacheprovider",
        "-o",
        f"pythonpath={INSIDE.parents[1]}",
        f"--confcutdir={INSIDE}",
    ]
    basetemp = f"--basetemp={submit.folder / 'tests'}"
    # Some docstrings have barrier stages of four tasks.
    master = "local-cluster[2,2,1024]" if file == "test_docstrings.py" else CLUSTER
    assert " passed" in submit.output("--master", master, submit.write(PYTEST), *options, basetemp, INSIDE / file)[-1]

"""Python code runs in executor pods, which have no Java."""

from pathlib import Path

import pyspark
import pytest


def test_pysparks_own_pi_example(namespace):
    program = Path(pyspark.__file__).parent / "examples/src/main/python/pi.py"
    application = namespace.submit(program, {"arguments": ["10"], "executor": {"instances": 2}})
    application.wait_for_end("COMPLETED")

    estimate = application.log().partition("Pi is roughly ")[2].split()[0]
    assert float(estimate) == pytest.approx(3.14, abs=0.02)

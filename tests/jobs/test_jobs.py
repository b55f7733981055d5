"""Each job prints what it printed on Spark."""

from pathlib import Path

import pytest

from submitting import CLUSTER, Submitter

JOBS = sorted(Path(__file__).parent.glob("*.out"))


@pytest.mark.parametrize("master", ["local[2]", CLUSTER])
@pytest.mark.parametrize("recorded", JOBS, ids=lambda path: path.stem)
def test_job_prints_what_it_did_on_spark(ferro, tmp_path, recorded, master):
    printed = Submitter(ferro, tmp_path).output("--master", master, recorded.with_suffix(".py"), TZ="UTC")
    assert printed == recorded.read_text("utf-8").splitlines()

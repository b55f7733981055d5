"""Every supported PySpark release works. The first run downloads them, which takes 2 GB."""

from pathlib import Path

import pytest

from submitting import CLUSTER, Submitter
from versions.environments import RELEASES, python_with


@pytest.mark.parametrize("release", RELEASES)
def test_rdds_dataframes_and_udfs(ferro, tmp_path, release):
    submit = Submitter(ferro, tmp_path, python_with(release))
    assert submit.output("--master", CLUSTER, Path(__file__).with_name("smoke.py")) == [
        release,
        "[('even', (20, 20)), ('odd', (25, 25))] 45",
        "[Row(kind='odd', total=25)]",
        "[(3, 50), (4, 40)]",
    ]

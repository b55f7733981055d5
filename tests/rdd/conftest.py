import pytest

from submitting import Submitter

# test_inside.py runs these in a program of their own.
collect_ignore = ["inside"]


@pytest.fixture
def submit(ferro, tmp_path):
    return Submitter(ferro, tmp_path)

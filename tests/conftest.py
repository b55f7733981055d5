"""Fixtures for every Python test."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from s3 import S3, serve_s3
from submitting import Submitter
from tpch.dataset import SMALL_SCALE, prepare


@pytest.fixture(scope="session")
def ferro() -> Path:
    """The binary under test."""
    binary = Path(os.environ.get("FERRO", "")).resolve()
    if not binary.is_file():
        pytest.fail("Set FERRO to the path of the ferro binary, or run `make test`.", pytrace=False)
    return binary


@pytest.fixture(scope="session")
def tpch() -> Path:
    """A folder with data/<table>.parquet, queries/qN.sql and answers.json, at $FERRO_TPCH_SCALE or a small scale."""
    return prepare(float(os.environ.get("FERRO_TPCH_SCALE") or SMALL_SCALE))


@pytest.fixture(scope="session")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[S3]:
    with serve_s3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def submit(ferro: Path, tmp_path: Path) -> Submitter:
    return Submitter(ferro, tmp_path)

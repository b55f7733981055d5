import subprocess
import sys
import textwrap

import pytest

from serving import serve


@pytest.fixture(scope="module")
def spark(ferro):
    """A session on two executor processes."""
    with serve(ferro, "local-cluster[2,1,1024]") as server:
        yield server.spark


@pytest.fixture
def environment(tmp_path):
    """No `java` is on this PATH, and scratch files go to a folder of their own."""
    (tmp_path / "scratch").mkdir()
    return {"PYSPARK_PYTHON": sys.executable, "PATH": str(tmp_path), "TMPDIR": str(tmp_path / "scratch")}


@pytest.fixture
def run(ferro, tmp_path, environment):
    def run(*words, stdin="", **variables):
        options = {"cwd": tmp_path, "env": environment | variables, "input": stdin, "timeout": 120}
        done = subprocess.run([ferro, *words], capture_output=True, text=True, check=False, **options)
        assert not list((tmp_path / "scratch").iterdir()), "scratch files were left behind"
        return done

    return run


@pytest.fixture
def program(tmp_path):
    def write(text, name="app.py"):
        (tmp_path / name).write_text(textwrap.dedent(text))
        return name

    return write

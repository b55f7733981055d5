"""The first pages' commands, and the examples, run as they are written."""

import subprocess
import sys
from collections import Counter

import pytest

from e2e.harness import REPOSITORY
from manual.pages import GETTING_STARTED, README, blocks, commands


@pytest.fixture
def typed(ferro, tmp_path):
    """Runs a line at the top of the checkout, with Ferro installed, and returns what it prints."""
    (tmp_path / "ferro").symlink_to(ferro)
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    variables = {"PATH": str(tmp_path), "PYTHONPATH": str(REPOSITORY / "python"), "PYSPARK_PYTHON": sys.executable}

    def typed(line, stdin=""):
        options = {"cwd": REPOSITORY, "env": variables, "input": stdin, "timeout": 300}
        done = subprocess.run(line, shell=True, capture_output=True, text=True, check=False, **options)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        return done.stdout

    return typed


def test_each_of_the_readmes_commands_is_run_somewhere():
    """By .ci/run, tests/install, this file and tests/e2e/test_examples.py, in that order."""
    assert commands(README) == commands(README, "make", "pip", "ferro", "helm", "kubectl")


def test_the_readmes_commands_for_ferro(typed):
    words, groups = map(typed, commands(README, "ferro"))
    [(word, count)] = Counter((REPOSITORY / "LICENSE").read_text().split()).most_common(1)
    assert words.splitlines()[0] == f"{count} {word}"
    assert sorted(groups.splitlines()) == ["0\t34", "1\t33", "2\t33"]


def test_the_readmes_python(typed):
    [program] = blocks(README, "python")
    assert typed("python", program + "print(spark.range(4).count())") == "4\n"


def test_getting_started_shows_what_its_commands_print(typed):
    [transcript] = blocks(GETTING_STARTED, "console")
    lines = [line.removeprefix("$ ") for line in transcript.splitlines() if line.startswith("$ ")]
    assert "".join(f"$ {line}\n{typed(line)}" for line in lines) == transcript


def test_getting_started_shows_what_its_notebook_prints(typed, tmp_path):
    [transcript] = blocks(GETTING_STARTED, "pycon")
    (tmp_path / "notebook.txt").write_text(transcript)
    assert f"{transcript.count('>>> ')} passed" in typed(f"python -m doctest -v '{tmp_path}/notebook.txt'")


def test_every_example_program_is_in_those_pages_or_below():
    programs = {path for path in (REPOSITORY / "examples").rglob("*") if path.suffix in (".py", ".sql")}
    run = "".join([*commands(README, "ferro"), *blocks(GETTING_STARTED, "console"), "examples/image/sizes.py"])
    assert [path for path in programs if str(path.relative_to(REPOSITORY)) not in run] == []


def test_the_program_of_the_example_image(typed):
    assert typed("ferro submit examples/image/sizes.py") == "1.0 kB, 1.0 MB, 1.0 GB\n"

"""The examples that ship with PySpark run as they are, and so does Ferro's own."""

import re
from collections import Counter
from pathlib import Path
from runpy import run_path

import pyspark
import pytest

from submitting import CLUSTER

EXAMPLES = Path(pyspark.__file__).parent / "examples/src/main/python"
TEXT = "to be or not to be\nthat is the question\nto sleep\n"


@pytest.fixture(params=["local[2]", CLUSTER])
def master(request):
    return request.param


@pytest.fixture
def example(master, submit):
    def run(name, *arguments, flags=()):
        return submit.output("--master", master, *flags, EXAMPLES / f"{name}.py", *arguments)

    return run


def test_pi(example):
    [line] = example("pi", 4)
    assert float(line.removeprefix("Pi is roughly ")) == pytest.approx(3.14, abs=0.03)


def test_wordcount(example, submit):
    expected = [f"{word}: {count}" for word, count in Counter(TEXT.split()).items()]
    assert sorted(example("wordcount", submit.write(TEXT, "words.txt"))) == sorted(expected)


def test_sort(example, submit):
    assert example("sort", submit.write("5 30 -1\n4\n100 5\n", "numbers.txt")) == ["-1", "4", "5", "5", "30", "100"]


def test_pagerank(example, submit):
    lines = example("pagerank", submit.write("a b\na c\nb a\nc a\n", "links.txt"), 2)
    ranks = {line.split()[0]: float(line.split()[-1].rstrip(".")) for line in lines}
    assert ranks == pytest.approx({"a": 1.1275, "b": 0.93625, "c": 0.93625})


def test_kmeans(example, submit):
    [line] = example("kmeans", submit.write("0 0\n0 2\n100 100\n100 102\n", "points.txt"), 2, 0.001)
    centres = [list(map(float, centre.split(","))) for centre in re.findall(r"array\(\[(.*?)\]\)", line)]
    assert sorted(centres) == [[0, 1], [100, 101]]


def test_transitive_closure(example, master):
    paths = edges = run_path(str(EXAMPLES / "transitive_closure.py"))["generateGraph"]()
    while longer := {(a, d) for a, b in paths for c, d in edges if b == c} - paths:
        paths = paths | longer
    # A debug build is slow to fetch the many tiny blocks that the default gives.
    flags = ["--conf", "spark.default.parallelism=4"] if master == CLUSTER else []
    assert example("transitive_closure", flags=flags) == [f"TC has {len(paths)} edges"]


def test_ferros_word_count(submit):
    program = Path(__file__).parents[2] / "examples/wordcount.py"
    assert submit.output(program, submit.write(TEXT, "words.txt"))[:3] == ["3 to", "2 be", "1 is"]

"""Paths, globs and listings, which must be alike on this machine and on S3."""

import fnmatch
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from urllib.parse import unquote

import pytest
from pyspark.errors import AnalysisException, PySparkException


@pytest.fixture(params=["file", "s3", "s3a"])
def fill(request, s3, tmp_path):
    """Makes files that each hold their own name, and gives the URL of their folder."""
    root = str(tmp_path) if request.param == "file" else s3.bucket()

    def put(name):
        if request.param != "file":
            return s3.put(f"{root}/{name}", name.encode())
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)

    def fill(names):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(put, names))
        return f"{request.param}://{root}"

    return fill


def lines(spark, path):
    return sorted(row.value for row in spark.read.text(path).collect())


def test_globs_are_hadoops(spark, fill):
    root = fill(["a/x1", "a/x2", "a/y", "ab/x1", "b/c/x3", "b/_hidden", "odd/[1]", "odd/*", "odd/a,b", "odd/^"])
    for pattern, expected in {
        "a": "a/x1 a/x2 a/y",
        "a//./../a/": "a/x1 a/x2 a/y",
        "a/x?": "a/x1 a/x2",
        "a*/x1": "a/x1 ab/x1",
        "**/x[!2]": "a/x1 ab/x1",
        "a/x[^1]": "a/x2",
        "a/[x-y]": "a/y",
        "{a,ab,gone}/x1": "a/x1 ab/x1",
        "{a/y,b/c}": "a/y b/c/x3",
        "a/{x{1,2},x1}": "a/x1 a/x2",
        "a{,b}/x1": "a/x1 ab/x1",
        "*/c/*": "b/c/x3",
        r"odd/\[1\]": "odd/[1]",
        r"odd/\*": "odd/*",
        "odd/[1]": "odd/[1]",
        "odd/[*^]": "odd/* odd/^",
        "odd/a,?": "odd/a,b",
    }.items():
        assert lines(spark, f"{root}/{pattern}") == expected.split(), pattern
    for missing in ["a/x", "c*", "a/y/*", "{c,d}"]:
        with pytest.raises(AnalysisException, match=r"PATH_NOT_FOUND.*" + root.rsplit("/", 1)[1]):
            lines(spark, f"{root}/{missing}")
    for malformed, cause in {"{a": "not closed", "[a": "not closed", "{a,b}" * 40: "10,000"}.items():
        with pytest.raises(PySparkException, match=f"Illegal file pattern.*{cause}"):
            lines(spark, f"{root}/{malformed}")


def test_random_globs_match_what_fnmatch_does(spark, tmp_path):
    names, generator = (
        ["".join(letters) for size in (1, 2, 3) for letters in product("ab+", repeat=size)],
        random.Random(1),
    )
    for name in names:
        (tmp_path / name).write_text(name)
    for _ in range(40):
        left, right, rest = ("".join(generator.choices(["a", "+", "*", "?", "[ab]", "[!a]"], k=k)) for k in (1, 2, 1))
        expected = {name for start in (left, right) for name in fnmatch.filter(names, start + rest)}
        found = spark.read.text(f"{tmp_path}/{{{left},{right}}}{rest}").inputFiles()
        assert sorted(path.rsplit("/", 1)[1] for path in found) == sorted(expected), (left, right, rest)


def test_names_are_taken_as_they_are(spark, fill):
    names = ["a b", "a+b", "a%20b", "100%", "é€", "a#b", "a&b=c", "a'\"<>", "a~^|`", "a;b@c$"]
    root = fill([f"my dir%3A/{name}" for name in names])
    assert lines(spark, f"{root}/my dir%3A") == sorted(f"my dir%3A/{name}" for name in names)
    for name in names:
        assert lines(spark, f"{root}/my dir%3A/{name}") == [f"my dir%3A/{name}"]
    uris = spark.read.text(f"{root}/my dir%3A").inputFiles()
    assert f"{root}/my%20dir%253A/a%20b" in uris
    assert sorted(map(unquote, uris)) == sorted(f"{root}/my dir%3A/{name}" for name in names)


def test_a_listing_goes_on_past_its_first_page(spark, s3, bucket):
    names = [f"{number:04}" for number in range(1010)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: s3.put(f"{bucket}/many/{name}", b"x"), names))
    assert sorted(spark.read.text(f"s3a://{bucket}/many").inputFiles()) == [
        f"s3a://{bucket}/many/{name}" for name in names
    ]
    assert len(spark.read.text(f"s3a://{bucket}/many/*9").inputFiles()) == 101


def test_directory_markers_are_folders(spark, s3, bucket):
    s3.fs.create_dir(f"{bucket}/empty")
    s3.fs.create_dir(f"{bucket}/full")
    s3.put(f"{bucket}/full/file", b"line")
    assert lines(spark, f"s3a://{bucket}/empty") == []
    assert lines(spark, f"s3a://{bucket}/full") == lines(spark, f"s3a://{bucket}/*") == ["line"]


def test_emrs_folder_markers_are_not_files(spark, s3, bucket):
    for name, contents in {"y=1_$folder$": b"", "y=1/m=2_$folder$": b"", "y=1/m=2/file": b"line"}.items():
        s3.put(f"{bucket}/table/{name}", contents)
    assert spark.read.text(f"s3a://{bucket}/table").collect() == [("line", 1, 2)]


def test_a_file_that_was_replaced_after_its_listing_is_not_read(spark, s3, bucket):
    s3.put(f"{bucket}/file", b"old")
    spark.read.text(f"s3a://{bucket}/file").createTempView("listed")
    s3.put(f"{bucket}/file", b"new")
    with pytest.raises(PySparkException, match=f"s3a://{bucket}/file. The file has changed"):
        spark.table("listed").collect()

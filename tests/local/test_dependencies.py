"""A program and its files, from paths, URIs and the web."""

import io
import tarfile
import zipfile

import pytest

from submitting import CLUSTER
from web import make_certificate, serve_folder

PROGRAM = """
from pathlib import Path
from pyspark import SparkContext, SparkFiles

def look(_):
    import module, zipped
    names = ["a note.txt", "alias", "tarred/inner/deep.txt", "bundle.zip/zipped.py"]
    return [module.WORD, zipped.WORD, *(Path(SparkFiles.get(name)).read_text() for name in names)]

print(look(0), SparkContext().range(2, numSlices=2).map(look).collect() == [look(0)] * 2)
"""
SEEN = """['module', 'zipped', 'note', 'other', 'deep', "WORD = 'zipped'"] True"""


def pack(path, *members):
    with tarfile.open(path, "w:gz") as archive:
        for name, fields in members:
            member = tarfile.TarInfo(name)
            member.size = 0 if fields else 4
            for field, value in fields.items():
                setattr(member, field, value)
            archive.addfile(member, io.BytesIO(b"deep"))


@pytest.fixture
def files(submit):
    for name, text in {
        "app.py": PROGRAM,
        "module.py": "WORD = 'module'",
        "a note.txt": "note",
        "b.txt": "other",
    }.items():
        folder = submit.write(text, f"served/{name}").parent
    for name in ["bundle.zip", "modules.zip"]:
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("zipped.py", "WORD = 'zipped'")
    pack(
        folder / "data.tgz",
        ("inner/real.txt", {}),
        ("inner/deep.txt", {"type": tarfile.SYMTYPE, "linkname": "real.txt"}),
    )
    return folder


def words(base, query=""):
    return [
        f"--files={base}/a%20note.txt{query}, {base}/b.txt{query}#alias",
        f"--py-files={base}/module.py{query},{base}/modules.zip{query}",
        f"--archives={base}/data.tgz{query}#tarred,{base}/bundle.zip{query}",
        f"{base}/app.py{query}",
    ]


@pytest.mark.parametrize("scheme", ["file://", "file:", "local://"])
def test_uris_name_files_of_this_machine(submit, files, scheme):
    assert submit.output(*words(f"{scheme}{files}")) == [SEEN]


def test_downloads_follow_redirects_and_reach_executors(submit, files):
    with serve_folder(files) as url:
        assert submit.output("--master", CLUSTER, *words(f"{url}/moved", "?version=a/b")) == [SEEN]


def test_https_needs_a_trusted_certificate_and_takes_a_password(submit, files, tmp_path):
    tls = make_certificate(tmp_path / "tls")
    with serve_folder(files, tls) as url:
        private = words(url.replace("//", "//me:hunter2@") + "/private")
        assert submit.output(*private, SSL_CERT_FILE=str(tls[0])) == [SEEN]
        refused = submit(*private)
    assert refused.returncode == 1
    assert "CERTIFICATE_VERIFY_FAILED" in refused.stderr
    assert "hunter2" not in refused.stderr


def test_a_sql_script_can_be_downloaded(submit, files):
    submit.write("SELECT 1 + 1", "served/sum.sql")
    with serve_folder(files) as url:
        assert submit.output(f"{url}/sum.sql?x=1") == ["2"]


@pytest.mark.parametrize("as_program", [True, False])
@pytest.mark.parametrize(
    ("path", "cause"), [("gone.py", "HTTP Error 404"), ("cut/app.py", "86 bytes short"), ("silent/app.py", "timed out")]
)
def test_a_failed_download_says_why_and_keeps_its_signature(submit, files, as_program, path, cause):
    impatience = ["--conf=spark.files.fetchTimeout=1"] * path.startswith("silent")
    with serve_folder(files) as url:
        signed = f"{url}/{path}?signature=hunter2"
        done = submit(*impatience, *([signed] if as_program else ["--files", signed, files / "module.py"]))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert f"cannot download {url}/{path}: " in done.stderr
    assert cause in done.stderr


def test_a_glob_stands_for_its_files(submit, files):
    app = submit.write("import module, zipped; print(module.WORD, zipped.WORD)")
    assert submit.output("--py-files=served/module*", app) == ["module zipped"]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--files=hdfs://bucket/x", "spark.files: Ferro does not support hdfs://"),
        ("--py-files=hdfs:///x.py", "spark.submit.pyFiles: Ferro does not support hdfs://"),
        ("--archives=gs://bucket/x.zip#x", "spark.archives: Ferro does not support gs://"),
        ("--files=local://relative/x", "is not an absolute path"),
        ("--files=served/*.csv", "no file matches served/*.csv"),
        ("--files=served/gone", "No such file"),
        ("--files=served/b.txt#..", "it needs a name"),
        ("--archives=served/b.txt", "Cannot unpack file:"),
    ],
)
def test_a_file_that_cannot_be_had_is_named(submit, files, flag, message):
    done = submit(flag, submit.write("print('ran')"))
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


@pytest.mark.parametrize("kind", [None, tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_an_archive_stays_in_its_folder(submit, tmp_path, kind):
    outside = submit.write("mine", "outside")
    members = [("link", {"type": kind, "linkname": str(outside)}), ("link", {})] if kind else [(str(outside), {})]
    pack(tmp_path / "wild.tgz", *members)
    done = submit("--archives=wild.tgz", submit.write("print('ran')"))
    assert (done.returncode, outside.read_text()) == (1, "mine")
    assert "leads out of the archive" in done.stderr

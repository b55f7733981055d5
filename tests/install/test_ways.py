"""Each way to install in Getting started gives a Ferro that works from another folder, with no Rust and no Java.

FERRO_PROFILE is Cargo's profile, `dev` by default. The builds share CARGO_TARGET_DIR.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from e2e.harness import REPOSITORY
from manual.pages import GETTING_STARTED, README, commands
from tpch.dataset import CHECK

PROFILE = os.environ.get("FERRO_PROFILE", "dev")
WORK = """
from operator import add
print(spark.sparkContext.parallelize("abracadabra", 2).map(lambda letter: (letter, 1)).reduceByKey(add).lookup("a"))
spark.udf.register("square", lambda n: n * n, "long")
print(spark.sql("SELECT sum(square(id)) FROM range(10)").first()[0])
"""
SUBMITTED = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()" + WORK
NOTEBOOK = "import ferro_spark\nspark = ferro_spark.session()" + WORK


def shell(line, folder, variables):
    done = subprocess.run(line, shell=True, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-8000:]
    return done.stdout


def documented(way):
    [cell] = re.findall(rf"^\| {way} \| (.*?) \|", GETTING_STARTED.read_text(), re.MULTILINE)
    return [line.replace("URL", REPOSITORY.as_uri()) for line in re.findall("`(.*?)`", cell)]


@pytest.fixture
def prefix(tmp_path):
    """An install takes about 1 GB."""
    yield tmp_path / "installed"
    shutil.rmtree(tmp_path / "installed", ignore_errors=True)


@pytest.fixture
def pip(prefix):
    """Runs a line in a new, activated virtual environment, on a machine with no protoc."""
    subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
    variables = {name: value for name, value in os.environ.items() if name != "PROTOC"}
    variables |= {"PATH": f"{prefix}/bin:{variables['PATH']}", "MATURIN_PEP517_ARGS": f"--profile={PROFILE}"}
    return lambda line: shell(line, REPOSITORY, variables)


@pytest.fixture
def use(prefix, tpch, tmp_path):
    """Nothing is activated, and the PATH is an empty folder."""
    (folder := tmp_path / "elsewhere").mkdir()

    def use(**variables):
        variables |= {"PATH": str(folder)}
        (folder / "app.py").write_text(SUBMITTED)
        submit = f"{prefix}/bin/ferro submit --master 'local-cluster[2,1,2048]'"
        assert shell(f"{submit} {CHECK} {tpch}", folder, variables) == "22 passed, 0 failed\n"
        assert shell(f"{submit} app.py", folder, variables) == "[5]\n285\n"
        if (python := prefix / "bin/python").exists():
            (folder / "app.py").write_text(NOTEBOOK)
            assert shell(f"{python} app.py", folder, variables) == "[5]\n285\n"

    return use


def test_pip_from_the_checkout(pip, use):
    [line] = commands(README, "pip")
    assert documented("A checkout") == [line]
    pip(line)
    use()


def test_pip_from_the_repository(pip, use):
    [line] = documented("A repository")
    pip(line)
    use()


def test_a_wheel(pip, use, prefix):
    build, install = documented("A wheel")
    wheels = Path(os.environ.get("CARGO_TARGET_DIR", "target"), "wheels")
    shell(build.replace("=release", f"={PROFILE.replace('dev', 'debug')}"), REPOSITORY, None)
    pip(install.replace("target/wheels", str(wheels)))
    binary = max((path for path in prefix.rglob("ferro") if path.is_file()), key=lambda path: path.stat().st_size)
    outside = re.findall(rf"(\S+?)\.so\S* => (?!{prefix})", shell(f"ldd {binary}", prefix, None))
    assert "libc" in outside
    assert set(outside) <= {"libc", "libm", "libgcc_s", "libz", "libdl", "libpthread", "librt"}
    use()


def test_cargo(use, prefix):
    [line] = documented("Cargo")
    variables = {"PCRE2_SYS_STATIC": "1", "CARGO_INSTALL_ROOT": str(prefix)}
    variables |= {"RUSTFLAGS": "-C target-cpu=x86-64-v3"} if platform.machine() == "x86_64" else {}
    shell(f"{line} --profile={PROFILE}", prefix.parent, os.environ | variables)
    use(PYSPARK_PYTHON=sys.executable)

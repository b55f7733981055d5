"""Installs the programs that tests need into the cache. None of it needs root."""

import hashlib
import os
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from e2e.harness import run

CACHE = Path(os.environ.get("FERRO_CACHE") or Path.home() / ".cache/ferro").resolve()
TOOLS = CACHE / "tools"


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """A folder in the cache. It appears only when it is whole."""
    if not (TOOLS / name).exists():
        TOOLS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
            fill(Path(scratch, name))
            Path(scratch, name).rename(TOOLS / name)
    return TOOLS / name


def from_conda(name: str, *packages: str) -> Path:
    """The folder with the programs of some packages of conda-forge."""

    def install(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise RuntimeError(f"The tests need micromamba, to install {name} from conda-forge.")
        run("micromamba", "create", "-q", "-y", "-p", str(folder), "-c", "conda-forge", *packages)

    return cached(name, install) / "bin"


def from_debian(*packages: str, with_libraries: bool = False) -> Path:
    """Some packages' files, unpacked. apt gets lists of its own, since only root may update the system's."""

    def unpack(folder: Path) -> None:
        lists, archives = folder.with_name("lists"), folder.with_name("archives")
        for own in lists, archives:
            (own / "partial").mkdir(parents=True)
        options = [f"Dir::State::Lists={lists}", f"Dir::Cache={folder.parent}", "Debug::NoLocking=true"]
        apt = ["env", f"--chdir={archives}", "apt-get", "-qq", *(f"--option={option}" for option in options)]
        run(*apt, "update")
        whole = ["install", "--download-only", "--reinstall", "--no-install-recommends"]
        run(*apt, *(whole if with_libraries else ["download"]), *packages)
        for archive in archives.glob("*.deb"):
            run("dpkg-deb", "--extract", str(archive), str(folder))

    return cached(packages[0], unpack)


def java_tool(name: str) -> str:
    """`java`, `javac` or `mvn`."""
    return shutil.which(name) or str(from_conda("java", "openjdk=17", "maven") / name)


def maven_jars(name: str, pom: Path) -> Path:
    """A folder with the POM's dependencies."""

    def fetch(folder: Path) -> None:
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        maven = ["env", f"JAVA_HOME={Path(java_tool('java')).resolve().parents[1]}", java_tool("mvn")]
        run(*maven, "--batch-mode", "--quiet", f"--file={pom}", goal, f"-DoutputDirectory={folder}")

    return cached(f"{name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}", fetch)


def chromium() -> str:
    if found := shutil.which("chromium") or shutil.which("google-chrome"):
        return found
    root = from_debian("chromium", "chromium-common", with_libraries=True)
    libraries = [*root.glob("**/lib/*-linux-gnu"), *root.glob("usr/lib/*-linux-gnu/pulseaudio")]
    # The fonts, and the libraries that the system lacks, came with it.
    (fonts := root / "fonts.conf").write_text(
        f"<fontconfig><dir>{root}/usr/share/fonts</dir><dir>/usr/share/fonts</dir>"
        f"<cachedir>{root}/font-cache</cachedir></fontconfig>"
    )
    variables = [f"LD_LIBRARY_PATH={os.pathsep.join(map(str, libraries))}", f"FONTCONFIG_FILE={fonts}"]
    command = shlex.join(["env", *variables, str(root / "usr/lib/chromium/chromium")])
    (launcher := root / "launch").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    launcher.chmod(0o755)
    return str(launcher)

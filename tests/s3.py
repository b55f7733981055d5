"""A real S3 server for tests: MinIO, from conda-forge.

Every client gets an endpoint and static keys, so that none looks for a cloud's metadata service.
"""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import SystemRandom

from pyarrow.fs import FileSelector, S3FileSystem

from e2e.harness import run
from installing import from_conda
from metrics.tools import Machine

RELEASE = "2025.01.20.14.49.07"
PREFIX = "spark.hadoop.fs.s3a."
REGION = "us-east-1"


def minio() -> Path:
    return from_conda(f"minio-{RELEASE}", f"minio-server={RELEASE}") / "minio"


@dataclass(frozen=True)
class S3:
    endpoint: str
    access_key: str
    secret_key: str

    @property
    def settings(self) -> dict[str, str]:
        own = {"endpoint": self.endpoint, "access.key": self.access_key, "secret.key": self.secret_key}
        return {PREFIX + key: value for key, value in own.items()}

    @property
    def flags(self) -> list[str]:
        return [f"--conf={key}={value}" for key, value in self.settings.items()]

    @cached_property
    def fs(self) -> S3FileSystem:
        keys = {"access_key": self.access_key, "secret_key": self.secret_key}
        return S3FileSystem(**keys, region=REGION, endpoint_override=self.endpoint, allow_bucket_creation=True)

    def bucket(self) -> str:
        """A new, empty one."""
        self.fs.create_dir(name := f"test-{secrets.token_hex(6)}")
        return name

    def put(self, path: str, contents: bytes) -> None:
        """`path` starts with the bucket."""
        with self.fs.open_output_stream(path, compression=None) as file:
            file.write(contents)

    def get(self, path: str) -> bytes:
        with self.fs.open_input_stream(path, compression=None) as file:
            return bytes(file.read())

    def head(self, path: str) -> dict[str, str]:
        """The object's headers, in lower case. pyarrow shows only a few, so curl asks."""
        signed = ["--aws-sigv4", f"aws:amz:{REGION}:s3", "--user", f"{self.access_key}:{self.secret_key}"]
        answer = run("curl", "--silent", "--fail", "--head", "--noproxy", "*", *signed, f"{self.endpoint}/{path}")
        return {name.lower(): value for name, value in re.findall(r"(\S+): (.*)", answer)}

    def files(self, folder: str) -> list[str]:
        """At any depth, relative to the folder."""
        found = self.fs.get_file_info(FileSelector(folder, recursive=True, allow_not_found=True))
        return sorted(entry.path.removeprefix(f"{folder}/") for entry in found if entry.is_file)


@contextmanager
def serve_s3(folder: Path, machine: Machine | None = None, *options: str) -> Iterator[S3]:
    """On a loopback address of its own, unless another machine is given. The data goes when the server does."""
    machine, port = machine or Machine.loopback(), SystemRandom().randrange(20_000, 30_000)
    access_key, secret_key = f"AKIA{secrets.token_hex(8).upper()}", secrets.token_hex(20)
    environment = {
        "MINIO_ROOT_USER": access_key,
        "MINIO_ROOT_PASSWORD": secret_key,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        # A fixed key in place of a KMS, so that the server can encrypt.
        "MINIO_KMS_SECRET_KEY": "test-key:" + "A" * 43 + "=",
        "HOME": folder,
    }
    variables = [f"{name}={value}" for name, value in environment.items()]
    command = ["env", *variables, str(minio()), "server", f"--address={machine.address}:{port}", *options, "data"]
    try:
        with machine.start(command, folder / "minio.log") as daemon:
            banner = daemon.wait_for("the S3 server", lambda: re.search(r"API: (\S+)", daemon.output()))
            yield S3(banner[1], access_key, secret_key)
    finally:
        shutil.rmtree(folder / "data", ignore_errors=True)

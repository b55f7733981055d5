"""A place to write to, on either store, as another program sees it."""

import os
from dataclasses import dataclass
from pathlib import Path

import pyarrow.dataset
from pyarrow.fs import FileSelector, FileSystem

from local.processes import files_in
from writing.proxy import Proxy


@dataclass
class Target:
    fs: FileSystem
    path: str
    proxy: Proxy | None = None

    @property
    def url(self) -> str:
        return f"s3a://{self.path}" if self.proxy else self.path

    def files(self) -> set[str]:
        """Hidden ones too."""
        found = self.fs.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=True))
        return {entry.path.removeprefix(f"{self.path}/") for entry in found if entry.is_file}

    def ids(self) -> list[int]:
        dataset = pyarrow.dataset.dataset(self.path, filesystem=self.fs)
        return sorted(dataset.to_table(columns=["id"])["id"].to_pylist())

    def has_staged_output(self) -> bool:
        if self.proxy:
            return bool(self.proxy.open_uploads)
        return any(files_in(Path(folder)) for folder in self.staging_folders())

    def is_tidy(self) -> bool:
        return not (self.proxy.open_uploads if self.proxy else self.staging_folders())

    def staging_folders(self) -> list[str]:
        _, folders, _ = next(os.walk(self.path), ("", [], []))
        return [f"{self.path}/{name}" for name in folders if name.startswith(".")]

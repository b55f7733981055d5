"""The session's settings that decide what a function sees."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    time_zone: str
    batch_rows: int
    safe_casts: bool
    binary_as_bytes: bool
    columns_by_name: bool

    @classmethod
    def parse(cls, values: dict[str, str]) -> "Settings":
        rows = int(values["batch_rows"])
        flags = {name: values[name] == "true" for name in ("safe_casts", "binary_as_bytes", "columns_by_name")}
        return cls(values["time_zone"], rows if rows > 0 else sys.maxsize, **flags)

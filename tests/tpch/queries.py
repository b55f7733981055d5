"""Writes the 22 TPC-H query texts, which come with DuckDB's TPC-H extension: queries.py FOLDER"""

import sys
from importlib.resources import files
from pathlib import Path

import duckdb


def write_queries(folder: Path) -> None:
    extension = next(Path(str(files("duckdb_extension_tpch"))).rglob("*.duckdb_extension"))
    folder.mkdir(parents=True, exist_ok=True)
    with duckdb.connect() as database:
        database.load_extension(str(extension))
        for number, text in database.execute("from tpch_queries()").fetchall():
            (folder / f"q{number}.sql").write_text(text)


if __name__ == "__main__":
    write_queries(Path(sys.argv[1]))

"""Fills and reads a bucket with pyarrow. It runs on the control machine, since this one has no route to the server.

s3_client.py ENDPOINT ACCESS_KEY SECRET_KEY fill|read FOLDER
"""

import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, S3FileSystem

FILES, ROWS_PER_FILE = 8, 5000


def fill(fs: S3FileSystem, folder: str) -> None:
    """Parquet files with the column `id`, in `numbers`, and the texts that standard input has by name."""
    fs.create_dir(folder)
    for file in range(FILES):
        ids = pa.table({"id": range(file * ROWS_PER_FILE, (file + 1) * ROWS_PER_FILE)})
        pq.write_table(ids, f"{folder}/numbers/{file}.parquet", filesystem=fs)
    for name, text in json.load(sys.stdin).items():
        with fs.open_output_stream(f"{folder}/{name}") as output:
            output.write(text.encode())


def read(fs: S3FileSystem, folder: str) -> None:
    """Prints every file's name, with the rows of those in Parquet."""
    files = [entry.path for entry in fs.get_file_info(FileSelector(folder, recursive=True)) if entry.is_file]
    rows = {path: pq.read_table(path, filesystem=fs).to_pylist() for path in files if path.endswith(".parquet")}
    json.dump({path.removeprefix(f"{folder}/"): rows.get(path, []) for path in files}, sys.stdout)


if __name__ == "__main__":
    endpoint, access_key, secret_key, verb, folder = sys.argv[1:]
    keys = {"access_key": access_key, "secret_key": secret_key}
    fs = S3FileSystem(**keys, region="us-east-1", endpoint_override=endpoint, allow_bucket_creation=True)
    {"fill": fill, "read": read}[verb](fs, folder)

"""PySpark's docstrings pass, but for those that are listed. FERRO_REGENERATE=1 rewrites the list."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from submitting import Submitter

HERE = Path(__file__).parent
SHARES = 2
# It shows the rows of two writes unsorted, and files have random names. A pass is luck, so it counts as a failure.
BY_CHANCE = {"readwriter.DataFrameWriter.mode"}


def outcomes(ferro, folder, share):
    folder.mkdir()
    # The examples that show partitions were written for four cores.
    done = Submitter(ferro, folder)("--master", "local[4]", HERE / "run.py", share, SHARES, TZ="UTC")
    assert done.returncode == 0, done.stderr[-5000:]
    print(done.stderr)
    return [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("docstring ")]


def test_only_the_known_docstrings_fail(ferro, tmp_path):
    with ThreadPoolExecutor() as pool:
        shares = pool.map(lambda share: outcomes(ferro, tmp_path / str(share), share), range(SHARES))
        results = sorted(result for share in shares for result in share)
    failures = [name for name, outcome in results if outcome == "fails" or name in BY_CHANCE]
    counts = Counter(name.partition(".")[0] for name, _ in results)
    totals = [f"{module} {count}" for module, count in counts.items()]
    for file, lines in {"known_failures.txt": failures, "totals.txt": totals}.items():
        if os.environ.get("FERRO_REGENERATE"):
            (HERE / file).write_text("".join(f"{line}\n" for line in lines))
        assert set(lines) == set((HERE / file).read_text().splitlines()), f"{file} is out of date: run `make generate`"

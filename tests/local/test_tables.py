"""The catalog loses no data, on a file system or on S3."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyarrow import fs
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from serving import serve

FAILING = "SELECT id, 1 % (7 - id) p FROM range(0, 8, 1, 4)"


@pytest.fixture(scope="module", params=["file", "s3a"])
def lake(request, ferro, s3, tmp_path_factory):
    """A server, with the store of its warehouse and the warehouse's path there."""
    on_s3 = request.param == "s3a"
    store, path = (s3.fs, s3.bucket()) if on_s3 else (fs.LocalFileSystem(), str(tmp_path_factory.mktemp("lake")))
    settings = s3.settings | {"spark.sql.warehouse.dir": f"{request.param}://{path}"}
    with serve(ferro, "local-cluster[2,1,1024]", settings) as server:
        yield server, store, path


@pytest.fixture
def sql(lake):
    """Runs a statement in a new database, `d`, and gives its sorted rows."""

    def run(statement):
        return sorted(tuple(row) for row in lake[0].spark.sql(statement).collect())

    run("CREATE DATABASE d")
    run("USE d")
    yield run
    run("DROP DATABASE IF EXISTS d CASCADE")
    lake[1].delete_dir_contents(lake[2], missing_dir_ok=True)


def folders(lake):
    """Those of the database that hold data."""
    _, store, path = lake
    files = store.get_file_info(fs.FileSelector(f"{path}/d.db", recursive=True, allow_not_found=True))
    return {file.path.removeprefix(f"{path}/d.db/").rpartition("/")[0] for file in files if "part-" in file.base_name}


def test_failed_overwrites_leave_the_old_table(lake, sql):
    sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT 5L id, 9L p")
    writer = lake[0].spark.sql(FAILING).write.mode("overwrite")
    for overwrite in [lambda: sql(f"INSERT OVERWRITE t {FAILING}"), lambda: writer.format("json").saveAsTable("t")]:
        with pytest.raises(PySparkException, match="BY_ZERO"):
            overwrite()
        sql("REFRESH TABLE t")
        assert (sql("TABLE t"), sql("SHOW PARTITIONS t"), folders(lake)) == ([(5, 9)], [("p=9",)], {"t/p=9"})


def test_failed_creation_leaves_nothing_in_the_way(lake, sql):
    with pytest.raises(PySparkException, match="BY_ZERO"):
        sql(f"CREATE TABLE t AS {FAILING}")
    assert (sql("SHOW TABLES"), folders(lake)) == ([], set())
    sql("CREATE TABLE t AS SELECT 1 a")
    assert sql("TABLE t") == [(1,)]


def test_dropping_a_database_deletes_only_managed_files(lake, sql):
    sql("CREATE TABLE theirs LOCATION 'theirs' AS SELECT 1 a")
    sql("CREATE TABLE ours PARTITIONED BY (p) AS SELECT 2 a, 2 p")
    sql("ALTER TABLE ours ADD PARTITION (p = 1) LOCATION '../theirs'")
    assert sql("TABLE ours") == [(1, 1), (2, 2)]
    sql("DROP DATABASE d CASCADE")
    assert folders(lake) == {"theirs"}


def test_renamed_table_keeps_its_partitions(lake, sql):
    sql("CREATE TABLE old PARTITIONED BY (p) AS SELECT id, 'a/' || id p FROM range(2)")
    sql("ALTER TABLE old RENAME TO new")
    sql("ALTER TABLE new PARTITION (p = 'a/1') RENAME TO PARTITION (p = 'b')")
    assert (sql("TABLE new"), folders(lake)) == ([(0, "a/0"), (1, "b")], {"new/p=a%2F0", "new/p=b"})


def test_new_table_over_files_never_replaces_them_unasked(lake, sql):
    writer = lake[0].spark.range(1).write.option("path", "kept")
    writer.saveAsTable("first")
    writer.mode("append").saveAsTable("second")
    with pytest.raises(PySparkException, match="non-empty directory"):
        writer.mode("ignore").saveAsTable("third")
    assert sql("TABLE first") == sql("TABLE second") == [(0,), (0,)]


def test_sessions_share_tables_but_not_the_current_database(lake, sql):
    sql("CREATE TABLE t AS SELECT 1 a")
    sql("CACHE TABLE t")
    other = SparkSession.builder.remote(lake[0].url).create()
    assert not other.catalog.tableExists("t")
    other.sql("INSERT INTO d.t VALUES (2)")
    other.stop()
    assert sql("TABLE t") == [(1,), (2,)]


def test_threads_that_create_and_fill_one_table_lose_no_rows(lake, sql):
    def append(n):
        lake[0].spark.sql(f"SELECT {n} a, {n} % 3 p").write.partitionBy("p").mode("append").saveAsTable("t")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(8)))
    assert sql("TABLE t") == [(n, n % 3) for n in range(8)]


def test_random_statements_agree_with_a_model(sql):
    sql("CREATE TABLE t (v int, p int, q string) PARTITIONED BY (p, q)")
    rng, model = random.Random(4), {}
    for step in range(20):
        p, qs = rng.randrange(2), rng.sample(["a", "b c", "d=/"], 2)
        verb = rng.choice(["INTO", "INTO", "static", "dynamic", "TRUNCATE", "DROP"])
        if verb == "TRUNCATE":
            sql(f"TRUNCATE TABLE t PARTITION (p = {p})")
            model |= {key: [] for key in model if key[0] == p}
        elif verb == "DROP":
            sql(f"ALTER TABLE t DROP IF EXISTS PARTITION (p = {p}, q = '{qs[0]}')")
            model.pop((p, qs[0]), None)
        else:
            head = "INTO t" if verb == "INTO" else f"OVERWRITE t WITH (partitionOverwriteMode '{verb}')"
            sql(f"INSERT {head} PARTITION (p = {p}, q) VALUES ({step}, '{qs[0]}'), ({step}, '{qs[1]}')")
            model = {key: rows for key, rows in model.items() if verb != "static" or key[0] != p}
            model |= {(p, q): [*(model.get((p, q), []) if verb == "INTO" else []), step] for q in qs}
        assert sql("TABLE t") == sorted((v, *key) for key, values in model.items() for v in values)
        assert len(sql("SHOW PARTITIONS t")) == len(model)


def test_credentials_among_a_tables_options_are_not_shown(sql):
    sql("CREATE TABLE t (a int) OPTIONS (fs.s3a.bucket.other.secret.key 'hunter2')")
    for question in [
        "DESCRIBE EXTENDED t",
        "SHOW CREATE TABLE t",
        "SHOW TBLPROPERTIES t",
        "SHOW TABLE EXTENDED LIKE 't'",
    ]:
        answer = str(sql(question))
        assert "redacted" in answer
        assert "hunter2" not in answer

"""A cached DataFrame that is larger than memory lives on disk, and only for as long as it is wanted."""

from local.processes import files_in
from serving import serve
from waiting import wait_until

ROWS = 3_000_000


def test_unpersist_frees_the_rows_even_under_another_cached_frame(ferro, tmp_path):
    def stored_bytes():
        return sum(path.stat().st_size for path in tmp_path.glob("*/shuffle-*"))

    with serve(ferro, "local-cluster[1,1,48]", {"spark.local.dir": tmp_path}) as server:
        large = server.spark.range(ROWS, numPartitions=4).selectExpr("id", "-id AS a", "id * 7919 AS b").cache()
        small = large.where("id < 3").cache()
        assert small.count() == 3
        assert large.selectExpr("sum(id + a)", "count(*)").first() == (0, ROWS)
        assert stored_bytes() > 2**20
        large.unpersist()
        wait_until(lambda: not files_in(tmp_path, "shuffle-*"))
        assert sorted(row.a for row in small.collect()) == [-2, -1, 0]

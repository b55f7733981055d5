"""The check can fail, and the data gives it something to check."""

import copy
import json

import pytest
from pyarrow.parquet import read_metadata

from tpch.check import difference, sort_columns

QUERIES = [f"q{number}" for number in range(1, 23)]
QUERY = "SELECT name, total FROM sales ORDER BY total DESC LIMIT 3"
COLUMNS = [["name", "string"], ["total", "decimal(10,2)"]]
FIRST, TIED, ALSO_TIED = ROWS = [["a", "9.00"], ["b", "5.00"], ["c", "5.00"]]


def compare(columns=COLUMNS, rows=ROWS):
    return difference(QUERY, {"columns": COLUMNS, "rows": ROWS}, {"columns": columns, "rows": rows})


def test_only_output_columns_of_the_outermost_order_by_are_sort_keys():
    query = "SELECT * FROM (SELECT * FROM t ORDER BY d) s ORDER BY s.B DESC, a - d, sum(d), hidden, 3 LIMIT 1"
    assert sort_columns(query, ["a", "b", "c", "d"]) == [1, 2]


def test_rows_that_tie_may_swap():
    assert compare() is None
    assert compare(rows=[FIRST, ALSO_TIED, TIED]) is None


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        pytest.param([TIED, FIRST, ALSO_TIED], "from row 1", id="order"),
        pytest.param([FIRST, TIED, ["c", "5.01"]], "got ['c', '5.01']", id="value"),
        pytest.param([FIRST, TIED, ["c", "5.0"]], "got ['c', '5.0']", id="scale"),
        pytest.param([FIRST, TIED, [None, "5.00"]], "got [None, '5.00']", id="null"),
        pytest.param([FIRST, TIED, TIED], "expected ['c', '5.00']", id="repeated tie"),
        pytest.param([FIRST, TIED], "expected 3 rows, got 2", id="missing"),
        pytest.param([*ROWS, TIED], "expected 3 rows, got 4", id="extra"),
    ],
)
def test_wrong_rows_fail(rows, complaint):
    assert complaint in compare(rows=rows)


@pytest.mark.parametrize("column", [["TOTAL", "decimal(10,2)"], ["total", "decimal(11,2)"]], ids=["name", "type"])
def test_a_wrong_column_fails(column):
    assert "expected the columns" in compare(columns=[COLUMNS[0], column])


@pytest.mark.parametrize("name", QUERIES)
def test_each_recorded_answer_has_values_and_pins_their_order(tpch, name):
    query = (tpch / f"queries/{name}.sql").read_text().strip().rstrip(";")
    answer = json.loads((tpch / "answers.json").read_text())[name]
    assert answer["rows"]
    assert None not in answer["rows"][0]
    backwards = copy.deepcopy(answer)
    backwards["rows"].reverse()
    assert difference(query, answer, answer) is None
    assert (difference(query, answer, backwards) is None) == (len(answer["rows"]) == 1)


def test_lineitem_can_be_split_between_tasks(tpch):
    assert read_metadata(tpch / "data/lineitem.parquet").num_row_groups >= 4

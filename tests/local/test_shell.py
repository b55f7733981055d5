"""`ferro sql` at a terminal."""

import pytest

from local.processes import cpu_ticks
from terminal import PROMPT, shell
from waiting import wait_until

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


@pytest.fixture
def start(ferro, tmp_path):
    return lambda: shell(
        [ferro, "sql", "--master=local[1]", "-cspark.ui.showConsoleProgress=false"], HOME=str(tmp_path)
    )


def test_statements_span_lines_and_give_tables(start):
    with start() as terminal:
        shown = terminal.ask("SELECT id, 'a;\rb' AS text -- not yet;\rFROM range(2); -- now\r")
        assert shown.endswith(
            "+---+-----+\n|id |text |\n+---+-----+\n|0  |a;\\nb|\n|1  |a;\\nb|\n+---+-----+\n2 rows\n"
        )
        assert "+--" not in terminal.ask("CREATE TEMP VIEW v AS SELECT 1 AS one;\r")
        assert terminal.ask("SELECT * FROM v WHERE false;\r").endswith("|one|\n+---+\n+---+\n0 rows\n")
        assert "\\n" not in terminal.ask("EXPLAIN SELECT sum(id) FROM range(9);\r")
        endless = terminal.ask("SELECT id FROM range(1000000000000000);\r")
        assert endless.endswith("|999|\n+---+\nonly showing top 1000 rows\n")
        descending = terminal.ask("SELECT id FROM range(0, 5000, 1, 4) ORDER BY -id;\r")
        assert [int(cell) for cell in descending.split("|")[3::2]] == list(range(4999, 3999, -1))
        terminal.type(CTRL_D)
        assert terminal.process.wait(60) == 0


def test_an_error_ends_only_the_statements_that_came_with_it(start):
    with start() as terminal:
        terminal.ask("SET my.key=kept;\r")
        terminal.ask("SELECT nope; SET my.key=lost;\r", "[UNRESOLVED_COLUMN")
        assert "|kept " in terminal.ask("SET my.key;\r")
        terminal.type("exit\r")
        assert terminal.process.wait(60) == 0


def test_control_c_cancels_the_query_or_the_input_and_not_the_shell(start):
    with start() as terminal:
        terminal.type("SELECT 1; SELECT count(*) FROM range(1000000000000000) WHERE id % 7 = 9;\r")
        terminal.read_until("Time taken")
        before = cpu_ticks(terminal.process.pid)
        wait_until(lambda: cpu_ticks(terminal.process.pid) > before + 30)
        terminal.ask(CTRL_C, "Cancelled.")
        terminal.type("SELECT '@")
        terminal.read_until("@")
        terminal.type(CTRL_C)
        terminal.read_until(PROMPT)
        # The only core must be free again.
        assert "|45 " in terminal.ask("SELECT sum(id) FROM range(10);\r")


def test_history_outlasts_the_shell_and_holds_no_password(start, tmp_path):
    with start() as terminal:
        terminal.ask("SELECT 6 *\r7;\r")
        terminal.ask("SET my.password=hunter2;\r")
    history = tmp_path / ".ferro_sql_history"
    assert "hunter2" not in history.read_text()
    assert history.stat().st_mode & 0o077 == 0
    with start() as terminal:
        assert "|42 " in terminal.ask(UP + "\r")


def test_a_shell_that_is_stopped_leaves_the_terminal_usable(start):
    with start() as terminal:
        assert not terminal.echoes()
        terminal.process.terminate()
        assert terminal.process.wait(60) == 143
        assert terminal.echoes()

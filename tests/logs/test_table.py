"""The terminal tables that rich lays out."""

import subprocess
import sys

import pytest

from compactkit.report.terminal import Column, table_lines
from tests.support.logs import ClaudeLog


@pytest.mark.parametrize(("terminal", "width"), [(5, 72), (90, 90), (200, 108)])
def test_only_a_column_that_may_shrink_is_cut_to_fit_the_terminal(monkeypatch, terminal, width):
    monkeypatch.setenv("COLUMNS", str(terminal))
    monkeypatch.setenv("FORCE_COLOR", "1")
    columns = [Column("name", may_shrink=True), Column("size", "right")]
    lines = table_lines(columns, [["a", "1"], ["long " * 19 + "names", "12,345"]])
    assert [len(line) for line in lines] == [width] * 3
    assert lines[2].endswith("names  12,345" if terminal > width else "…  12,345")


def test_a_cell_stays_text_on_one_line():
    rows = [["[red]a[/red] [/b] :smile:"], ["\x1b[2J\r"], ["a\nb\tc"]]
    assert table_lines([Column("text")], rows) == ["text", "[red]a[/red] [/b] :smile:", r"\x1b[2J\r", r"a\nb\tc"]


@pytest.mark.parametrize(
    ("command", "loads_rich"),
    [("report", True), ("report --json", False), ("report --html page.html", False), ("tune --json", False)],
)
def test_rich_is_imported_only_to_print_a_table(command, loads_rich):
    log = ClaudeLog().user("Go.").reply().compact().reply().save()
    code = "import sys; from compactkit.commands import cli; cli(standalone_mode=False); print('rich' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code, *command.split(), log], text=True)
    assert output.splitlines()[-1] == str(loads_rich)

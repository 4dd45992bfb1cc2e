"""The report as coloured lines that fit the terminal. rich lays out its table, and that of `tune`."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from compactkit.core.events import Compaction
from compactkit.core.text import counted, one_line, printable
from compactkit.model.context import Context
from compactkit.model.times import local_time
from compactkit.report import cells
from compactkit.report.cells import project_names
from compactkit.report.notices import notices
from compactkit.report.scan import Report, Thread

WIDTH = 80
_MIN_WIDTH = 72
"""A narrower table would have to cut its numbers."""
_GAP = 2

Line = tuple[str, str | None]
"""The text and its colour."""
_MAX_LISTED = 10
_MAX_NOTICES_OF_A_KIND = 3
_MAX_PLACE_WIDTH = 24
"""For a project's name and for a branch, so that a title has room beside them."""
_MAX_CELL_WIDTH = 14
"""For text from a log, so that one odd value does not widen the whole table."""
_FIRST_WIDE_CHARACTER = "\u2e80"
"""From the CJK scripts on, a character may take two columns."""


@dataclass
class Column:
    title: str
    justify: Literal["left", "right"] = "left"
    may_shrink: bool = False
    """Whether its cells may be cut, with an ellipsis, to make the table fit."""


def line_width() -> int:
    """The terminal's width, or the default in a pipe."""
    return max(_MIN_WIDTH, shutil.get_terminal_size((WIDTH, 1)).columns)


def table_lines(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> list[str]:
    """The titles, then exactly one line for each row, as plain text for the caller to colour."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    # The gaps are columns of their own, because rich's releases disagree on whether a width includes the padding.
    table = Table.grid()
    contents = []
    for index, column in enumerate(columns):
        if index > 0:
            table.add_column(width=_GAP, no_wrap=True)
            contents.append(Text())
        table.add_column(justify=column.justify, no_wrap=not column.may_shrink, overflow="ellipsis")
        cells = [column.title, *(_one_line(row[index]) for row in rows)]
        # Text, unlike str, is not searched for markup or emoji codes.
        contents.append(Text("\n".join(cells), no_wrap=True))
    # rich is slow for each cell, so a whole column goes into one. With thousands of rows, that saves seconds.
    table.add_row(*contents)
    console = Console(width=line_width(), height=1, legacy_windows=False)
    lines = console.render_lines(table, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in lines]


def cut_to_width(line: str) -> str:
    """Counts columns, of which a character may take two."""
    from rich.text import Text

    text = Text(line)
    text.truncate(line_width(), overflow="ellipsis")
    return text.plain


def _one_line(cell: str) -> str:
    return printable(cell).replace("\n", r"\n").replace("\t", r"\t")


_COLUMNS = (
    Column("time"),
    Column("agent", may_shrink=True),
    Column("session"),
    Column("trigger", may_shrink=True),
    Column("tokens", "right"),
    Column("next", "right"),
    Column("took", "right"),
    Column("brief"),
)


def lines(report: Report, context: Context) -> Iterator[Line]:
    projects = project_names((thread.project for thread in report.threads if thread.project), str(context.home))
    if report.rows:
        yield from _table(report, projects)
        yield "", None
    yield from _wrapped(cells.headline(report), None)
    if damaged := sum(thread.unreadable_lines for thread in report.threads):
        yield from _wrapped(f"Of {counted(damaged, 'damaged line')}, only the whole records were read.", None)
    yield from _needs_action(report, projects)
    if report.skipped:
        yield "", None
        yield "Skipped, and not counted:", "yellow"
        yield from _listed([f"{context.show(skip.file)}: {skip.reason}" for skip in report.skipped])


def _needs_action(report: Report, projects: dict[str, str]) -> Iterator[Line]:
    """The newest few notices of each kind, so that each fix is printed once."""
    found = notices(report)
    if found:
        yield "", None
        yield "Needs action:", "yellow"
    for _, group in groupby(found, lambda notice: notice.id):
        same_kind = list(group)
        if same_kind[0] is not found[0]:
            yield "", None
        for notice in same_kind[:_MAX_NOTICES_OF_A_KIND]:
            thread = notice.thread
            yield from _name(thread, projects, None, "  ▸ ")
            yield from _wrapped(f"{thread.session.agent.name} {thread.label}: {notice.message}", None, "    ")
            yield from _wrapped(notice.detail or "", None, "    ")
        yield from _rest(len(same_kind) - _MAX_NOTICES_OF_A_KIND)
        yield from _wrapped(same_kind[0].fix, "cyan", "  ")


def _table(report: Report, projects: dict[str, str]) -> Iterator[Line]:
    """Each session's rows under its name. The session that compacted last comes last."""
    threads = [thread for thread in report.threads if thread.events]
    threads.sort(key=lambda thread: thread.moments[thread.events[-1]])
    rows = [_row(thread, event) for thread in threads for event in thread.events]
    table = iter(table_lines(_COLUMNS, rows))
    yield next(table), "blue"
    for thread in threads:
        yield from _name(thread, projects, "cyan", "▸ ")
        for event in thread.events:
            yield next(table), "red" if cells.is_trouble(event) else None
            yield from _wrapped(cells.remark(event), "bright_black", "    ")


def _name(thread: Thread, projects: dict[str, str], colour: str | None, indent: str) -> Iterator[Line]:
    """One line, as `project (branch): title`."""
    project = one_line(printable(projects.get(thread.project or "", "")), _MAX_PLACE_WIDTH)
    branch = f"({one_line(thread.branch, _MAX_PLACE_WIDTH)})" if thread.branch else ""
    place = f"{project} {branch}".strip()
    name = ": ".join(filter(None, (place, thread.title))) or "(no name)"
    yield cut_to_width(indent + name), colour


def _row(thread: Thread, event: Compaction) -> list[str]:
    return [
        local_time(event.time),
        thread.session.agent.name,
        one_line(thread.label, _MAX_CELL_WIDTH),
        one_line(cells.trigger(event), _MAX_CELL_WIDTH),
        cells.change(event),
        cells.size(event.next_request_tokens),
        cells.duration(event),
        cells.brief(event),
    ]


def _listed(items: list[str]) -> Iterator[Line]:
    for item in items[:_MAX_LISTED]:
        yield from _wrapped(item, None, "  ")
    yield from _rest(len(items) - _MAX_LISTED)


def _rest(unlisted: int) -> Iterator[Line]:
    if unlisted > 0:
        yield f"  and {unlisted:,} more, which --json lists", None


def _wrapped(text: str, colour: str | None, indent: str = "") -> Iterator[Line]:
    may_be_wide = max(text, default="") >= _FIRST_WIDE_CHARACTER
    width = line_width() // 2 if may_be_wide else line_width()
    for line in textwrap.wrap(
        printable(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    ):
        yield line, colour

"""The report as lines that fit the terminal, each with a colour or none."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

from compactkit.core.events import Compaction
from compactkit.core.text import counted, one_line, printable
from compactkit.model.context import Context
from compactkit.model.times import local_time
from compactkit.report import cells
from compactkit.report.notices import notices
from compactkit.report.projects import project_names
from compactkit.report.scan import Report, Thread
from compactkit.report.table import Column, cut_to_width, line_width, table_lines

Line = tuple[str, str | None]
"""The text and its colour."""

_MAX_LISTED = 10
_MAX_NOTICES_OF_A_KIND = 3
_MAX_PLACE_WIDTH = 24
"""For a project's name and for a branch, so that a title has room beside them."""
_MAX_CELL_WIDTH = 14
"""For text from a log, so that one odd value does not widen the whole table."""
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
_FIRST_WIDE_CHARACTER = "\u2e80"
"""From the CJK scripts on, a character may take two columns."""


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

"""The report as one self-contained page, with a row and a chart of the context's size for each session."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from copy import copy
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import accumulate
from operator import sub
from pathlib import Path
from time import localtime
from urllib.parse import quote

import orjson
from jinja2 import Environment, StrictUndefined

from compactkit.core.events import Compaction
from compactkit.core.text import counted, printable
from compactkit.model.files import data_text
from compactkit.model.times import local_time
from compactkit.report import cells
from compactkit.report.cells import project_names
from compactkit.report.notices import Notice, notices
from compactkit.report.scan import Report, Thread, seconds

LONGEST_PAUSE = 300
"""Seconds. Longer pauses are drawn this long, or a night's break would take up most of the chart."""
_WIDTH = 100_000
"""The range of x. It is large because the script zooms in on a range of dates."""
_SHORTEST_PAUSE = 0.001
"""Seconds. It spreads out samples that have the same time."""
_BUCKETS = 60
_FEW_SAMPLES = 2 * _BUCKETS
"""So few are all drawn, since two from each bucket would be no fewer."""

_NO_PROJECT = "(no project)"
_KINDS = {
    "brief-stopped": ("The brief is not arriving", "urgent"),
    "brief-never": ("The brief has never arrived", "urgent"),
    "brief-failed": ("Our hook failed", "urgent"),
    "brief-cut": ("The agent cut the brief", "urgent"),
    "loop": ("Compacting in a loop", "urgent"),
    "compaction-failed": ("Compaction failed", "check"),
    "window-overrun": ("Ran far past the window", "check"),
    "no-summary": ("Context dropped with no summary", "check"),
    "hook-failed": ("Another hook failed", "check"),
    "worn-out": ("Compacted many times", "advice"),
}
"""Each notice's heading and level."""

_MODULES = ("report-chart.js", "report-keys.js", "report-data.js", "report-detail.js", "report.js")
"""Each comes after those that it imports."""
_DOCTYPE = b"<!doctype html>"
_MARKS = (b"default-src 'none'", b"<title>Compactions</title>")
"""What the head of the page holds in every release."""
_HEAD_BYTES = 1_000


@dataclass(frozen=True)
class Chart:
    points: list[tuple[int, int, int, int]]
    """Each point's x, local minute, tokens (0 if not logged) and stretch. A line joins the points of one stretch."""
    marks: dict[Compaction, int]
    """Each event's x."""
    peak: int | None
    last: float
    """The Unix time of the newest request, message or event, or else of the session's start, or 0."""


def chart(thread: Thread) -> Chart:
    times, sizes, positions = _samples(thread)
    if not times:
        return Chart([], {}, None, thread.last_active)
    elapsed = _elapsed(times)
    kept = _extremes(elapsed, times, sizes)
    for before in positions.values():
        # Both ends of the drop and the requests beside it, so that no gap is wider than the log's.
        kept.update(range(max(0, before - 1), min(before + 3, len(times))))
        elapsed[before + 1] = elapsed[before]  # a drop takes no time
    gaps = _gaps(sizes, positions)
    scale = _WIDTH / (elapsed[-1] or 1)
    points = [
        (int(elapsed[at] * scale), local_minute(times[at]), sizes[at], bisect_right(gaps, at)) for at in sorted(kept)
    ]
    marks = {event: int(elapsed[before] * scale) for event, before in positions.items()}
    return Chart(points, marks, max(sizes) or None, times[-1])


def local_minute(timestamp: float) -> int:
    """Minutes since 1970 on this machine's clock, so that the script shows the rows' times in any time zone."""
    return int(timestamp + localtime(timestamp).tm_gmtoff) // 60 if timestamp else 0


def _samples(thread: Thread) -> tuple[list[float], list[int], dict[Compaction, int]]:
    """The times and sizes of the requests, oldest first, with each event's size before and after among them.

    A size that the log lacks is 0. The last result gives the index of each event's size before.
    """
    request_times, request_sizes = thread.times.tolist(), thread.sizes.tolist()
    if request_times != sorted(request_times):
        request_sizes = [size for _, size in sorted(zip(request_times, request_sizes, strict=True))]
        request_times.sort()
    times: list[float] = []
    sizes: list[int] = []
    positions = {}
    start = bisect_left(request_times, thread.counted_from)
    for event in thread.events:
        time = seconds(event.time) or (times[-1] if times else 0)
        end = bisect_right(request_times, time, start)
        times += [*request_times[start:end], time, time]
        sizes += [*request_sizes[start:end], event.tokens_before or 0, event.tokens_after or 0]
        positions[event] = len(times) - 2
        start = end
    return times + request_times[start:], sizes + request_sizes[start:], positions


def _gaps(sizes: list[int], positions: dict[Compaction, int]) -> list[int]:
    """The indexes of the samples that no line may lead to, since the log does not say how the size got there."""
    gaps = []
    first_request = 0
    for event, before in positions.items():
        if not any(sizes[first_request:before]):
            gaps.append(before)
        if event.outcome == "applied" and not (event.tokens_before and event.tokens_after):
            gaps.append(before + 1)
        first_request = before + 2
    return gaps


def _elapsed(times: list[float]) -> list[float]:
    """The seconds from the first sample to each, with the pauses shortened."""
    pauses = map(sub, times[1:], times)
    shortened = [LONGEST_PAUSE if pause > LONGEST_PAUSE else pause or _SHORTEST_PAUSE for pause in pauses]
    return list(accumulate(shortened, initial=0.0))


def _extremes(elapsed: list[float], times: list[float], sizes: list[int]) -> set[int]:
    """The indexes to draw: both ends, and each bucket's highest and lowest sample.

    No bucket crosses midnight, so the peak of any range of dates is among them.
    """
    if len(times) <= _FEW_SAMPLES:
        return set(range(len(times)))
    kept = {0, len(times) - 1}
    bucket_seconds = elapsed[-1] / _BUCKETS
    start = next_day = 0
    while start < len(times):
        if start == next_day:
            next_day = bisect_left(times, _next_midnight(times[start]), start + 1)
        end = bisect_right(elapsed, elapsed[start] + bucket_seconds, start, next_day)
        bucket = sizes[start:end]
        kept.add(start + bucket.index(min(bucket)))
        kept.add(start + bucket.index(max(bucket)))
        start = end
    return kept


def _next_midnight(timestamp: float) -> float:
    if not timestamp:  # Windows cannot convert times near 1970
        return 1
    tomorrow = date.fromtimestamp(timestamp) + timedelta(days=1)
    return datetime(tomorrow.year, tomorrow.month, tomorrow.day).timestamp()


@dataclass
class SessionRow:
    thread: Thread
    key: str
    """Names the row in links. It stays the same when the page is written again."""
    name: str
    about: str
    project: str
    chart: Chart
    totals: dict[str, int]
    notices: int = 0

    @property
    def points(self) -> str:
        return orjson.dumps(self.chart.points).decode()


@dataclass
class NoticeGroup:
    title: str
    level: str
    fix: str
    items: list[tuple[Notice, SessionRow, list[str]]] = field(default_factory=list)
    """Each notice, its row, and the keys of all the rows that it concerns."""


def session_rows(report: Report, home: str, with_text: bool) -> dict[int, SessionRow]:
    """Each thread's row, by the thread's `id()`, the most recently active first."""
    projects = project_names((thread.project for thread in report.threads if thread.project), home)
    used_keys: Counter[str] = Counter()
    rows = []
    for thread in report.threads:
        project = projects.get(thread.project or "", _NO_PROJECT)
        name, about = _names(thread, project, with_text)
        totals = cells.totals(Report([thread], []))
        rows.append(SessionRow(thread, _key(thread, used_keys), name, about, project, chart(thread), totals))
    rows.sort(key=lambda row: row.chart.last, reverse=True)
    return {id(row.thread): row for row in rows}


def notice_groups(report: Report, rows: dict[int, SessionRow]) -> list[NoticeGroup]:
    """In the order of `notices`. It also counts each row's notices."""
    groups: dict[str, NoticeGroup] = {}
    for notice in notices(report):
        if notice.id not in groups:
            title, level = _KINDS.get(notice.id, (notice.id, "check"))
            groups[notice.id] = NoticeGroup(title, level, notice.fix)
        row = rows[id(notice.thread)]
        row.notices += 1
        keys = [rows[id(thread)].key for thread in (notice.thread, *notice.concerns) if id(thread) in rows]
        groups[notice.id].items.append((notice, row, keys))
    return list(groups.values())


def status(event: Compaction) -> str:
    """The class that gives an event its sign and colour."""
    return "trouble" if cells.is_trouble(event) else event.brief or "unknown"


def remark(event: Compaction, with_text: bool) -> str:
    """The reason for a failure may be an error's own text, with paths in it."""
    if event.outcome != "applied" and not with_text:
        event = copy(event)
        event.reason = None
    return cells.remark(event)


def _names(thread: Thread, project: str, with_text: bool) -> tuple[str, str]:
    """A row's two lines."""
    title, branch = (thread.title, thread.branch) if with_text else (None, None)
    parent = f"subagent of {Thread(thread.session, None).label}" if thread.subagent else None
    if not title:
        return thread.label, " · ".join(filter(None, (project, branch, parent)))
    name = f"↳ {title}" if thread.subagent else title
    return name, " · ".join(filter(None, (project, branch, thread.label.removeprefix("↳"), parent)))


def _key(thread: Thread, used: Counter[str]) -> str:
    parts = (thread.session.agent.name, thread.session.id, thread.subagent)
    key = ".".join(quote(part, safe="", errors="replace") for part in parts if part)
    used[key] += 1  # a log may have been copied
    return key if used[key] == 1 else f"{key}*{used[key]}"


def is_page(path: Path) -> bool:
    """Whether `report --html` wrote this file."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return head.startswith(_DOCTYPE) and all(mark in head for mark in _MARKS)


def page(report: Report, home: Path, since: datetime | None = None, with_text: bool = False) -> str:
    rows = session_rows(report, str(home), with_text)
    # The template is rendered once, so optimising it would cost more than it saves.
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, optimized=False
    )
    html = environment.from_string(data_text("templates/report.html")).render(
        style=data_text("templates/report.css"),
        script=_script(),
        report=report,
        totals=cells.totals(report),
        sessions=list(rows.values()),
        events=[(rows[id(thread)], event) for thread, event in reversed(report.rows)],
        groups=notice_groups(report, rows),
        agents=sorted({thread.session.agent.name for thread in report.threads}),
        projects=sorted({row.project for row in rows.values()}, key=lambda name: name.casefold().split("/")[::-1]),
        damaged=sum(thread.unreadable_lines for thread in report.threads),
        written=datetime.now().astimezone(),
        since=since and local_time(since.isoformat()),
        with_text=with_text,
        pause_minutes=LONGEST_PAUSE // 60,
        cells=cells,
        clock=_clock,
        counted=counted,
        digits="{:,}".format,
        local_minute=local_minute,
        remark=remark,
        seconds=seconds,
        status=status,
    )
    return printable(html)


def _script() -> str:
    """The modules as one, without their imports, since the page may load nothing."""
    modules = "\n".join(data_text(f"templates/{name}") for name in _MODULES)
    return re.sub(r"^import .*\n", "", modules, flags=re.MULTILINE)


def _clock(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).isoformat(" ", "minutes") if timestamp else "?"

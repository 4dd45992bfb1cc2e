"""Reads the logs once, and keeps only what the report shows."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from operator import itemgetter

from compactkit.agents.common.log import Unreadable
from compactkit.core.errors import UserError
from compactkit.core.events import COMPACTIONS, USAGE, Compaction, Title, Usage
from compactkit.core.text import one_line, printable
from compactkit.model.times import parse_time
from compactkit.sessions import Session
from compactkit.sessions.selection import Progress, Skipped, read_each
from compactkit.sessions.session import project_of, title_of

_LONGEST_READ = 10_000

_TITLE_WIDTH = 80
_LABEL_LENGTH = 8
_UUID7_LABEL_LENGTH = 13
"""A version 7 UUID begins with the time, so its first eight characters stay the same for a minute."""
_UUID_VERSION_DIGIT = slice(14, 15)
_RANDOM_START = re.compile(r"[0-9a-fA-F]{8}")
_NAME_LABEL_LENGTH = 40
"""Ids that people choose, such as `nightly-run-2`, often differ only at their end."""


def short_line(text: str | None, width: int) -> str | None:
    """One short line, with control characters spelled out. None if there are no words."""
    words = " ".join((text or "")[:_LONGEST_READ].split())
    return one_line(printable(words), width) or None


@dataclass(frozen=True)
class Refill:
    """One kind of thing that filled the context again in a loop."""

    kind: str
    tokens: int
    """An estimate, for each compaction."""
    items: list[tuple[str, int]]
    """The largest files, commands or hooks, each with its tokens. The names are masked words from the log."""


@dataclass(frozen=True)
class Overrun:
    tokens: int
    window: int


@dataclass
class Thread:
    """A session's main conversation, or one of its subagents."""

    session: Session
    subagent: str | None
    events: list[Compaction] = field(default_factory=list)
    moments: dict[Compaction, float] = field(default_factory=dict)
    """The Unix time by which each event is ordered and selected. It is an estimate where the log has none."""
    times: "array[float]" = field(default_factory=lambda: array("d"))
    sizes: "array[int]" = field(default_factory=lambda: array("q"))
    """Each request's tokens, parallel to `times`, if the scan was asked for sizes.

    For a log that records no requests, they hold the time of each message, and a size of 0.
    """
    unreadable_lines: int = 0
    counted_from: float = 0
    """The Unix time before which events are left out: by `since`, or as a fork's copies of its parent's."""
    title: str | None = None
    """The session's title, or else its first prompt: one short line, masked and printable."""
    branch: str | None = None
    """Masked and printable too."""
    project: str | None = None
    """The full path of the repository, or else the folder, where the session works now."""
    last_request: Usage | None = None
    refills: list[Refill] = field(default_factory=list)
    """Set by `loops.add_refills`."""
    set_up_at: float | None = None
    overrun: Overrun | None = None
    """These two are set by `setups.add_setups`."""

    @property
    def last_active(self) -> float:
        times = (event.time for event in (*self.events[-1:], self.last_request) if event)
        return max(*map(seconds, (self.session.started, *times)), *self.times[-1:], 0)

    @property
    def summaries(self) -> list[Compaction]:
        return [event for event in self.events if event.is_applied_summary]

    @property
    def label(self) -> str:
        name = self.subagent or self.session.id
        if not _RANDOM_START.match(name):
            length = _NAME_LABEL_LENGTH
        elif name[_UUID_VERSION_DIGIT] == "7":
            length = _UUID7_LABEL_LENGTH
        else:
            length = _LABEL_LENGTH
        return f"↳{name[:length]}" if self.subagent else name[:length]


@dataclass
class Report:
    threads: list[Thread]
    skipped: list[Skipped]
    earlier: list[tuple[Thread, Compaction]] = field(default_factory=list)
    """The compactions before `since`. They are not shown, but tell whether the brief used to arrive."""

    @property
    def rows(self) -> list[tuple[Thread, Compaction]]:
        """Oldest first."""
        rows = [(thread, event) for thread in self.threads for event in thread.events]
        return sorted(rows, key=moment_of)


def moment_of(row: tuple[Thread, Compaction]) -> float:
    thread, event = row
    return thread.moments[event]


def seconds(time: str | None) -> float:
    """A log's time as a Unix timestamp, or 0 if it is missing or invalid."""
    parsed = parse_time(time)
    return parsed.timestamp() if parsed else 0.0


def scan(
    sessions: Sequence[Session],
    skipped: list[Skipped],
    since: datetime | None = None,
    sizes: bool = False,
    text: bool = False,
    progress: Progress | None = None,
) -> Report:
    """`sizes` also keeps the size of every request, and `text` keeps the summaries."""
    report = Report([], list(skipped))
    seen: set[object] = set()
    start = since.timestamp() if since else 0.0
    for threads in read_each(sessions, partial(_threads, sizes=sizes, text=text), progress):
        if isinstance(threads, Skipped):
            report.skipped.append(threads)
            continue
        main_thread = threads[0]
        session = main_thread.session
        is_recent = _last_used(threads) >= start
        for thread in threads:
            own = [event for event in thread.events if _is_new(session, event, seen)]
            copies = set(thread.events).difference(own)
            thread.counted_from = max([start, *(seconds(event.time) for event in copies)])
            report.earlier += [(thread, event) for event in own if thread.moments[event] < start]
            thread.events = [event for event in own if thread.moments[event] >= start]
            if thread.events or (is_recent and thread is main_thread):
                report.threads.append(thread)
    return report


def _last_used(threads: list[Thread]) -> float:
    """Copying a log changes the file's time, so that counts only if no request or message in the log has a time."""
    requests = [seconds(thread.last_request.time) for thread in threads if thread.last_request]
    if not any(requests) and not any(any(thread.times) for thread in threads):
        return threads[0].session.log.modified()
    return max(thread.last_active for thread in threads)


def _is_new(session: Session, event: Compaction, seen: set[object]) -> bool:
    """A fork holds copies of its parent's records, with the same id and time."""
    key = (session.agent.name, event.id, event.time)
    new = not event.id or key not in seen
    seen.add(key)
    return new


def _threads(session: Session, sizes: bool, text: bool) -> list[Thread]:
    if not session.shows_compactions:
        raise UserError("this kind of transcript does not record compactions", "Name another log.", session.path)
    threads: dict[str | None, Thread] = defaultdict(lambda: Thread(session, session.subagent))
    main_thread = threads[None]
    titles: list[Title] = []
    for event in session.events(USAGE if sizes else COMPACTIONS, with_summaries=text):
        if isinstance(event, Usage):
            thread = threads[event.subagent]
            thread.last_request = event
            if sizes:
                thread.times.append(seconds(event.time) or (thread.times[-1] if thread.times else 0))
                thread.sizes.append(event.tokens)
        elif isinstance(event, Compaction):
            events = threads[event.subagent].events
            # Free memory as we go. The reader may still add to the newest event, so take the one before it.
            _forget_text(events[-2:-1], text)
            events.append(event)
        elif isinstance(event, Title) and event.text.strip():
            titles.append(event)
        elif isinstance(event, Unreadable):
            main_thread.unreadable_lines = event.records
    if not any(thread.last_request for thread in threads.values()):
        _add_message_times(session, threads)
    title = short_line(title_of(session, titles), _TITLE_WIDTH)
    branch = short_line(session.branch, _TITLE_WIDTH)
    for subagent, thread in threads.items():
        thread.subagent = subagent or session.subagent
        thread.title, thread.branch, thread.project = title, branch, project_of(session)
        _forget_text(thread.events, text)
        thread.moments = _moments(session, thread.events)
        thread.events.sort(key=thread.moments.__getitem__)
    return list(threads.values())


def _add_message_times(session: Session, threads: dict[str | None, Thread]) -> None:
    """Without requests, only the messages show when a session was active."""
    timed = [(seconds(time), subagent) for subagent, time in session.message_times()]
    for time, subagent in sorted(timed, key=itemgetter(0)):
        if time and subagent in threads:
            threads[subagent].times.append(time)
            threads[subagent].sizes.append(0)


def _moments(session: Session, events: list[Compaction]) -> dict[Compaction, float]:
    """An event without a time stays next to the one before it. In a log without times, all take the file's."""
    times = [seconds(event.time) for event in events]
    moment = next(filter(None, times), 0) or seconds(session.started) or session.log.modified()
    moments = {}
    for event, time in zip(events, times, strict=True):
        moment = time or moment
        moments[event] = moment
    return moments


def _forget_text(events: list[Compaction], keep_summary: bool) -> None:
    for event in events:
        event.kept = event.kept_times = event.brief_parts = ()
        if not keep_summary:
            event.summary = None

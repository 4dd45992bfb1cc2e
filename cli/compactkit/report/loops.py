"""Finds a session that compacts in a loop, and what refills its context."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from compactkit.agents.common.log import SessionLog
from compactkit.core import events as ev
from compactkit.report.scan import Refill, Report, Thread, seconds
from compactkit.report.words import short_line
from compactkit.sessions import Session
from compactkit.sessions.selection import Skipped, read_each

_LOOP_COUNT = 3
_LOOP_SECONDS = 600
"""That many automatic compactions within this time are a loop."""
_FUTILE_SHARE = 0.85
"""A compaction freed almost nothing if the next request is still over this share of the size before."""
_CHARACTERS_PER_TOKEN = 4
_MAX_NAMED = 3
_LEAST_SHARE = 0.05
"""A smaller part of the refill is not worth naming."""
_NAME_WIDTH = 70
_READ_TOOLS = ("read", "view", "read_file", "read_many_files", "view_file")
_UNLOGGED = "what the log does not show (such as the system prompt, tools or images)"
_LEAST_UNLOGGED_SHARE = 0.35
"""A smaller remainder may be only the error in counting tokens by characters."""

_Place = tuple[str | None, str | None, str | None]
"""A compaction's subagent, id and time, by which a second reading finds it again."""


@dataclass(frozen=True)
class Loop:
    evidence: str
    starts: list[_Place]
    """The compactions after which the context filled up again."""
    is_full_at_once: bool
    """Whether it was full by the next request, so that later work is not to blame."""


def find_loop(thread: Thread) -> Loop | None:
    """The newest loop, if there is one."""
    automatic = [event for event in thread.summaries if event.trigger != "manual"]
    timed = [event for event in automatic if seconds(event.time)]
    for end in range(len(timed), _LOOP_COUNT - 1, -1):
        run = timed[end - _LOOP_COUNT : end]
        if seconds(run[-1].time) - seconds(run[0].time) <= _LOOP_SECONDS:
            evidence = f"{_LOOP_COUNT} compactions within {_LOOP_SECONDS // 60} minutes"
            return Loop(evidence, [_place(event) for event in run[:-1]], is_full_at_once=False)
    futile = [_place(event) for event in automatic if _is_futile(event)]
    if len(futile) > 1:
        return Loop(f"{len(futile)} compactions freed almost nothing", futile, is_full_at_once=True)
    return None


def add_refills(report: Report) -> None:
    """Reads the logs that hold a loop again, this time with their tool traffic."""
    threads: dict[Session, list[Thread]] = defaultdict(list)
    loops: dict[SessionLog, list[Loop]] = defaultdict(list)
    for thread in report.threads:
        if loop := find_loop(thread):
            threads[thread.session].append(thread)
            loops[thread.session.log].append(loop)
    results = read_each(list(threads), partial(_refills_of, loops))
    for looping, refills in zip(threads.values(), results, strict=True):
        if not isinstance(refills, Skipped):  # the log has gone since the first reading
            for thread, largest in zip(looping, refills, strict=True):
                thread.refills = largest


def _is_futile(event: ev.Compaction) -> bool:
    if not event.tokens_before:
        return False
    return (event.next_request_tokens or 0) > _FUTILE_SHARE * event.tokens_before


def _place(event: ev.Compaction) -> _Place:
    return event.subagent, event.id, event.time


def _refills_of(loops: Mapping[SessionLog, list[Loop]], session: Session) -> list[list[Refill]]:
    tallies = {loop.starts[0][0]: _Tally(loop, session) for loop in loops[session.log]}
    for event in session.unmasked_events(ev.EVERYTHING):
        if event.subagent in tallies and not event.file:
            tallies[event.subagent].take(event)
            if all(tally.is_done for tally in tallies.values()):
                break
    return [tally.largest() for tally in tallies.values()]


class _Tally:
    """Adds up what entered one thread's context during a loop."""

    def __init__(self, loop: Loop, session: Session) -> None:
        self._session = session
        self._loop = loop
        self._ahead = set(loop.starts)
        self._start: ev.Compaction | None = None
        """The compaction since which it is counting."""
        self._characters: Counter[tuple[str, str]] = Counter()
        """By kind and name."""
        self._tokens = 0
        """The sum of the sizes that the context reached."""
        self._calls: dict[str, str] = {}
        """The tool and first argument of each call, by its id."""

    @property
    def is_done(self) -> bool:
        return not (self._ahead or self._start)

    def take(self, event: ev.Event) -> None:
        if isinstance(event, ev.Compaction) and event.is_applied_summary:
            self._stop(event.tokens_before)
            if _place(event) in self._ahead:
                self._ahead.remove(_place(event))
                self._start = event
        elif not self._start:
            return
        elif isinstance(event, ev.Usage) and self._loop.is_full_at_once:
            self._stop(event.tokens)
        elif isinstance(event, ev.Attachment):
            self._characters[event.kind, event.name] += event.characters
        elif isinstance(event, ev.Message):
            self._characters[self._kind_and_name(event)] += len(event.text)

    def largest(self) -> list[Refill]:
        """The largest kinds, each with its largest items, and then what is left unexplained."""
        by_kind: Counter[str] = Counter()
        for (kind, _), characters in self._characters.items():
            by_kind[kind] += characters
        refills = []
        for kind, characters in by_kind.most_common(_MAX_NAMED):
            if characters > _LEAST_SHARE * by_kind.total():
                refills.append(Refill(kind, self._per_compaction(characters), list(self._items_of(kind))))
        reached = self._tokens * _CHARACTERS_PER_TOKEN
        unlogged = reached - by_kind.total()
        if unlogged > _LEAST_UNLOGGED_SHARE * reached:
            refills.append(Refill(_UNLOGGED, self._per_compaction(unlogged), []))
        return refills

    def _items_of(self, kind: str) -> Iterator[tuple[str, int]]:
        named = Counter({name: size for (its_kind, name), size in self._characters.items() if its_kind == kind})
        for name, characters in named.most_common(_MAX_NAMED):
            shown = short_line(self._session.mask(name), _NAME_WIDTH)
            if shown and characters > _LEAST_SHARE * named.total():
                yield shown, self._per_compaction(characters)

    def _per_compaction(self, characters: int) -> int:
        return characters // _CHARACTERS_PER_TOKEN // len(self._loop.starts)

    def _stop(self, tokens: int | None) -> None:
        """The summary is counted last, since a reader may fill it in after it has yielded the compaction."""
        if self._start:
            self._characters["summary", ""] += len(self._start.summary or "")
            self._characters["your messages", ""] += sum(map(len, self._start.kept))
            self._tokens += tokens or 0
            self._start = None

    def _kind_and_name(self, message: ev.Message) -> tuple[str, str]:
        if message.role == ev.CALL:
            self._calls[message.call_id] = message.text.partition("\n")[0]
            return "tool input", self._calls[message.call_id]
        if message.role == ev.OUTPUT:
            call = self._calls.get(message.call_id, "")
            tool, _, argument = call.partition(": ")
            return (ev.FILE_READS, argument) if tool.lower() in _READ_TOOLS else ("tool output", call)
        return ("the agent's replies" if message.role == ev.REPLY else "your messages"), ""

"""What in a report needs action: a brief that did not arrive, a compaction loop, or a setup that is not in force."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from compactkit.agents.base import Agent
from compactkit.agents.common.log import SessionLog, modified
from compactkit.core import events as ev
from compactkit.core.errors import UserError
from compactkit.core.events import Compaction, FailedHook
from compactkit.core.repository import find_root
from compactkit.core.text import counted, short_count
from compactkit.model.context import Context
from compactkit.model.scope import Scope, configured_scopes
from compactkit.model.tokens import MIN_WINDOW, Percent
from compactkit.report.scan import Overrun, Refill, Report, Thread, moment_of, seconds, short_line
from compactkit.sessions import Session
from compactkit.sessions.selection import Skipped, read_each

_LOOP_COUNT = 3
_LOOP_SECONDS = 600
"""That many automatic compactions within this time are a loop."""
_MINUTES_FROM_SECONDS = 120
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

_MANY_COMPACTIONS = 5
"""From this many on, suggest a fresh session."""
_MAX_DETAILS = 3
_DETAIL_WIDTH = 120
_RUN_DOCTOR = "If the hook is still set up and has not worked since, `compactkit doctor` in the project shows where."
_FIXES = {
    "brief-stopped": "Run `compactkit doctor` in the project, then restart the agent so that it loads the hook.",
    "brief-never": "To get the brief after each compaction, run `compactkit init` in the project.",
    "brief-failed": _RUN_DOCTOR,
    "brief-cut": "Lower `budget` in the config, then sync.",
    "loop": "Raise the window, or cut what is loaded again each time; `compactkit doctor` shows the room.",
    "compaction-failed": "Compact again. If it keeps failing, start afresh: `compactkit launch --from SESSION`.",
    "window-overrun": "The window was not in force there. Check `compactkit window`, and use `compactkit launch`.",
    "no-summary": "Compact earlier, with a smaller window. `compactkit recall` searches what was lost.",
    "hook-failed": _RUN_DOCTOR,
    "worn-out": "A fresh start keeps more: `compactkit launch --from SESSION`.",
}
"""Each kind of notice, the most urgent first."""

_FAR_PAST = 1.25
"""One large tool result can take a session a little past its window."""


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
    if run := _newest_rapid_run([event for event in automatic if seconds(event.time)]):
        evidence = f"{len(run):,} compactions in {_span(seconds(run[-1].time) - seconds(run[0].time))}"
        return Loop(evidence, [_place(event) for event in run[:-1]], is_full_at_once=False)
    futile = [_place(event) for event in automatic if _is_futile(event)]
    if len(futile) > 1:
        return Loop(f"{len(futile)} compactions freed almost nothing", futile, is_full_at_once=True)
    return None


def _newest_rapid_run(events: list[Compaction]) -> list[Compaction]:
    """It reaches back for as long as the compactions keep the pace of a loop."""
    times = [seconds(event.time) for event in events]
    start = end = 0
    for first, last in enumerate(range(_LOOP_COUNT - 1, len(times))):
        if times[last] - times[first] <= _LOOP_SECONDS:
            if first >= end:  # it shares no compaction with the run before
                start = first
            end = last + 1
    return events[start:end]


def _span(elapsed: float) -> str:
    if elapsed < _MINUTES_FROM_SECONDS:
        return counted(max(1, round(elapsed)), "second")
    return counted(round(elapsed / 60), "minute")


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


@dataclass(frozen=True)
class Notice:
    id: str
    thread: Thread
    message: str
    """It holds no words from the log, so a shared page may show it."""
    detail: str | None = None
    """Paths, commands and errors from the log, masked and on one line."""
    concerns: tuple[Thread, ...] = ()
    """For a notice about a project, every session that went without the brief."""

    @property
    def fix(self) -> str:
        return _FIXES[self.id]


def notices(report: Report) -> list[Notice]:
    """The most urgent kind first, and within a kind the newest first."""
    found = list(_missed_briefs(report))
    for thread in report.threads:
        found += [*_hook_notices(thread), *_compaction_notices(thread)]
    urgency = list(_FIXES)
    return sorted(found, key=lambda notice: (urgency.index(notice.id), -notice.thread.last_active))


def _missed_briefs(report: Report) -> Iterator[Notice]:
    """One notice for each agent in each project, on the session that last went without."""
    by_project: dict[tuple[str, str], list[tuple[Thread, Compaction]]] = defaultdict(list)
    for thread, event in [*report.earlier, *report.rows]:
        if event.is_applied_summary and event.brief and not thread.subagent:
            by_project[thread.session.agent.name, thread.project or thread.session.id].append((thread, event))
    for rows in by_project.values():
        rows.sort(key=moment_of)
        thread, last = rows[-1]
        if last in thread.events and (notice := _missed_notice(thread, rows)):
            yield notice


def _missed_notice(newest: Thread, rows: list[tuple[Thread, Compaction]]) -> Notice | None:
    kind = "brief-stopped"
    arrivals = [index for index, (_, event) in enumerate(rows) if event.brief in ("delivered", "cut")]
    if arrivals:
        missed = rows[arrivals[-1] + 1 :]
        opening = f"the brief stopped arriving: it came after {counted(len(arrivals), 'compaction')}, then missed"
    elif newest.set_up_at is None and all(event.brief == "missing" for _, event in rows):
        kind, missed = "brief-never", rows
        opening = "the brief has never arrived in this project: it missed"
    else:
        missed = [(thread, event) for thread, event in rows if _is_after_setup(thread, event)]
        opening = "the brief has not arrived since compactkit was set up: it missed"
    # A single failure of our hook has a notice of its own.
    if [event.brief for _, event in missed] in ([], ["failed"]):
        return None
    threads = {thread.session.id: thread for thread, _ in missed}
    where = f", in {len(threads):,} sessions" if len(threads) > 1 else ""
    return Notice(kind, newest, f"{opening} the last {len(missed):,}{where}", concerns=tuple(threads.values()))


def _is_after_setup(thread: Thread, event: Compaction) -> bool:
    return thread.set_up_at is not None and seconds(event.time) > thread.set_up_at


def _hook_notices(thread: Thread) -> Iterator[Notice]:
    summaries = thread.summaries
    failed = [hook for event in summaries for hook in event.failed_hooks]
    if our_failures := sum(event.brief == "failed" for event in summaries):
        message = f"our hook failed after {counted(our_failures, 'compaction')}"
        yield Notice("brief-failed", thread, message, _newest(_describe(hook) for hook in failed if hook.is_ours))
    if cut := sum(event.brief == "cut" for event in summaries):
        yield Notice("brief-cut", thread, f"the agent cut the brief {counted(cut, 'time')}")
    if others := [hook for hook in failed if not hook.is_ours]:
        message = f"{counted(len(others), 'other hook call')} failed after a compaction"
        yield Notice("hook-failed", thread, message, _newest(map(_describe, others)))


def _describe(hook: FailedHook) -> str:
    status = None if hook.exit_status is None else f"exit status {hook.exit_status}"
    command = None if hook.is_ours else short_line(hook.command, _DETAIL_WIDTH)
    return ": ".join(filter(None, (command, status, short_line(hook.error, _DETAIL_WIDTH))))


def _newest(details: Iterable[str | None]) -> str | None:
    distinct = list(dict.fromkeys(filter(None, reversed(list(details)))))
    return "; ".join(distinct[:_MAX_DETAILS]) or None


def _compaction_notices(thread: Thread) -> Iterator[Notice]:
    summaries = thread.summaries
    if loop := find_loop(thread):
        yield _loop_notice(thread, loop.evidence)
    attempts = [event for event in thread.events if event.kind == "summary" and event.outcome != "cancelled"]
    if failures := [event for event in attempts if event.outcome == "failed"]:
        since = "none has worked since" if attempts[-1].outcome == "failed" else "a later one worked"
        reasons = _newest(short_line(event.reason, _DETAIL_WIDTH) for event in failures)
        yield Notice("compaction-failed", thread, f"{counted(len(failures), 'compaction')} failed; {since}", reasons)
    if overrun := thread.overrun:
        message = f"it reached {short_count(overrun.tokens)} tokens, with a window of {short_count(overrun.window)}"
        yield Notice("window-overrun", thread, message)
    if dropped := sum(event.kind in ("truncation", "clear") for event in thread.events):
        yield Notice("no-summary", thread, f"context was dropped with no summary {counted(dropped, 'time')}")
    # A record is made afresh from the log, so only the summaries since the last one wear a session out.
    worn = len(list(takewhile(lambda event: not event.is_instant, reversed(summaries))))
    if worn >= _MANY_COMPACTIONS and not thread.subagent:
        yield Notice("worn-out", thread, f"compacted {len(summaries)} times")


def _loop_notice(thread: Thread, evidence: str) -> Notice:
    message = f"a loop: {evidence}"
    if thread.refills:
        kinds = ", ".join(f"{short_count(refill.tokens)} tokens of {refill.kind}" for refill in thread.refills)
        message += f". Each time, the context took in about {kinds}"
    items = sorted((item for refill in thread.refills for item in refill.items), key=lambda item: -item[1])
    largest = "; ".join(f"{name} ({short_count(tokens)})" for name, tokens in items[:_MAX_DETAILS])
    return Notice("loop", thread, message, f"Largest: {largest}" if largest else None)


def add_setups(report: Report, context: Context) -> None:
    """Sets each main thread's `set_up_at` and `overrun`. A setup is read only if a notice may depend on it."""
    set_up_at, window_of = cache(partial(_set_up_at, context)), cache(partial(_window, context))
    for thread in report.threads:
        cwd, agent = thread.session.cwd, thread.session.agent
        if thread.subagent or not (cwd and os.path.isabs(cwd) and os.path.isdir(cwd)):
            continue
        root = Path(find_root(os.path.realpath(cwd)))
        with suppress(UserError):  # a broken config is for `doctor` to explain, and must not cost the whole report
            if any(event.brief == "missing" for event in thread.events):
                thread.set_up_at = set_up_at(root, agent)
            limit = max((event.token_limit or 0 for event in thread.events), default=0)
            if limit or _peak(thread, since=0) > _FAR_PAST * MIN_WINDOW:
                model = thread.last_request.model if thread.last_request else None
                if window := window_of(root, agent, model, limit):
                    thread.overrun = _overrun(thread, *window)


def _set_up_at(context: Context, root: Path, agent: Agent) -> float | None:
    from compactkit.config import load_scope

    def serves_the_agent(scope: Scope) -> bool:
        config = load_scope(scope)
        return bool(config and agent.name in config.agents and scope.is_installed)

    scopes = filter(serves_the_agent, configured_scopes(context.at(root)))
    return min((max(modified(scope.config), modified(scope.receipt)) for scope in scopes), default=None)


def _window(
    context: Context, root: Path, agent: Agent, model: str | None, logged_limit: int
) -> tuple[int, Path] | None:
    """The window that the user has set, in tokens, and the file that holds it."""
    from compactkit.config import load_scope

    if not agent.window:
        return None
    explanation = agent.window.explain(context.at(root), model, (), False)
    if explanation.off:
        return None
    tokens = explanation.asked or explanation.window
    if tokens and explanation.source.file:
        return tokens, explanation.source.file
    # Some windows are only in the config, for `launch` to apply.
    for scope in reversed(configured_scopes(context.at(root))):
        config = load_scope(scope)
        configured = config.windows.get(agent.name) if config and scope.is_installed else None
        if isinstance(configured, int):
            return configured, scope.config
        if isinstance(configured, Percent):
            limit = logged_limit or explanation.limit
            return (round(configured.fraction * limit), scope.config) if limit else None
    return None


def _overrun(thread: Thread, window: int, file: Path) -> Overrun | None:
    set_at = modified(file)
    if thread.session.log.modified() < set_at:
        return None
    # If the log was written to since and none of its times is as late, they are from another clock.
    peak = _peak(thread, since=set_at if thread.last_active >= set_at else 0)
    return Overrun(peak, window) if peak > _FAR_PAST * window else None


def _peak(thread: Thread, since: float) -> int:
    """A context is at its largest just before a compaction, or at the end of the log."""
    sizes = [0]
    began = seconds(thread.session.started)
    for event in thread.events:
        if began >= since:  # else it may have grown before the window was set
            sizes.append(event.tokens_before or 0)
        if event.is_applied_summary:
            began = seconds(event.time)
    if thread.last_request and seconds(thread.last_request.time) >= since:
        sizes.append(thread.last_request.tokens)
    return max(sizes)

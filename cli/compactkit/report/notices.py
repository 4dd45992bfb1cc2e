"""What in a report needs action."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from compactkit.core.events import Compaction, FailedHook
from compactkit.core.text import counted, short_count
from compactkit.report.loops import find_loop
from compactkit.report.scan import Report, Thread, moment_of, seconds
from compactkit.report.words import short_line

_MANY_COMPACTIONS = 5
"""From this many on, suggest a fresh session."""
_MAX_DETAILS = 3
_DETAIL_WIDTH = 120
_RUN_DOCTOR = "If the hook is still set up and has not worked since, `compactkit doctor` in the project shows where."
_FIXES = {
    "brief-stopped": "Run `compactkit doctor` in the project, then restart the agent so that it loads the hook.",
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


@dataclass(frozen=True)
class Notice:
    id: str
    thread: Thread
    message: str
    """It holds no words from the log, so a shared page may show it."""
    detail: str | None = None
    """Paths, commands and errors from the log, masked and on one line."""

    @property
    def fix(self) -> str:
        return _FIXES[self.id]


def notices(report: Report) -> list[Notice]:
    """The most urgent kind first, and within a kind the newest first."""
    found = list(_stopped_briefs(report))
    for thread in report.threads:
        found += [*_hook_notices(thread), *_compaction_notices(thread)]
    urgency = list(_FIXES)
    return sorted(found, key=lambda notice: (urgency.index(notice.id), -notice.thread.last_active))


def _stopped_briefs(report: Report) -> Iterator[Notice]:
    """One notice for each agent in each project, on the session that last went without."""
    by_project: dict[tuple[str, str], list[tuple[Thread, Compaction]]] = defaultdict(list)
    for thread, event in [*report.earlier, *report.rows]:
        if event.is_applied_summary and event.brief and not thread.subagent:
            by_project[thread.session.agent.name, thread.project or thread.session.id].append((thread, event))
    for rows in by_project.values():
        rows.sort(key=moment_of)
        thread, last = rows[-1]
        if last in thread.events and (message := _describe_stop(rows)):
            yield Notice("brief-stopped", thread, message)


def _describe_stop(rows: list[tuple[Thread, Compaction]]) -> str | None:
    arrivals = [index for index, (_, event) in enumerate(rows) if event.brief in ("delivered", "cut")]
    if arrivals:
        missed = rows[arrivals[-1] + 1 :]
        opening = f"the brief stopped arriving: it came after {counted(len(arrivals), 'compaction')}, then missed"
    else:
        missed = [(thread, event) for thread, event in rows if _is_after_setup(thread, event)]
        opening = "the brief has not arrived since compactkit was set up: it missed"
    # A single failure of our hook has a notice of its own.
    if [event.brief for _, event in missed] in ([], ["failed"]):
        return None
    sessions = len({thread.session.id for thread, _ in missed})
    where = f", in {sessions:,} sessions" if sessions > 1 else ""
    return f"{opening} the last {len(missed):,}{where}"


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
    if len(summaries) >= _MANY_COMPACTIONS and not thread.subagent:
        yield Notice("worn-out", thread, f"compacted {len(summaries)} times")


def _loop_notice(thread: Thread, evidence: str) -> Notice:
    message = f"a loop: {evidence}"
    if thread.refills:
        kinds = ", ".join(f"{short_count(refill.tokens)} tokens of {refill.kind}" for refill in thread.refills)
        message += f". Each time, the context took in about {kinds}"
    items = sorted((item for refill in thread.refills for item in refill.items), key=lambda item: -item[1])
    largest = "; ".join(f"{name} ({short_count(tokens)})" for name, tokens in items[:_MAX_DETAILS])
    return Notice("loop", thread, message, f"Largest: {largest}" if largest else None)

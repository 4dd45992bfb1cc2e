"""Hooks that failed in this repository's recent sessions, and have not worked since."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from compactkit import sessions
from compactkit.agents.base import Agent
from compactkit.agents.common.checks import Finding, info, warning
from compactkit.agents.common.hook_files import Hook, HookLog, HookRun
from compactkit.agents.common.log import FullLog
from compactkit.core.events import FailedHook
from compactkit.core.jsonl import Log
from compactkit.core.text import counted
from compactkit.masking import masked
from compactkit.model.context import Context

_MAX_LOGS_SEARCHED = 1_000
_MAX_SESSIONS = 20
_MAX_BYTES_PER_LOG = 16 << 20
_MAX_BYTES = 64 << 20
_MAX_MASKED_CHARACTERS = 20_000
_MAX_SHOWN_CHARACTERS = 400
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


@dataclass
class _Streak:
    """A hook's failures since it last worked."""

    last_run: HookRun
    last_failure: FailedHook
    count: int = 0
    details: set[str] = field(default_factory=set)
    """The tools or sources for which it failed."""


def check(context: Context, agent: Agent, known: Sequence[Finding]) -> Iterator[Finding]:
    """`known` are the findings from the agent's files, which may explain a failure."""
    part = agent.checks.HOOK_LOG if agent.checks else None
    if not part:
        return
    causes = {(finding.file, finding.line): finding.cause for finding in known if finding.id.startswith("hook-script")}
    for streak in _streaks(_recent_runs(context, agent, part)):
        hooks = part.declared(context, streak.last_run.event, streak.last_failure.command)
        finding = _failing(streak, hooks) if hooks else _removed(streak)
        cause = causes.get((finding.file, finding.line)) or finding.cause
        yield replace(finding, agent=agent.name, cause=cause)


def _recent_runs(context: Context, agent: Agent, part: HookLog) -> list[HookRun]:
    """The oldest first."""
    logs = list(_recent_logs(context, agent))
    if not any(mark in line for log in logs for line in _lines(log) for mark in part.failure_marks):
        return []
    runs: dict[tuple[str, str, str], HookRun] = {}
    for log in reversed(logs):
        for run in part.runs(row for line in _lines(log) for row in log.records(line)):
            runs.setdefault((run.time, run.event, run.detail), run)  # a fork repeats its parent's records
    return sorted(runs.values(), key=lambda run: run.time)


def _recent_logs(context: Context, agent: Agent) -> Iterator[Log]:
    """The end of each log, the newest first. Subagents' logs come last, and get the bytes that are left."""
    newest = sessions.readable(sessions.logs_of(context, [agent])[:_MAX_LOGS_SEARCHED])
    ours = (session for session in newest if not session.subagent and sessions.belongs(session, context))
    recent = list(islice(ours, _MAX_SESSIONS))
    of_subagents = (log.path for session in recent for log in session.log.subagents())
    bytes_left = _MAX_BYTES
    for path in chain((session.path for session in recent), of_subagents):
        size = path.stat().st_size
        length = min(size, _MAX_BYTES_PER_LOG, bytes_left)
        yield FullLog(str(path), offset=size - length)
        bytes_left -= length
        if not bytes_left:
            return


def _lines(log: Log) -> Iterator[bytes]:
    with suppress(FileNotFoundError):  # the agent removes old logs
        yield from islice(log.lines(), 1 if log.offset else 0, None)  # an offset falls inside a line


def _streaks(runs: list[HookRun]) -> list[_Streak]:
    streaks: dict[tuple[str, str], _Streak] = {}
    for run in runs:
        failed = {failure.command for failure in run.failures}
        for (event, command), streak in list(streaks.items()):
            ran_again = event == run.event and (run.detail in streak.details or command in run.successes)
            if ran_again and command not in failed:
                del streaks[event, command]
        for failure in run.failures:
            streak = streaks.setdefault((run.event, failure.command), _Streak(run, failure))
            streak.last_run, streak.last_failure = run, failure
            streak.count += 1
            streak.details.add(run.detail)
    return list(streaks.values())


def _failing(streak: _Streak, hooks: list[Hook]) -> Finding:
    commands = _safe(" or ".join(dict.fromkeys(f"`{hook.command}`" for hook in hooks)))
    message = f"The {streak.last_run.event} hook {commands} {_describe(streak)}"
    fix = (
        "Correct or remove the hook. This finding goes away when the hook has run without failing. "
        "Read it before you share it: only secrets of a known shape are masked."
    )
    return warning("hook-failed", message, fix, *hooks[0].location, cause=f"{commands} fails")


def _removed(streak: _Streak) -> Finding:
    """A note, because the hook may also come from a place that `doctor` does not see."""
    logged_as = _safe(streak.last_failure.command) or "no name"
    message = f"A {streak.last_run.event} hook that is not in the settings now ({logged_as}) {_describe(streak)}"
    fix = "Nothing, if you have removed or changed it. Otherwise look in skills, plugins and the agent's arguments."
    return info("removed-hook-failed", message, fix)


def _describe(streak: _Streak) -> str:
    failure = streak.last_failure
    when = re.sub(r"\.\d+Z$", "Z", streak.last_run.time) or "an unknown time"
    status = "" if failure.exit_status is None else f", with exit status {failure.exit_status}"
    error = _safe(failure.error) or "it printed no error"
    return f"failed {counted(streak.count, 'time')}, last at {when}{status}: {error}"


def _safe(text: str) -> str:
    """One masked line. Of a long text the end is kept too, because a traceback ends with its cause."""
    text = masked(_shortened(_COLOUR_CODE.sub("", text), _MAX_MASKED_CHARACTERS))
    return _shortened(" ".join(text.split()), _MAX_SHOWN_CHARACTERS)


def _shortened(text: str, limit: int) -> str:
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]} … {text[-half:]}"

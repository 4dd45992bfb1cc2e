"""Compares each session with how its project is set up on this machine."""

import os
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from compactkit.agents.base import Agent
from compactkit.agents.common.log import modified
from compactkit.core.errors import UserError
from compactkit.core.repository import find_root
from compactkit.model.context import Context
from compactkit.model.scope import Scope, configured_scopes
from compactkit.model.tokens import MIN_WINDOW, Percent
from compactkit.report.scan import Overrun, Report, Thread, seconds

_FAR_PAST = 1.25
"""One large tool result can take a session a little past its window."""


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

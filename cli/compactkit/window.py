"""Which compaction window is in force and why, and how to tell the user."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from compactkit import sessions
from compactkit.agents.base import Agent
from compactkit.agents.common.window import Explanation, IneffectiveSetting, Source
from compactkit.config import Config, load_scope
from compactkit.core.errors import UserError
from compactkit.install.plan import Plan
from compactkit.model.context import Context
from compactkit.model.scope import global_scope
from compactkit.model.tokens import Percent, Window, stored_window

_MAX_VALUE_LENGTH = 40


def explain(
    context: Context,
    agent: Agent,
    model: str | None = None,
    agent_args: Sequence[str] = (),
    *,
    subagent: str | None = None,
    probe: bool = True,
) -> Explanation:
    """What a new session would use. Without `probe` no program is run, and a model's figures come from a table."""
    if not agent.window:
        raise UserError(f"{agent.title} has no known setting for when it compacts", "Choose another with --agent.")
    if not subagent:
        return agent.window.explain(context, model, agent_args, probe)
    if agent.window.explain_subagent:
        return agent.window.explain_subagent(context, subagent, agent_args, probe)
    raise UserError(f"in {agent.title}, a subagent has no window of its own", "Leave out --subagent.")


def configured_window(context: Context, config: Config | None, agent: Agent) -> Window | None:
    """The window that `launch` applies. A global one counts only if the agent has no settings that would hold it."""
    if config and agent.name in config.windows:
        return config.windows[agent.name]
    personal = load_scope(global_scope(context)) if agent.window_needs_launch else None
    return personal.windows.get(agent.name) if personal else None


def as_object(agent: Agent, explanation: Explanation) -> dict[str, Any]:
    return {
        "agent": agent.name,
        "model": explanation.model,
        "window": explanation.window,
        "compacts_at": explanation.compacts_at,
        "compact_early": explanation.early,
        "at_launch": stored_window(explanation.at_launch),
        "enabled": explanation.enabled,
        "source": _source(explanation.source),
        "overridden": [_ineffective(setting) for setting in explanation.overridden],
        "asked": explanation.asked,
        "model_limit": explanation.limit,
        "fraction": explanation.fraction,
        "disabled_by": _source(explanation.off) if explanation.off else None,
        "assumed": explanation.assumed,
        "unknown": explanation.unknown,
        "notes": list(explanation.notes),
    }


def _ineffective(setting: IneffectiveSetting) -> dict[str, Any]:
    details = {"value": setting.value, "reason": setting.reason, "why": setting.why, "fix": setting.fix}
    return _source(setting.source) | details


def _source(source: Source) -> dict[str, Any]:
    return {"kind": source.kind, "file": source.file, "line": source.line, "scope": source.scope, "name": source.name}


def where(context: Context, source: Source) -> str:
    """`KEY in FILE:LINE`, or wherever else it is set."""
    return source.name + _location(context, source)


def lost_value(context: Context, setting: IneffectiveSetting) -> str:
    return f"{setting.source.name} = {shown(setting.value)}{_location(context, setting.source)}"


def shown(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}..."


def _location(context: Context, source: Source) -> str:
    if source.file:
        line = f":{source.line}" if source.line else ""
        return f" in {context.show(source.file)}{line}"
    if source.scope or source.kind == "flag":
        return " on the command line"
    return " in the environment" if source.kind == "env" else ""


def warnings(plan: Plan, agent: Agent, value: Window, explanation: Explanation, subagent: str | None) -> Iterator[str]:
    """`explanation` is what a new session gets now that the plan has been applied."""
    context = plan.context
    if explanation.off:
        yield f"compaction stays switched off by {where(context, explanation.off)}."
    elif value == "auto":
        if not explanation.source.is_default and not subagent:
            yield f"{where(context, explanation.source)} still sets a window."
    elif explanation.unknown:
        yield f"it has no effect yet: {explanation.unknown}."
    elif not explanation.gives(value):
        yield _why_not(plan, agent, value, explanation)
    if explanation.compacts_at is None or subagent:
        return
    tokens = _latest_size(context, agent)
    if tokens is not None and tokens >= explanation.compacts_at:
        yield f"the latest session is at {tokens:,} tokens, so it will compact as soon as it is resumed."


def _why_not(plan: Plan, agent: Agent, value: int | Percent, explanation: Explanation) -> str:
    winner = explanation.source
    if explanation.asked != value and (setting := _just_written(plan, value, explanation)):
        if setting.reason == "outranked" and winner.file != setting.source.file:
            return f"it has no effect, because {where(plan.context, winner)} still wins."
        if setting.reason == "unread":
            return f"it has no effect: {setting.why}. {setting.fix}"
        return f"it has no effect: {setting.why}."
    if explanation.asked == value or winner.file:
        return f"the model caps the window at {explanation.window:,}."
    if isinstance(value, int) and agent.window_is_fraction and not explanation.limit:
        return (
            "the model's limit is not known here, so a number of tokens cannot be applied. "
            f"Set a percentage, as in `compactkit window 60% --agent {agent.name}`, "
            f"and use `compactkit launch {agent.name}`."
        )
    return f"a session that you start yourself does not get it. Use `compactkit launch {agent.name}`."


def _just_written(plan: Plan, value: int | Percent, explanation: Explanation) -> IneffectiveSetting | None:
    """The ineffective setting that is the one the user has just made, if any."""
    written = {change.path for change in plan.changes}
    for setting in explanation.overridden:
        file = setting.source.file
        if file and (str(setting.value) == str(value) or file.resolve() in written):
            return setting
    return None


def _latest_size(context: Context, agent: Agent) -> int | None:
    try:
        session = sessions.latest(context, agent)
        last = session.last_request() if session else None
    except UserError:  # the window is set by now, and a log that cannot be read must not hide that
        return None
    return last.tokens + last.output if last else None

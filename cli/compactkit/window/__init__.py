"""Which compaction window is in force, and why."""

from collections.abc import Sequence
from typing import Any

from compactkit.agents.base import Agent
from compactkit.agents.common.window import Explanation, IneffectiveSetting, Source
from compactkit.config import Config, load_scope
from compactkit.core.errors import UserError
from compactkit.model.context import Context
from compactkit.model.scope import global_scope
from compactkit.model.tokens import Window, stored_window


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
        "notes": list(explanation.notes),
    }


def _ineffective(setting: IneffectiveSetting) -> dict[str, Any]:
    details = {"value": setting.value, "reason": setting.reason, "why": setting.why, "fix": setting.fix}
    return _source(setting.source) | details


def _source(source: Source) -> dict[str, Any]:
    return {"kind": source.kind, "file": source.file, "line": source.line, "scope": source.scope, "name": source.name}

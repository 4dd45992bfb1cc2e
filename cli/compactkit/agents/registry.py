"""Every agent that compactkit knows. The hook loads only the one that called it."""

from __future__ import annotations

from importlib import import_module

from compactkit.agents.base import TYPE_CHECKING, Agent

if TYPE_CHECKING:
    from collections.abc import Mapping

NAMES = (
    "claude",
    "copilot",
    "vscode",
    "codex",
    "gemini",
    "opencode",
    "cursor",
    "antigravity",
    "pi",
)
"""Each names a package in `agents/` that defines `AGENT`. Where several agents would do, the first is chosen."""


def agent_named(name: str) -> Agent:
    if name not in NAMES:
        raise KeyError(name)
    agent: Agent = import_module(f"compactkit.agents.{name}").AGENT
    return agent


def all_agents() -> list[Agent]:
    return [agent_named(name) for name in NAMES]


def sole_caller(env: Mapping[str, str]) -> tuple[Agent, str] | None:
    """The agent that runs this process, and its variable's value. None if there is none, or one runs inside another."""
    callers = [(agent, value) for agent in all_agents() if (value := env.get(agent.shell_variable or ""))]
    return callers[0] if len(callers) == 1 else None


def having(*parts: str) -> list[Agent]:
    """The agents that have any of these parts."""
    return [agent for agent in all_agents() if any(getattr(agent, part) for part in parts)]

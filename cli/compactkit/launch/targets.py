"""Chooses which agents to launch, under which names and with which windows."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from compactkit.agents.base import Agent
from compactkit.agents.common.window import refuse_unless_taken
from compactkit.agents.registry import agent_named, having
from compactkit.config import Config
from compactkit.core.errors import UserError
from compactkit.launch.tmux import plain_name
from compactkit.model.context import Context
from compactkit.model.tokens import Window
from compactkit.window import configured_window


class UsageError(Exception):
    """The command line asks for something that makes no sense."""


@dataclass(frozen=True)
class LaunchTarget:
    agent: Agent
    name: str
    window: Window | None
    args: Sequence[str] = ()
    note: str | None = None


@dataclass(frozen=True)
class LaunchOptions:
    """What the command line says."""

    names: Sequence[str]
    window: Window | None
    args: Sequence[str]
    note: str | None


def choose_targets(
    context: Context, config: Config | None, options: LaunchOptions, running: dict[str, str]
) -> list[LaunchTarget]:
    """`running` maps each name in the tmux session to its agent."""
    configured = _configured_targets(context, config) if config else []
    agents = {agent.name: agent.name for agent in having("launch")} | running
    known = {name: _target(context, config, agent, name) for name, agent in agents.items()}
    known |= {target.name: target for target in configured}
    asked = [plain_name(name) for name in options.names]
    if unknown := [name for name in asked if name not in known]:
        raise UsageError(f"{unknown[0]!r} is not one of {', '.join(known)}. Arguments for the agent go after `--`.")
    names = asked or [target.name for target in configured] or list(running) or [_first_installed(context, config)]
    targets = [known[name] for name in names]
    if options.args and len({target.agent for target in targets}) > 1:
        raise UsageError("Arguments after `--` cannot suit different agents. Launch each one by itself.")
    for target in targets:
        refuse_unless_taken(target.agent, options.window)
    targets = [
        replace(target, window=options.window or target.window, args=options.args, note=options.note)
        for target in targets
    ]
    # A handoff note starts a new conversation, so it needs a new name if the old one is still running here.
    return _with_unique_names(targets, taken=running if options.note else ())


def find_program(agent: Agent, context: Context) -> str:
    if path := _which(agent, context):
        return path
    install = f"Install it with `npm install -g {agent.package}`" if agent.package else "Install it"
    raise UserError(f"{agent.title} is not installed: `{agent.program}` is not on PATH", f"{install}, or fix PATH.")


def _which(agent: Agent, context: Context) -> str | None:
    path = shutil.which(str(agent.program), path=context.env.get("PATH"))
    return str(context.cwd / path) if path else None


def _target(context: Context, config: Config | None, agent_name: str, name: str) -> LaunchTarget:
    agent = agent_named(agent_name)
    return LaunchTarget(agent, name, configured_window(context, config, agent))


def _configured_targets(context: Context, config: Config) -> list[LaunchTarget]:
    targets = []
    for pane in config.launch:
        target = _target(context, config, pane.agent, plain_name(pane.name or pane.agent))
        targets.append(replace(target, window=pane.window or target.window))
    return _with_unique_names(targets)


def _first_installed(context: Context, config: Config | None) -> str:
    configured = [agent_named(name) for name in config.agents] if config else []
    candidates = [agent for agent in configured if agent.launch] or having("launch")
    for agent in candidates:
        if _which(agent, context):
            return agent.name
    return candidates[0].name


def _with_unique_names(targets: list[LaunchTarget], taken: Collection[str] = ()) -> list[LaunchTarget]:
    """A name that is in use gets a number: `claude`, `claude-2`."""
    named: dict[str, LaunchTarget] = {}
    for target in targets:
        name = target.name
        number = 1
        while name in named or name in taken:
            number += 1
            name = f"{target.name}-{number}"
        named[name] = replace(target, name=name)
    return list(named.values())

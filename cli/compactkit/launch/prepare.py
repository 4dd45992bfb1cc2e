"""Chooses the agents to launch, turns each LaunchPlan into files and a ProcessSpec, and checks its window."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from compactkit.agents.base import UNTESTED, Agent, required
from compactkit.agents.common.launch import LaunchPlan, LaunchRequest
from compactkit.agents.common.window import Explanation, Source, refuse_unless_taken
from compactkit.agents.registry import agent_named, having
from compactkit.config import Config
from compactkit.core.errors import UserError
from compactkit.launch import pane
from compactkit.launch.pane_state import LaunchRecord, PaneDir
from compactkit.launch.tmux import plain_name
from compactkit.model.context import Context
from compactkit.model.tokens import Window, window_text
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
    for entry in config.launch:
        target = _target(context, config, entry.agent, plain_name(entry.name or entry.agent))
        targets.append(replace(target, window=entry.window or target.window))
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


@dataclass(frozen=True)
class Prepared:
    pane_dir: PaneDir
    spec: pane.ProcessSpec
    record: LaunchRecord
    warnings: list[str]

    def send(self) -> None:
        self.pane_dir.send(self.spec)
        self.pane_dir.save(self.record)


def marker_variables() -> set[str]:
    """The variables by which an agent tells its child processes that they run inside it."""
    return {name for agent in having("launch") for name in required(agent.launch).MARKERS}


@contextmanager
def prepared(
    context: Context, target: LaunchTarget, pane_dir: PaneDir, args: Sequence[str], cwd: Path | None = None
) -> Iterator[Prepared]:
    """Writes the files that the agent needs, and removes them if the block fails."""
    if not target.agent.launch:
        raise UserError(f"compactkit cannot start {target.agent.title}", "Start it yourself, or name another agent.")
    executable = find_program(target.agent, context)
    markers = marker_variables()
    inherited = {name: value for name, value in context.env.items() if name not in markers}
    # From a subfolder, an agent may not read the repository's settings, and so not its hooks.
    context = replace(context, cwd=cwd or context.root, env=inherited)
    folder = Path(tempfile.mkdtemp(prefix="start-", dir=pane_dir.folder))
    plan = target.agent.launch.start(LaunchRequest(context, folder, args, target.window, target.note))
    env = {name: value for name, value in {**inherited, **plan.env}.items() if value is not None}
    files = list(map(str, plan.files))
    spec = pane.ProcessSpec(
        title=target.agent.title, command=[executable, *plan.args], cwd=str(context.cwd), env=env, files=files
    )
    try:
        for file, text in plan.files.items():
            _write_private(file, text)
        explanation = None
        if target.agent.window:
            explanation = target.agent.window.explain(replace(context, env=env), None, plan.args, False)
        warnings = list(_warnings(context, target, plan, explanation))
        yield Prepared(pane_dir, spec, _record(context, target, explanation), warnings)
    except BaseException:
        pane.remove_files(files)
        raise


def _write_private(file: Path, text: str) -> None:
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(text.encode(errors="replace"))


def _record(context: Context, target: LaunchTarget, explanation: Explanation | None) -> LaunchRecord:
    # A default window is recorded as unknown, because it depends on the agent's release and the account.
    known = explanation if explanation and not explanation.source.is_default else None
    return LaunchRecord(
        name=target.name,
        agent=target.agent.name,
        root=str(context.root),
        args=list(target.args),
        note=target.note,
        asked=target.window,
        window=known.window if known else None,
        compacts_at=known.compacts_at if known else None,
        fraction=known.fraction if known else None,
    )


def _warnings(
    context: Context, target: LaunchTarget, plan: LaunchPlan, explanation: Explanation | None
) -> Iterator[str]:
    title = target.agent.title
    if not target.agent.tested:
        yield f"The way {title} is started is {UNTESTED}."
    if not target.window:
        return
    if explanation is None:
        yield f"{title} has no window setting, so it starts without one."
        return
    for name, value in plan.env.items():
        if value is None and context.env.get(name):
            yield f"{name} is set in your environment. It is cleared for {title}, as it would defeat the window."
    if explanation.off:
        yield f"{title} will not compact by itself: {_describe_source(context, explanation.off)} switches that off."
    elif target.window == "auto":
        if explanation.source.scope == "managed":
            yield f"{title} does not get its default window: {_describe_source(context, explanation.source)} sets one."
    elif not explanation.gives(target.window):
        reason = _mismatch_reason(context, plan, target.window, explanation)
        yield f"A window of {window_text(target.window)} is not in force for {title}. {reason}"


def _mismatch_reason(context: Context, plan: LaunchPlan, window: Window, explanation: Explanation) -> str:
    advice = plan.advice or "`compactkit window` shows why."
    if explanation.source.scope == "managed" and explanation.asked != window:
        return f"Your administrator sets it: {_describe_source(context, explanation.source)}."
    if explanation.capped or (explanation.window and explanation.fraction and explanation.fraction == plan.highest):
        return f"Its model caps it at {explanation.window:,}."
    if explanation.window and not explanation.source.is_default:
        return f"It uses {explanation.window:,} ({_describe_source(context, explanation.source)}). {advice}"
    return advice


def _describe_source(context: Context, source: Source) -> str:
    return f"{source.name} in {context.show(source.file)}" if source.file else source.name

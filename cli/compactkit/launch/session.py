"""Starts the agents that a tmux session lacks, and leaves or restarts those that are running."""

import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal

from compactkit.agents.base import required
from compactkit.agents.common.launch import Restart
from compactkit.agents.registry import having
from compactkit.config import Config
from compactkit.core.errors import UserError
from compactkit.core.platform import control
from compactkit.launch import pane
from compactkit.launch.pane_state import LaunchRecord, PaneDir, PaneDirs, locked, poll_until
from compactkit.launch.prepare import (
    LaunchOptions,
    LaunchTarget,
    Prepared,
    UsageError,
    choose_targets,
    marker_variables,
    prepared,
)
from compactkit.launch.tmux import Tmux, Workspace, workspace
from compactkit.masking import masked
from compactkit.model.context import Context
from compactkit.model.tokens import window_text

_RECHECK_SECONDS = 0.5
"""Agents report a new turn up to 0.2 seconds late, so we check twice that they are idle."""


def check_restartable(target: LaunchTarget) -> Restart:
    how = target.agent.launch.RESTART if target.agent.launch else None
    if not how:
        raise UserError(
            f"{target.agent.title} does not say which conversation it holds, so it cannot be restarted safely",
            "Quit it yourself, then launch it again with its own resume arguments after `--`.",
        )
    return how


def restart(context: Context, target: LaunchTarget, pane_dir: PaneDir) -> Prepared | str:
    """Returns the new start, or, if the agent is not idle, a phrase for what the restart waits for."""
    capability = check_restartable(target)
    before = pane_dir.load()
    pane_pid = pane_dir.pane_pid

    def runs_in_pane(pid: int) -> bool:
        with suppress(OSError):
            return control.session_leader(pid) == pane_pid
        return False

    session = capability.conversation(context, runs_in_pane)
    if session is None:
        return "it to start up and say that it is idle (is it showing a dialog?)"
    if session.waits_for:
        return session.waits_for
    target = replace(
        target,
        window=target.window or before.asked,
        args=target.args or before.args,
        note=before.note if session.loses_note or not session.id else None,
    )
    # Prepare first, so that a failure leaves the running agent alone.
    with prepared(context, target, pane_dir, capability.resume(session.id, target.args), session.cwd) as ready:
        time.sleep(_RECHECK_SECONDS)
        if capability.conversation(context, runs_in_pane) != session:
            return "its turn to end"
        with pane_dir.pipe():
            control.terminate(session.pid)
            if not poll_until(lambda: not runs_in_pane(session.pid)):
                raise UserError(
                    f"{target.agent.title} did not exit when asked", "Quit it yourself, and launch it again."
                )
            ready.send()
        return ready


@dataclass(frozen=True)
class Outcome:
    action: Literal["started", "running", "restarted", "waiting"]
    record: LaunchRecord
    warnings: Sequence[str] = ()
    waits_for: str | None = None


def launch(
    context: Context, config: Config | None, options: LaunchOptions, tmux: Tmux, *, restarting: bool
) -> list[Outcome]:
    with locked(context.env) as pane_dirs:
        present = _panes_by_name(context, pane_dirs, tmux)
        agents_by_name = {name: pane_dir.load().agent for name, pane_dir in present.items()}
        targets = choose_targets(context, config, options, agents_by_name)
        running = {name: pane_dir for name, pane_dir in present.items() if not pane_dir.exited}
        if restarting:
            return _restart_all(context, targets, running, tmux)
        missing = [target for target in targets if target.name not in running]
        started = _start(context, missing, present, pane_dirs, tmux, _layout(config))
        if options.names or missing:
            first = _panes_by_name(context, pane_dirs, tmux).get(targets[0].name)
            if first:
                tmux.select(first.pane_pid)
        return [started.get(target.name) or _leave_running(target, running[target.name].load()) for target in targets]


def prepare_foreground(context: Context, config: Config | None, options: LaunchOptions, name: str | None) -> Prepared:
    """Prepares one agent for this process to run."""
    target, *others = choose_targets(context, config, options, {})
    if others:
        raise UsageError("--here runs one agent. Name it.")
    with (
        locked(context.env) as pane_dirs,
        _new_pane_dir(pane_dirs) as pane_dir,
        prepared(context, target, pane_dir, target.args) as ready,
    ):
        pane_dir.save(replace(ready.record, name=name or target.name))
        pane.claim(pane_dir.folder)
        return ready


def export_workspace(context: Context, config: Config | None, options: LaunchOptions, session: str) -> Workspace:
    """A workspace for `tmuxp load`. Each pane calls compactkit, so the text needs no variable and no file."""
    if any(masked(text) != text for text in (*options.args, " ".join(options.args))):
        raise UserError(
            "the agent's arguments seem to hold a key, which the workspace would show",
            "Pass it in a variable or in a settings file.",
        )
    commands = {}
    for target in choose_targets(context, config, options, {}):
        words = [sys.executable, "-P", "-m", "compactkit", "launch", target.agent.name, "--here", "--name", target.name]
        if target.window:
            words += ["--window", str(target.window)]
        if target.args:
            words += ["--", *target.args]
        commands[target.name] = f"cd {shlex.quote(str(context.root))} && exec {shlex.join(words)}"
    return workspace(session, context.root, _layout(config), commands)


def _layout(config: Config | None) -> str:
    return config.layout if config else "windows"


def _panes_by_name(context: Context, pane_dirs: PaneDirs, tmux: Tmux) -> dict[str, PaneDir]:
    """Our panes in the tmux session, including those whose agent has exited."""
    pids = tmux.panes()
    by_name = {}
    for pid, pane_dir, record in pane_dirs.live():
        if pid not in pids:
            continue
        if record.root != str(context.root):
            raise UserError(f"the tmux session {tmux.session} belongs to {record.root}", "Choose another --name.")
        by_name[record.name] = pane_dir
    return by_name


@contextmanager
def _new_pane_dir(pane_dirs: PaneDirs) -> Iterator[PaneDir]:
    pane_dir = pane_dirs.new()
    try:
        yield pane_dir
    except BaseException:
        pane_dir.remove_if_unused()
        raise


def _start(
    context: Context,
    targets: list[LaunchTarget],
    present: dict[str, PaneDir],
    pane_dirs: PaneDirs,
    tmux: Tmux,
    layout: str,
) -> dict[str, Outcome]:
    """An agent that has exited gets its old pane back. Nothing starts unless all could be prepared."""
    with ExitStack() as stack:
        agents = {}
        for target in targets:
            pane_dir = present.get(target.name) or stack.enter_context(_new_pane_dir(pane_dirs))
            agents[target.name] = stack.enter_context(prepared(context, target, pane_dir, target.args))
        for agent in agents.values():
            stack.enter_context(agent.pane_dir.pipe())
        new_panes = {name: agent.pane_dir.command for name, agent in agents.items() if name not in present}
        if new_panes:
            first = agents[next(iter(new_panes))]
            windows = workspace(tmux.session, context.root, layout, new_panes)
            first.warnings.extend(tmux.build(windows, without=_agent_variables()))
        for agent in agents.values():
            agent.send()
    return {name: Outcome("started", agent.record, agent.warnings) for name, agent in agents.items()}


def _agent_variables() -> set[str]:
    """Variables to keep from a new tmux server, which would pass them on to every later pane."""
    window_variables = {name for agent in having("window") for name in required(agent.window).VARIABLES}
    return marker_variables() | window_variables


def _restart_all(
    context: Context, targets: list[LaunchTarget], running: dict[str, PaneDir], tmux: Tmux
) -> list[Outcome]:
    before = {target.name: running[target.name].load() for target in targets if target.name in running}
    if not before:
        raise UserError(
            f"{targets[0].name} is not running in the tmux session {tmux.session}", "Launch it without --restart."
        )
    changed = [target for target in targets if target.name in before and _needs_restart(target, before[target.name])]
    for target in changed:
        check_restartable(target)
    outcomes = {target.name: _restart(context, target, running[target.name]) for target in changed}
    return [outcomes.get(name) or Outcome("running", record) for name, record in before.items()]


def _needs_restart(target: LaunchTarget, before: LaunchRecord) -> bool:
    """An agent that was given no window always restarts, so that it reads its own settings again."""
    window = target.window or before.asked
    return window is None or window != before.asked or _has_new_arguments(target, before)


def _has_new_arguments(target: LaunchTarget, before: LaunchRecord) -> bool:
    return bool(target.args) and list(target.args) != before.args


def _restart(context: Context, target: LaunchTarget, pane_dir: PaneDir) -> Outcome:
    result = restart(context, target, pane_dir)
    if isinstance(result, str):
        return Outcome("waiting", pane_dir.load(), waits_for=result)
    return Outcome("restarted", result.record, result.warnings)


def _leave_running(target: LaunchTarget, record: LaunchRecord) -> Outcome:
    warnings = []
    if target.window and target.window != record.asked:
        was = f"a window of {window_text(record.asked)}" if record.asked else "its own window"
        warnings.append(
            f"{record.name} was started with {was}, not {window_text(target.window)}. Add --restart to apply it."
        )
    if _has_new_arguments(target, record):
        warnings.append(f"{record.name} was started with other arguments. Add --restart to apply these.")
    return Outcome("running", record, warnings)

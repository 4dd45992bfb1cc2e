import shlex
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click
import yaml
from click.shell_completion import CompletionItem

from compactkit.agents.registry import agent_named, having
from compactkit.commands.common import WindowValue, WithAgentArguments, json_option, print_json, say, warn
from compactkit.config import load
from compactkit.core.errors import UserError
from compactkit.core.platform import IS_WINDOWS
from compactkit.core.text import printable
from compactkit.launch import pane, session
from compactkit.launch.prepare import LaunchOptions, UsageError
from compactkit.launch.session import Outcome
from compactkit.launch.tmux import Tmux, session_name
from compactkit.model.context import Context
from compactkit.model.tokens import Percent, Window, stored_window

_CLASHES = {
    "--print": ("--here", "--restart", "--from", "--json"),
    "--here": ("--detach", "--restart", "--json", "-L"),
    "--restart": ("--from",),
}
_POLL_SECONDS = 0.5


class _Launch(WithAgentArguments):
    def invoke(self, ctx: click.Context) -> Any:
        if IS_WINDOWS:
            fix = "Set the window with `compactkit window VALUE` and start the agent yourself, or use WSL."
            raise UserError("`launch` does not run on Windows, which has no tmux and no POSIX terminal", fix)
        given = {flag for param in self.params if ctx.params[str(param.name)] for flag in param.opts}
        try:
            _check_flags(given)
            return super().invoke(ctx)
        except UsageError as error:
            ctx.fail(printable(str(error)))


def _check_flags(given: set[str]) -> None:
    for flag, clashing in _CLASHES.items():
        for other in clashing:
            if flag in given and other in given:
                raise UsageError(f"{flag} does not go with {other}.")
    if "--wait" in given and "--restart" not in given:
        raise UsageError("--wait goes with --restart.")


def _complete(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
    return [CompletionItem(agent.name) for agent in having("launch") if agent.name.startswith(incomplete)]


@click.command(cls=_Launch)
@click.argument("names", nargs=-1, metavar="[AGENT]... [-- AGENT_ARGS]", shell_complete=_complete)
@click.option(
    "--window",
    type=WindowValue(),
    help="200000, 200k or 0.5M, and at least 100k. Copilot CLI and Gemini CLI also take 10% to 90%. `auto` is the "
    "agent's default. Default: the config's window, else the agent's own settings.",
)
@click.option(
    "--name",
    help="The tmux session's name. Characters other than letters, digits, - and _ become _. Default: the "
    "repository's folder name and a digest of its path.",
)
@click.option("--detach", "-d", is_flag=True, help="Do not attach. This is implied by --json, and without a terminal.")
@click.option(
    "--restart",
    is_flag=True,
    help="End the agent and resume its conversation with the new window. It works for Claude Code, Copilot CLI and"
    " Codex. Text that you have not sent is lost. If the agent is busy, the exit status is 1.",
)
@click.option("--wait", is_flag=True, help="With --restart, wait until the agent is idle.")
@click.option(
    "--from",
    "source",
    metavar="SESSION",
    help="Start a new conversation with the handoff note of this session: a log's path, an id, a unique prefix of "
    "one, or `latest`.",
)
@click.option("-L", "socket", metavar="SOCKET", help="The tmux server, as in `tmux -L`.")
@click.option("--print", "as_yaml", is_flag=True, help="Print a workspace for `tmuxp load`, and start nothing.")
@click.option("--here", is_flag=True, help="Run one agent in this terminal, without tmux. --name then names the agent.")
@json_option
def launch(
    names: tuple[str, ...],
    args: list[str],
    window: Window | None,
    name: str | None,
    detach: bool,
    restart: bool,
    wait: bool,
    source: str | None,
    socket: str | None,
    as_yaml: bool,
    here: bool,
    as_json: bool,
) -> None:
    """Start agents in tmux with the compaction window in force, or go back to them.

    AGENT is an agent, or a name from the config's `launch` list. The default is that list, else the agents that are
    running, else the first that is installed. An agent that is already running is left alone. This does not run on
    Windows.

    Each agent starts in the repository's root, with your environment. AGENT_ARGS are passed to it as they are, so
    relative paths start at that root.

    \b
    Examples:
      compactkit launch claude --window 200k -- --model opus
      compactkit launch claude --window 400k --restart
      compactkit launch copilot --from latest
    """
    context = Context.here()
    config = load(context.root)
    note = None if source is None else _note(context, source)
    options = LaunchOptions(names, window, args, note)
    if as_yaml:
        workspace = session.export_workspace(context, config, options, session_name(context.root, name))
        click.echo(yaml.safe_dump(workspace, sort_keys=False, width=sys.maxsize), nl=False)
        return
    if here:
        ready = session.prepare_foreground(context, config, options, name)
        for warning in ready.warnings:
            warn(warning)
        sys.exit(pane.serve(ready.pane_dir.folder, ready.spec))
    tmux = Tmux(session_name(context.root, name), socket, context.env)
    outcomes = session.launch(context, config, options, tmux, restarting=restart)

    def restart_target(target: str) -> list[Outcome]:
        return session.launch(context, config, replace(options, names=[target]), tmux, restarting=True)

    if wait:
        outcomes = [_wait(outcome, restart_target) for outcome in outcomes]
    attach = not (detach or as_json) and sys.stdin.isatty() and sys.stdout.isatty()
    _report(outcomes, tmux, as_json, attach=attach)


def _note(context: Context, source: str) -> str:
    from compactkit import sessions
    from compactkit.history.handoff import before_clear, note_for

    if source != "latest":
        return note_for(context, source)
    latest = sessions.latest(context)
    return note_for(context, str(before_clear(context, latest).path) if latest else None)


def _wait(outcome: Outcome, retry: Callable[[str], list[Outcome]]) -> Outcome:
    last_reason = None
    while outcome.waits_for:
        if outcome.waits_for != last_reason:
            last_reason = outcome.waits_for
            say(f"{outcome.record.name}: waiting for {last_reason}. Ctrl-C gives up.", err=True)
        time.sleep(_POLL_SECONDS)
        [outcome] = retry(outcome.record.name)
    return outcome


def _report(outcomes: list[Outcome], tmux: Tmux, as_json: bool, *, attach: bool) -> None:
    warnings = [warning for outcome in outcomes for warning in outcome.warnings]
    if as_json:
        print_json({"session": tmux.session, "attach": tmux.attach_command(), "agents": list(map(_as_json, outcomes))})
    else:
        for outcome in outcomes:
            say(_line(outcome))
        for warning in warnings:
            warn(warning)
    waiting = [
        f"{outcome.record.name} was not restarted: waiting for {outcome.waits_for}"
        for outcome in outcomes
        if outcome.waits_for
    ]
    if waiting:
        raise UserError("; ".join(waiting), "Run this again when it is idle, or add --wait.")
    if attach:
        if warnings:
            click.pause("Press any key to go on.")  # attaching would hide the warnings
        sys.stdout.flush()
        tmux.enter()
    if not as_json:
        say(f"To see it: {shlex.join(tmux.attach_command())}")


def _line(outcome: Outcome) -> str:
    record = outcome.record
    action = "already running" if outcome.action in ("running", "waiting") else outcome.action
    window = f"a window of {record.window:,}" if record.window else "its own window"
    if record.fraction and not record.window:
        window = f"a window of {Percent(record.fraction)} of the model's limit"
    trigger = f" (compacts at {record.compacts_at:,})" if record.compacts_at not in (None, record.window) else ""
    note = " and a handoff note" if record.note and outcome.action == "started" else ""
    return f"{record.name}: {agent_named(record.agent).title} {action} with {window}{trigger}{note}."


def _as_json(outcome: Outcome) -> dict[str, Any]:
    record = outcome.record
    return {
        "name": record.name,
        "agent": record.agent,
        "action": outcome.action,
        "asked": stored_window(record.asked),
        "window": record.window,
        "compacts_at": record.compacts_at,
        "fraction": record.fraction,
        "waits_for": outcome.waits_for,
        "warnings": list(outcome.warnings),
    }

"""Checks of the context's size: the window, a tmux server that would change it, and the instruction files."""

import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from compactkit import sessions
from compactkit.agents.base import Agent
from compactkit.agents.common.checks import Finding, as_window, error, info, put, warning
from compactkit.agents.common.window import Explanation, IneffectiveSetting
from compactkit.core.errors import UserError
from compactkit.core.events import USAGE, Compaction
from compactkit.core.platform import IS_WINDOWS
from compactkit.core.project import Rules
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.tokens import CAVEAT, count_tokens
from compactkit.window import shown, where

BUILT_IN_TOKENS = 12_000
"""An agent's own prompt and tools, where it cannot be asked."""
SUMMARY_AND_BRIEF_TOKENS = 5_000
MIN_FREE_TOKENS = 35_000
"""With less room than this after a compaction, the next one follows almost at once."""
_CHARACTERS_PER_TOKEN = 4

_TIMEOUT_SECONDS = 10
_NO_SERVER = ("no server running", "No such file or directory", "Connection refused")


def texts(context: Context, agent: Agent) -> list[tuple[Path, str]]:
    """Each file as often as the agent sends it."""
    paths = agent.install.instruction_files(context.root, read_text) if agent.install else []
    return [(path.resolve(), read_text(path) or "") for path in paths]


def read_twice(context: Context, agent: Agent) -> Iterator[Finding]:
    for path, times in Counter(path for path, _ in texts(context, agent)).items():
        if times > 1:
            message = "This file is sent twice: by itself, and through an import."
            yield info("rules-twice", message, "Replace the file that imports it with a symbolic link to it.", path)


def token_counts(context: Context, agents: Sequence[Agent]) -> Iterator[Finding]:
    files = {path: (text, "every request") for agent in agents for path, text in texts(context, agent)}
    rules = Rules(str(context.root), context.env).files
    files |= {context.root / name: (text, "every brief") for name, text in rules.items()}
    for path, (text, sent_in) in files.items():
        message = f"{count_tokens(text):,} tokens in {sent_in} ({CAVEAT})."
        yield info("tokens", message, "Shorten it if that is more than it is worth.", path)


def check_window(context: Context, agent: Agent, explanation: Explanation) -> Iterator[Finding]:
    for setting in explanation.overridden:
        yield _ineffective(explanation, setting)
    source = explanation.source
    if off := explanation.off:
        if off != source:  # otherwise the value itself is at fault, and the agent's own check says how
            message = f"Automatic compaction is switched off by {where(context, off)}."
            yield warning("compaction-off", message, "Remove it, unless you mean it.", off.file, off.line)
    elif explanation.unknown:
        message = f"The window was not checked: {explanation.unknown}."
        yield info("not-checked", message, f"See `compactkit window --agent {agent.name}`.")
    elif explanation.compacts_at is None and explanation.fraction is None:
        model = explanation.model
        message = f"With no window set, {model} has no threshold: it compacts only once a request is refused."
        yield warning("no-threshold", message, f"Set one with `compactkit window VALUE --agent {agent.name}`.")
    elif explanation.capped:
        window = explanation.window
        message = f"{source.name} is {explanation.asked:,}, but {explanation.model} caps the window at {window:,}."
        yield warning("window-capped", message, f"Write {window}, or use a larger model.", source.file, source.line)
    if explanation.early_is_too_high:
        sizes = f"compact_early is {explanation.early:,}, but {agent.title} compacts at {explanation.compacts_at:,}"
        fix = "Lower it with `compactkit init --compact-early SIZE`, or raise the window."
        yield warning("early-size-too-high", f"{sizes}, so it never compacts early.", fix)
    if explanation.assumed:
        message = f"It is assumed that {explanation.assumed}."
        yield info("window-assumed", message, f"See `compactkit window --agent {agent.name}`.")
    if explanation.compacts_at is not None:
        yield from _room(context, agent, explanation, explanation.compacts_at)


def _ineffective(explanation: Explanation, setting: IneffectiveSetting) -> Finding:
    source = setting.source
    location = source.file, source.line
    message = f"{source.name} is {shown(setting.value)}, to no effect: {setting.why}."
    tokens = as_window(setting.value)
    if setting.reason == "invalid":
        if tokens and source.kind == "settings":
            fix = f"Write {tokens}, without quotes."
            return error("window-invalid", message, fix, *location, put(source.keys, tokens))
        return error("window-invalid", message, setting.fix, *location)
    if setting.reason == "unread":
        return warning("window-unread", message, setting.fix, *location)
    # Users expect one file to override another. They do not expect a variable or a policy to.
    winner = explanation.source
    is_surprising = (winner.kind == "env" or winner.scope == "managed") and tokens != explanation.asked
    fix = "Remove the one that you do not want."
    return (warning if is_surprising else info)("window-outranked", message, fix, *location)


def _room(context: Context, agent: Agent, explanation: Explanation, trigger: int) -> Iterator[Finding]:
    """Checks that a compaction frees enough room to work in."""
    instruction_tokens = sum(len(text) for _, text in texts(context, agent)) // _CHARACTERS_PER_TOKEN
    estimate = (explanation.overhead or BUILT_IN_TOKENS) + instruction_tokens + SUMMARY_AND_BRIEF_TOKENS
    measured = _size_after_last_compaction(context, agent)
    free = trigger - max(estimate, measured)
    if free >= MIN_FREE_TOKENS:
        return
    size = f"took {measured:,} in the latest session" if measured > estimate else f"takes about {round(estimate, -3):,}"
    message = (
        f"It compacts at {trigger:,} tokens, and the first request after a compaction {size}. "
        f"With under {MIN_FREE_TOKENS:,} between them, it may loop."
    )
    fix = "Raise the window, or shorten the instruction files (`compactkit doctor --tokens`)."
    source = explanation.source
    yield (warning if free > 0 else error)("window-tight", message, fix, source.file, source.line)


def _size_after_last_compaction(context: Context, agent: Agent) -> int:
    session = sessions.latest(context, agent)
    events = session.events(USAGE) if session else ()
    compactions = [event for event in events if isinstance(event, Compaction) and not event.subagent]
    if not compactions:
        return 0
    return compactions[-1].next_request_tokens or 0


def tmux_environment(context: Context, agents: Sequence[Agent], socket: str | None) -> Iterator[Finding]:
    """A running tmux server gives new panes its own environment, not that of the shell that asks for them."""
    tmux = ["tmux", "-L", socket] if socket else ["tmux"]
    if not _is_running(context, tmux):
        if socket:
            raise UserError(f"no tmux server answers on the socket {socket}", "Check the name after -L.")
        return
    is_inside = bool(context.env.get("TMUX")) and not socket
    for agent in agents:
        if agent.window:
            for name in agent.window.VARIABLES:
                for finding in _compare(context, tmux, name, is_inside):
                    # A server that the user did not name may have nothing to do with this repository.
                    yield finding if socket else replace(finding, severity="info")


def _compare(context: Context, tmux: list[str], name: str, is_inside: bool) -> Iterator[Finding]:
    # Inside tmux, the session's value comes before the server's.
    line = _ask(context, [*tmux, "show-environment", name]).stdout if is_inside else ""
    setter = " ".join([*tmux, "set-environment"])
    if not line:
        line = _ask(context, [*tmux, "show-environment", "-g", name]).stdout
        setter += " -g"
    _, _, in_tmux = line.rstrip("\n").partition("=")
    in_shell = context.env.get(name, "")
    command = f'{setter} {name} "${name}"' if in_shell else f"{setter} -r {name}"
    fix = f"Start agents with `compactkit launch`, or run `{command}`."
    if in_tmux and in_tmux != in_shell:
        here = shown(in_shell) if in_shell else "not set"
        yield warning("tmux-stale", f"New tmux panes get {name}={shown(in_tmux)}; in this shell it is {here}.", fix)
    elif in_shell and not in_tmux:
        message = f"{name} is {shown(in_shell)} in this shell, but new tmux panes do not get it."
        yield warning("tmux-missing", message, fix)


def _is_running(context: Context, tmux: list[str]) -> bool:
    if IS_WINDOWS or not shutil.which("tmux", path=context.env.get("PATH", "")):
        return False
    answer = _ask(context, [*tmux, "list-sessions", "-F", ""])
    if answer.returncode and not any(reason in answer.stderr for reason in _NO_SERVER):
        raise UserError(f"tmux says: {answer.stderr.strip()}", "Check that `tmux list-sessions` works.")
    return not answer.returncode


def _ask(context: Context, command: list[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, env=context.env, capture_output=True, errors="replace", timeout=_TIMEOUT_SECONDS)

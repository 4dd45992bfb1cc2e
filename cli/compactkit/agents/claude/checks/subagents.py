"""Subagents that are not loaded, or whose window does nothing."""

import re
from collections.abc import Iterator
from dataclasses import replace

from compactkit.agents.claude import bundled, subagents
from compactkit.agents.claude.checks.hooks import COMPACTION_EVENTS
from compactkit.agents.claude.ineffective import OUT_OF_RANGE
from compactkit.agents.claude.settings import load
from compactkit.agents.claude.threshold.values import KEY, SMALLEST
from compactkit.agents.common.checks import CheckContext, Finding, error, excerpt, info, warning
from compactkit.agents.common.fixes import put_field
from compactkit.agents.common.release import dotted, installed_release
from compactkit.agents.common.settings_files import location
from compactkit.core.platform import IS_WINDOWS
from compactkit.core.settings import SettingsFile

FIRST_RELEASE_WITH_WINDOWS = (2, 1, 296)
_COMPACTION_HOOK = re.compile(rf"\b({'|'.join(COMPACTION_EVENTS)})\s*:")


def loading(context: CheckContext) -> Iterator[Finding]:
    for file in subagents.files(context):
        if file.error:
            yield info("not-checked", f"This subagent was not checked: {file.error.cause}.", file.error.fix, file.path)
        elif re.match(r"\ufeff?\s+---\s*\n", file.text):
            message = "This subagent is not loaded: there is blank space before the first ---."
            yield error("subagent-not-loaded", message, "Remove it.", file.path, 1, _without_leading_space)
        elif file.data and not subagents.loads(file):
            absent = "description" if file.get("name") else "name"
            message = f"This subagent is not loaded: it has no {absent}."
            yield error("subagent-not-loaded", message, "Add one.", file.path, 1)
        elif event := _COMPACTION_HOOK.search(file.get("hooks") or ""):
            message = f"A {event[1]} hook in a subagent's frontmatter never runs."
            fix = "Move it to settings.json, whose hooks also run for subagents."
            yield warning("subagent-hook", message, fix, *location(file, "hooks"))


def windows(context: CheckContext) -> Iterator[Finding]:
    files = [file for file in subagents.files(context) if subagents.loads(file) and KEY in file.data]
    main_agent = load(context).get("agent")
    for file in files:
        yield from _lowered_if_shipped(file, _window(context, file, main_agent))
    if files:
        file = min(files, key=_has_shipped_window)  # one of the user's own, if there is any
        yield from _lowered_if_shipped(file, _release(context, file))


def _lowered_if_shipped(file: SettingsFile, findings: Iterator[Finding]) -> Iterator[Finding]:
    """A window that we chose is only an upper limit, so the user loses nothing where it has no effect."""
    for finding in findings:
        yield replace(finding, severity="info") if _has_shipped_window(file) else finding


def _has_shipped_window(file: SettingsFile) -> bool:
    shipped = bundled.shipped().get(str(file.get("name")), "")
    return f"{KEY}: {file.get(KEY)}" in shipped.splitlines()


def _window(context: CheckContext, file: SettingsFile, main_agent: str | None) -> Iterator[Finding]:
    tokens = subagents.window(file)
    where = location(file, KEY)
    seen = f"{KEY} is {excerpt(file.get(KEY)) or 'empty'}"
    if tokens is None:
        fix = f"Write {SMALLEST} or more."
        yield error("subagent-window-invalid", f"{seen}: {OUT_OF_RANGE}.", fix, *where, cause=OUT_OF_RANGE)
        return
    if not file.get(KEY).isdecimal():
        message = (
            f"{seen}. 2.1.358 reads that as {tokens:,}, but the documentation of October 2026 says that "
            "only a plain integer counts: 200k is read as 200 and ignored."
        )
        autofix = put_field(KEY, tokens)
        yield warning(
            "subagent-window-spelling", message, f"Write {tokens}.", *where, autofix, cause="no plain integer"
        )
    session = context.window
    # With no window set, a subagent that names its own model gets that model's default, not the session's.
    shares_window = session and (session.asked or file.get("model") in (None, "inherit"))
    if file.get("name") == main_agent:
        message = f"{seen}, which is ignored while the agent setting runs this agent as the main thread."
        yield warning("subagent-window-unused", message, f"Run `compactkit window {tokens}`.", *where)
    elif shares_window and session and session.window and tokens > session.window:
        message = f"{seen}, above the session's window of {session.window:,}. It can only lower that."
        fix = "Lower it, or raise the session's window."
        cause = "a shipped window above the session's" if _has_shipped_window(file) else "a window above the session's"
        yield warning("subagent-window-above", message, fix, *where, cause=cause)


def _release(context: CheckContext, file: SettingsFile) -> Iterator[Finding]:
    first = dotted(FIRST_RELEASE_WITH_WINDOWS)
    if IS_WINDOWS:
        message = f"Subagent windows need Claude Code {first}, and on Windows compactkit runs no agent to ask."
        yield info("not-checked", message, "Run `claude --version`.")
        return
    version = installed_release(context, "claude")
    if not version:
        message = f"Subagent windows need Claude Code {first}, and `claude --version` gave no answer."
        yield info("not-checked", message, "Put `claude` on PATH.")
    elif version < FIRST_RELEASE_WITH_WINDOWS:
        message = f"Claude Code {dotted(version)} ignores {KEY} in every subagent; it counts from {first}."
        yield warning("subagent-window-release", message, "Run `claude update`.", *location(file, KEY))


def _without_leading_space(text: str) -> str:
    return re.sub(r"^(\ufeff?)\s+", r"\1", text)

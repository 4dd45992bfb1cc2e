"""What can silently go wrong in Gemini CLI's files."""

import re
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.ask import dotted, installed_release
from compactkit.agents.common.checks import Check, CheckContext, Finding, as_window, error, excerpt, put, warning
from compactkit.agents.common.hook_checks import (
    HookRules,
    ToolRules,
    check_hooks,
    check_stray_hooks,
    javascript_search,
    usual_files,
)
from compactkit.agents.common.hook_files import Hook, hook_variables, hooks_in
from compactkit.agents.common.settings_files import location, read_frontmatter
from compactkit.agents.common.shell_startup import check_bash_is_quiet
from compactkit.agents.gemini import settings
from compactkit.agents.gemini.gate import OLDEST_RELEASE
from compactkit.agents.gemini.install import TEAM_COMMAND, needs_powershell
from compactkit.agents.gemini.other_hooks import OtherHooks
from compactkit.agents.gemini.window import KEYS, fraction, parse_threshold
from compactkit.edits.lines import BOM
from compactkit.model.files import read_text

_TOOL_RULES = ToolRules(
    events=("BeforeTool", "AfterTool"),
    names="run_shell_command read_file write_file replace glob grep_search list_directory web_fetch".split(),
    matches=javascript_search,
    other_names={"bash": "run_shell_command", "edit": "replace", "write": "write_file", "read": "read_file"},
)
_HOOK_RULES = HookRules(
    events=("SessionStart", "PreCompress", "BeforeModel", "BeforeAgent"),
    suggested_fix="Put the text in .compactkit/rules.md, which is added to each request after a compression.",
    blocking=("BeforeModel", "BeforeAgent"),
    matchers={"SessionStart": ("startup", "resume", "clear"), "PreCompress": ("auto", "manual")},
    tools=(_TOOL_RULES,),
)
# A shorter timeout was probably meant as seconds.
_SHORTEST_TIMEOUT_MS = 200


def release(context: CheckContext) -> Iterator[Finding]:
    installed = installed_release(context, "gemini")
    if installed and installed < OLDEST_RELEASE:
        message = (
            f"Gemini CLI {dotted(installed)} drops every tool call from a request that a hook has edited, "
            "so compactkit sends it no brief."
        )
        yield error("agent-too-old", message, f"Upgrade Gemini CLI to {dotted(OLDEST_RELEASE)} or later.")


def files(context: CheckContext) -> Iterator[Finding]:
    stack = settings.load(context)
    for file in stack.all:
        if file.text.startswith(BOM):
            message = "Gemini CLI does not start: the file begins with a byte order mark."
            yield error("settings-fatal", message, "Save it without one.", file.path, 1, lambda text: text.lstrip(BOM))
    for file, why, fix in stack.unread:
        if file.get("hooks") and why != settings.UNTRUSTED.why:
            yield warning("settings-unread", f"Its hooks do not run: {why}.", fix, file.path)
    switch = ("hooksConfig", "enabled")
    winner = stack.first_with(*switch)
    if winner and winner.get(*switch) is False:
        message = "hooksConfig.enabled is false, so hooks do not run."
        yield error("hooks-disabled", message, "Remove it.", *location(winner, *switch))


def trust(context: CheckContext) -> Iterator[Finding]:
    with_hooks = [file for file in settings.load(context).all if file.get("hooks")]
    if with_hooks and not settings.trusted(context):
        why, fix = settings.UNTRUSTED
        message = f"No hook runs here, not even your own, and the project's settings are skipped: {why}."
        yield warning("untrusted", message, fix, with_hooks[0].path)


def threshold(context: CheckContext) -> Iterator[Finding]:
    model = context.window.model if context.window else None
    for file in settings.load(context).all:
        value = file.get(*KEYS)
        share = parse_threshold(settings.expand(value, context) or 0)
        if share is not None and share < 1:
            continue
        seen = f"{'.'.join(KEYS)} is {excerpt(value)}"
        message = f"{seen}, but it is a fraction of the model's limit. Compression never starts."
        fix = "Write a number between 0 and 1, such as 0.2."
        autofix = None
        if tokens := as_window(value):
            intended = fraction(tokens, model)
            fix = f"Write {intended} for {tokens:,} tokens."
            autofix = put(KEYS, intended)
        yield error("threshold-not-a-fraction", message, fix, *location(file, *KEYS), autofix)


def hooks(context: CheckContext) -> Iterator[Finding]:
    stack = settings.load(context)
    variables = hook_variables(context, context.cwd, "GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR")
    declared = [hook for file in stack.all for hook in hooks_in(file, variables)]
    yield from check_hooks(context, declared, _HOOK_RULES)
    candidates = usual_files(context.root / ".gemini", settings.user_folder(context))
    known = [file.path for file in stack.read] + [file.path for file, _, _ in stack.unread]  # `files` reports these
    yield from check_stray_hooks(context, candidates, known, declared, '"hooks" in .gemini/settings.json')
    disabled = []
    for file in stack.files_with("hooksConfig", "disabled"):
        disabled += file.get("hooksConfig", "disabled")
    for hook in declared:
        if hook.command == TEAM_COMMAND and needs_powershell(context):
            continue  # `sync` disables it there, and adds a personal hook
        if hook.is_ours and hook.entry.get("name", hook.command) in disabled:
            message = "compactkit's hook is listed in hooksConfig.disabled."
            yield error("hooks-disabled", message, "Remove it from that list.", *hook.location)
        elif not hook.is_ours:
            yield from _short_timeout(hook)


def other_hooks(context: CheckContext) -> Iterator[Finding]:
    if not any(hook.is_ours for file in settings.load(context).all for hook in hooks_in(file, {})):
        return
    others = OtherHooks(context.env, str(context.cwd))
    if others.all_see_the_brief:
        return
    outcome = "no brief is sent" if others.would_be_overwritten else "the brief holds nothing from the conversation"
    message = f"A BeforeModel hook here may redact requests and would not see the brief, so {outcome}."
    fix = (
        "Run `compactkit sync`, which puts our entry first in its file. For a hook in your user settings, "
        "run `compactkit init --global`. Then restart Gemini CLI."
    )
    for file in dict.fromkeys(others.earlier or others.later):
        yield warning("log-withheld", message, fix, Path(file))


def rules(context: CheckContext) -> Iterator[Finding]:
    is_listed = any("AGENTS.md" in str(file.get("context", "fileName")) for file in settings.load(context).all)
    path = context.root / "AGENTS.md"
    agents_md = (read_text(path) or "").strip()
    gemini_md = read_text(context.root / "GEMINI.md") or ""
    is_in_gemini_md = agents_md in gemini_md or re.search(r"@(\./)?AGENTS\.md", gemini_md)
    if agents_md and not is_listed and not is_in_gemini_md:
        fix = 'Set "context": {"fileName": ["AGENTS.md", "GEMINI.md"]} in .gemini/settings.json.'
        yield warning("rules-switched-off", "Gemini CLI does not read AGENTS.md.", fix, path)


def subagents(context: CheckContext) -> Iterator[Finding]:
    for folder in (context.cwd / ".gemini", settings.user_folder(context)):
        for path in sorted(folder.glob("agents/*.md")):
            file = read_frontmatter(path, "project")
            for key in ("compressionThreshold", "autoCompactWindow"):
                if key in file.data:
                    message = f"This subagent is not loaded, because it has the key {key}."
                    yield error("subagent-not-loaded", message, "Remove the key.", *location(file, key))


CHECKS: tuple[Check, ...] = (
    files,
    trust,
    threshold,
    hooks,
    other_hooks,
    rules,
    subagents,
    release,
    check_bash_is_quiet,
)


def _short_timeout(hook: Hook) -> Iterator[Finding]:
    timeout = hook.entry.get("timeout")
    if isinstance(timeout, int | float) and 0 < timeout < _SHORTEST_TIMEOUT_MS:
        message = f"This {hook.event} hook has a timeout of {timeout}, and the unit is milliseconds."
        fix = f"Write {timeout * 1000:.0f} for {timeout} seconds."
        yield warning("hook-timeout", message, fix, *hook.location, cause="a timeout in seconds")


HOOK_LOG = None

"""What can silently go wrong in Copilot CLI's files, and in Claude Code's, which it also reads."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from compactkit.agents.common.checks import Check, CheckContext, Finding, error, excerpt, info, remove, warning
from compactkit.agents.common.hook_checks import (
    HookRules,
    ToolRules,
    check_duplicates,
    check_hooks,
    check_stray_hooks,
    check_syntax,
    check_tool_matcher,
    javascript_search,
    usual_files,
)
from compactkit.agents.common.hook_files import Hook, HookLog, HookRun, hook_variables, hooks_in
from compactkit.agents.common.hook_scripts import check_scripts
from compactkit.agents.common.instructions import own_files
from compactkit.agents.common.policies import check_plugins_only, managed_hooks_only
from compactkit.agents.common.settings_files import location, read_frontmatter, read_json
from compactkit.agents.common.shell_startup import check_bash_is_quiet
from compactkit.agents.copilot import settings
from compactkit.agents.copilot.transcript import failed_hook
from compactkit.agents.copilot.window import THRESHOLD
from compactkit.core.errors import UserError
from compactkit.core.jsonl import Row, mapping, string
from compactkit.core.settings import SettingsFile
from compactkit.model.context import Context

_EVENTS = (
    "sessionStart",
    "preCompact",
    "preToolUse",
    "postToolUse",
    "SessionStart",
    "PreCompact",
    "PreToolUse",
    "PostToolUse",
)
_MANAGED_ONLY = "allowManagedHooksOnly"
_LOGGED_EVENTS = {"userpromptsubmit": "userpromptsubmitted", "stop": "agentstop"}
"""The events that Claude Code's format names differently, apart from letter case."""


def _matches_whole(matcher: str, name: str) -> bool:
    return javascript_search(matcher, name, whole=True)


def _matches_either_name(matcher: str, claudes_name: str) -> bool:
    """A plain list may also hold Copilot's own name for the tool."""
    is_listed = re.fullmatch(r"[\w|]+", matcher) and _OWN_NAMES.get(claudes_name) in matcher.split("|")
    return bool(is_listed) or _matches_whole(matcher, claudes_name)


# The spelling of the event decides which names the tools have: Copilot's own, or Claude Code's.
_OWN_NAMES = {"Bash": "bash", "Read": "view", "Write": "create", "Edit": "edit", "Grep": "grep", "Glob": "glob"}
_OWN_TOOL_RULES = ToolRules(
    events=("preToolUse", "postToolUse"),
    names=(*_OWN_NAMES.values(), "task", "web_fetch", "powershell"),
    matches=_matches_whole,
    other_names={"shell": "bash", "read": "view", "write": "create"},
)
_CLAUDES_TOOL_RULES = ToolRules(
    events=("PreToolUse", "PostToolUse"),
    names=(*_OWN_NAMES, "BashOutput", "ReadMcpResourceTool"),
    matches=_matches_either_name,
    other_names={"shell": "Bash", "view": "Read", "create": "Write"},
)
_HOOK_RULES = HookRules(
    events=_EVENTS,
    suggested_fix="Put the text in .compactkit/rules.md, which is delivered after the next tool call or prompt.",
    blocking=("preToolUse", "PreToolUse"),
    tools=(_OWN_TOOL_RULES, _CLAUDES_TOOL_RULES),
)


def trust(context: CheckContext) -> Iterator[Finding]:
    is_forced_on = context.env.get("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS") == "true"
    files = [file for file in _files(context) if file.scope != "user" and file.get("hooks")]
    if files and not is_forced_on and not settings.trusted(context):
        why, fix = settings.UNTRUSTED
        yield warning("untrusted", f"The repository's hooks are silently skipped: {why}.", fix, files[0].path)


def policies(context: CheckContext) -> Iterator[Finding]:
    managed = settings.managed(context)
    for file in managed:
        if file.error:
            message = f"Copilot may run no hooks, because it cannot read its managed settings: {file.error.cause}."
            yield warning("settings-unread", message, "Ask your administrator to fix it.", file.path, file.error.line)
        elif file.get(_MANAGED_ONLY) is True:
            yield managed_hooks_only(file, _MANAGED_ONLY)
    yield from check_plugins_only(managed, "copilot", has_our_plugin=bool(settings.installed_plugin(context)))


def hooks(context: CheckContext) -> Iterator[Finding]:
    files = _files(context)
    yield from check_syntax(files)
    winner = settings.load(context).first_with("disableAllHooks")
    for file in [winner, *_hook_files(context)]:
        if file and file.get("disableAllHooks") is True:
            message = "disableAllHooks is true, so hooks do not run."
            yield error("hooks-disabled", message, "Remove disableAllHooks.", *location(file, "disableAllHooks"))
    declared = _hooks(context, files)
    yield from check_hooks(context, declared, _HOOK_RULES)
    yield from check_duplicates(context, [*declared, *_hooks(context, _claudes_files(context))])
    for hook in declared:
        if hook.matcher == "*" and hook.event in _OWN_TOOL_RULES.events:
            message = f'The matcher "*" never matches on {hook.event}, so this hook never runs.'
            yield error("hook-matcher", message, "Remove the key, to match every tool.", *hook.location)


def stray_hooks(context: CheckContext) -> Iterator[Finding]:
    root = context.root
    candidates = usual_files(root / ".github/copilot", root / ".copilot", settings.user_folder(context))
    candidates += [root / ".github/hooks.json", root / ".github/copilot-hooks.json"]
    files = _files(context) + _claudes_files(context)
    # Older releases kept the user's settings in config.json.
    known = [file.path for file in files] + [settings.user_folder(context) / "config.json"]
    yield from check_stray_hooks(context, candidates, known, all_hooks(context), "a file in .github/hooks/")


def claudes_hooks(context: CheckContext) -> Iterator[Finding]:
    for hook in _hooks(context, _claudes_files(context)):
        where = location(hook.file, *hook.matcher_keys)
        autofix = remove(hook.matcher_keys)
        if hook.matcher == "" and hook.event in ("PreToolUse", "PostToolUse", "PreCompact"):
            message = f"Copilot rejects this whole file for the empty matcher on {hook.event}."
            yield error(
                "hook-matcher-empty",
                message,
                "Remove the key: it means the same.",
                *where,
                autofix,
                cause="an empty matcher",
            )
        elif hook.matcher == "*" and hook.event == "PreCompact":
            message = 'In Copilot the matcher "*" never matches on PreCompact.'
            yield warning("hook-matcher", message, "Remove the key: it means the same.", *where, autofix)
        elif hook.event == "SessionStart" and hook.matcher == "compact" and not hook.is_ours:
            message = "Copilot ignores this matcher: it runs the hook at startup, and never after a compaction."
            yield warning("hook-start-only", message, _HOOK_RULES.suggested_fix, *where)
        elif hook.event == "PreToolUse":
            yield from check_hooks(context, [hook], _HOOK_RULES)
        else:
            yield from check_tool_matcher(hook, _CLAUDES_TOOL_RULES)
            if not hook.is_ours:
                yield from check_scripts(context, hook)


def threshold(context: CheckContext) -> Iterator[Finding]:
    if context.window and context.window.off == context.window.source:
        seen = f"{THRESHOLD} is {excerpt(context.env[THRESHOLD])}"
        message = f"{seen}, but it is a fraction of the model's limit. Compaction never starts."
        yield error("threshold-not-a-fraction", message, "Give it a number between 0 and 1, such as 0.5.")


def subagents(context: CheckContext) -> Iterator[Finding]:
    for folder in (".github/agents", ".claude/agents"):
        for path in sorted((context.root / folder).glob("*.md")):
            file = read_frontmatter(path, "project")
            # In Claude Code's folder the key is for Claude Code.
            if "autoCompactWindow" in file.data and folder == ".github/agents":
                message = "Copilot ignores autoCompactWindow: a subagent compacts at the session's threshold."
                yield warning("subagent-window-unused", message, "Remove it.", *location(file, "autoCompactWindow"))
            if file.data and "include-custom-instructions" not in file.data:
                message = "In Copilot this subagent does not get AGENTS.md or CLAUDE.md."
                yield info("subagent-without-rules", message, "Add `include-custom-instructions: true`.", path, 1)


CHECKS: tuple[Check, ...] = (
    policies,
    trust,
    hooks,
    stray_hooks,
    claudes_hooks,
    threshold,
    subagents,
    check_bash_is_quiet,
)


def all_hooks(context: Context) -> list[Hook]:
    return _hooks(context, _files(context) + _claudes_files(context))


def _files(context: Context) -> list[SettingsFile]:
    return _hook_files(context) + settings.load(context).all


def _hook_files(context: Context) -> list[SettingsFile]:
    in_project = _hook_files_in(context.root / ".github/hooks", "project")
    return [*in_project, *_hook_files_in(settings.user_folder(context) / "hooks", "user")]


def _hook_files_in(folder: Path, scope: str) -> Iterator[SettingsFile]:
    """Copilot runs the hooks in every subfolder. So of fixtures and examples, only files without hooks are left out."""
    own = set(own_files(folder, "*.json"))
    for path in sorted(folder.rglob("*.json")):
        if path in own:
            yield read_json(path, scope, comments=True)
        elif "node_modules" not in path.relative_to(folder).parts:
            with suppress(UserError):  # a fixture may be unreadable on purpose
                if (file := read_json(path, scope, comments=True)).get("hooks"):
                    yield file


def _claudes_files(context: Context) -> list[SettingsFile]:
    return [read_json(context.root / ".claude" / name, "project") for name in ("settings.json", "settings.local.json")]


def _hooks(context: Context, files: list[SettingsFile]) -> list[Hook]:
    variables = hook_variables(context, context.root, "COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    declared = []
    for file in files:
        for hook in hooks_in(file, variables):
            cwd = context.root / str(hook.entry.get("cwd", ""))
            declared.append(replace(hook, variables=variables | {"PWD": str(cwd)}))
    return declared


def _runs(rows: Iterable[Row]) -> Iterator[HookRun]:
    """The log has one result for all the hooks of an event, with at most one failure."""
    tools: dict[str, str] = {}
    for row in rows:
        data = mapping(row.get("data"))
        invocation = string(data.get("hookInvocationId"))
        if row.get("type") == "hook.start":
            tools[invocation] = string(mapping(data.get("input")).get("toolName"))
        elif row.get("type") == "hook.end":
            failures = [failed_hook(data.get("error"))] if data.get("success") is False else []
            yield HookRun(
                string(data.get("hookType")), tools.pop(invocation, ""), string(row.get("timestamp")), failures
            )


def _declared_for(context: Context, event: str, logged: str) -> list[Hook]:
    """`logged` is the hook's file, or words such as "repo settings"."""
    hooks = [hook for hook in all_hooks(context) if _logged_event(hook) == event.lower()]
    if logged.endswith(".json"):
        name = logged.replace("\\", "/").removeprefix("~")
        return [hook for hook in hooks if hook.file.path.as_posix().endswith(name)]
    others = [hook for hook in hooks if not hook.is_ours]  # ours always exits 0
    if "settings" in logged:
        return [hook for hook in others if hook.file.path.name.startswith("settings")]
    return others


def _logged_event(hook: Hook) -> str:
    return _LOGGED_EVENTS.get(hook.event.lower(), hook.event.lower())


HOOK_LOG = HookLog((b'"hook.end"',), _runs, _declared_for)

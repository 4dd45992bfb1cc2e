"""Hooks that never run, that run twice, or that the log shows to have failed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from compactkit.agents.claude import settings
from compactkit.agents.claude.install import ONLY_IN_SUBFOLDERS
from compactkit.agents.claude.parts import PART_SCRIPT
from compactkit.agents.claude.settings import installed_plugin, load, unread, user_folder
from compactkit.agents.claude.threshold.settings import hook_errors
from compactkit.agents.claude.transcript.compactions import failed_hook
from compactkit.agents.common.checks import CheckContext, Finding, error, excerpt, warning
from compactkit.agents.common.hook_checks import (
    HookRules,
    ToolRules,
    check_duplicates,
    check_hooks,
    check_stray_hooks,
    javascript_search,
    usual_files,
)
from compactkit.agents.common.hook_files import Hook, HookRun, hook_variables, hooks_in
from compactkit.agents.common.policies import check_plugins_only
from compactkit.agents.common.settings_files import location, read_json
from compactkit.core.jsonl import Row, mapping, mappings, string
from compactkit.core.settings import SettingsFile
from compactkit.model.context import Context

_LIST_OF_NAMES = re.compile(r"[\w|, -]+")
_TOOLS = """
    Agent AskUserQuestion Bash BashOutput Edit EnterPlanMode ExitPlanMode Glob Grep MultiEdit NotebookEdit PowerShell
    Read ReadMcpResourceTool Skill Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch
    WebFetch WebSearch Write
""".split()

COMPACTION_EVENTS = ("SessionStart", "PreCompact", "PostCompact")
_PLUGIN_VARIABLE = re.compile(r"\$\{CLAUDE_PLUGIN_(ROOT|DATA)\}")

FAILURE_MARKS = (b"hook_non_blocking_error", b"hook_cancelled")


def matches(matcher: str, value: str) -> bool:
    """A matcher is a list of names, or else a regular expression."""
    return value in _names(matcher) if _LIST_OF_NAMES.fullmatch(matcher) else javascript_search(matcher, value)


TOOL_RULES = ToolRules(
    events=("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied"),
    names=_TOOLS,
    matches=matches,
    other_names={"shell": "Bash", "run_shell_command": "Bash"},
    narrowing='put the rule in the key "if", beside "command"',
)


def whole_servers(hook: Hook) -> Iterator[Finding]:
    """`mcp__server` stands for all of a server's tools only in a permission rule."""
    if hook.event not in TOOL_RULES.events or not _LIST_OF_NAMES.fullmatch(hook.matcher or ""):
        return
    for name in _names(hook.matcher or ""):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        if name.startswith("mcp__") and not tool:
            message = f"This {hook.event} hook never runs for {excerpt(name)}, which is not a tool's whole name."
            fix = f"Write mcp__{excerpt(server)}__.* for all of a server's tools." if server else "Write mcp__.*"
            yield error("hook-matcher", message, fix, *hook.location, cause="an MCP server's name as a matcher")


def _names(matcher: str) -> list[str]:
    return [name.strip() for name in re.split(r"[|,]", matcher)]


_HOOK_RULES = HookRules(
    events=COMPACTION_EVENTS,
    suggested_fix='Print it from a SessionStart hook with the matcher "compact".',
    matchers={
        "SessionStart": ("compact", "startup", "resume", "clear", "fork"),
        "PreCompact": ("auto", "manual"),
        "PostCompact": ("auto", "manual"),
    },
    matches=matches,
    tools=(TOOL_RULES,),
)


def switches(context: CheckContext) -> Iterator[Finding]:
    files = _files(context)
    yield from _switch("disableAllHooks", files)
    managed = [file for file in files if file.scope == "managed"]
    yield from _switch("allowManagedHooksOnly", managed)
    yield from check_plugins_only(managed, "claude", has_our_plugin=bool(installed_plugin(context)))


def handlers(context: CheckContext) -> Iterator[Finding]:
    for file in _files(context):
        yield from _malformed(file)
    hooks = settings_hooks(context)
    yield from check_hooks(context, hooks, _HOOK_RULES)
    for hook in hooks:
        yield from whole_servers(hook)
        yield from _plugin_variable(hook)


def stray_hooks(context: CheckContext) -> Iterator[Finding]:
    settings = load(context)
    candidates = usual_files(context.root / ".claude", user_folder(context))
    candidates += [context.root / ".claude.json", context.home / ".claude.json", context.root / "claude/settings.json"]
    known = [file.path for file in settings.read if file.scope != "global"]
    known += [file.path for file, _, _ in unread(context, settings)]  # `settings.files` reports these
    yield from check_stray_hooks(
        context, candidates, known, settings_hooks(context), '"hooks" in .claude/settings.json'
    )


def double_delivery(context: CheckContext) -> Iterator[Finding]:
    """One command runs once however many settings files name it, but again for each plugin that does."""
    # All of these match a compaction, so their matchers must not tell them apart.
    by_command = {
        hook.command: replace(hook, matcher=None) for hook in settings_hooks(context) if _after_compaction(hook)
    }
    from_plugins = [replace(hook, matcher=None) for hook in plugin_hooks(context) if _after_compaction(hook)]
    yield from check_duplicates(context, [*from_plugins, *by_command.values()])
    ours = [hook for hook in by_command.values() if hook.is_ours and PART_SCRIPT not in hook.command]
    # Different setups agree among themselves on which one delivers.
    first_of_kind: dict[str | None, Hook] = {}
    for hook in ours:
        if ONLY_IN_SUBFOLDERS in hook.command:
            continue
        first = first_of_kind.setdefault(hook.setup_kind, hook)
        if first is not hook:
            message = f"A compactkit hook is also in {context.show(first.file.path)}, so the rules arrive twice."
            yield warning("hook-twice", message, "Remove the one that `compactkit init` did not write.", *hook.location)


def _switch(key: str, files: list[SettingsFile]) -> Iterator[Finding]:
    file = next((file for file in files if key in file.data), None)
    if file and file.get(key) is True:
        fix = "Ask your administrator to allow hooks." if file.scope == "managed" else f"Remove {key}."
        yield error("hooks-disabled", f"{key} is true, so your hooks do not run.", fix, *location(file, key))


def _malformed(file: SettingsFile) -> Iterator[Finding]:
    fix = 'Write it as {"hooks": [{"type": "command", "command": "..."}]}, in a list.'
    for event in (*COMPACTION_EVENTS, *TOOL_RULES.events, "UserPromptSubmit", "Stop"):
        if file.get(event):
            message = f'{event} is outside "hooks", so its hooks never run.'
            cause = 'an event outside "hooks"'
            yield error("hook-malformed", message, 'Move it into "hooks".', *location(file, event), cause=cause)
    for event, groups in mapping(file.get("hooks")).items():
        for problem in hook_errors(event, groups or []):
            keys, fault = problem
            cause = fault if isinstance(keys[-1], int) or keys[-1] == event else f"{keys[-1]} {fault}"
            yield error("hook-malformed", f"A hook is skipped: {problem}.", fix, *location(file, *keys), cause=cause)


def _plugin_variable(hook: Hook) -> Iterator[Finding]:
    if variable := _PLUGIN_VARIABLE.search(hook.command):
        message = f"Claude Code refuses to run this {hook.event} hook: only a plugin's hooks have {variable[0]}."
        fix = 'Name the script from "$CLAUDE_PROJECT_DIR", or install the plugin and remove this hook.'
        yield error("hook-script-missing", message, fix, *hook.location, cause=f"{variable[0]} outside a plugin")


def _after_compaction(hook: Hook) -> bool:
    matcher = hook.matcher or "*"
    return hook.event == "SessionStart" and (matcher == "*" or matches(matcher, "compact"))


def _files(context: Context) -> list[SettingsFile]:
    return [file for file in load(context).active if file.scope != "global"]


def settings_hooks(context: Context) -> list[Hook]:
    """The handlers that are in a list named `hooks`. Claude Code reads no others."""
    variables = hook_variables(context, context.cwd, "CLAUDE_PROJECT_DIR")
    if search_path := load(context).env.get("PATH"):  # the settings can replace it
        variables["PATH"] = search_path
    hooks = [hook for file in _files(context) for hook in hooks_in(file, variables)]
    return [hook for hook in hooks if hook.is_grouped or hook.event == "hooks"]


def plugin_hooks(context: Context) -> Iterator[Hook]:
    for _, folder in settings.enabled_plugins(context):
        yield from hooks_in(read_json(folder / "hooks/hooks.json", "plugin"), {})


def runs(rows: Iterable[Row]) -> Iterator[HookRun]:
    """An event and its hooks' records lie between the same two responses, but not in a fixed order."""
    pending: dict[str, HookRun] = {}
    tools: dict[str, str] = {}
    response = ""
    for row in rows:
        message = mapping(row.get("message"))
        if row.get("type") == "assistant":
            if string(message.get("id")) != response:
                yield from pending.values()
                pending, tools, response = {}, {}, string(message.get("id"))
            tools |= {string(block.get("id")): string(block.get("name")) for block in mappings(message.get("content"))}
        attachment = mapping(row.get("attachment"))
        for name in _events(row, tools):
            event, _, detail = name.partition(":")
            run = pending.setdefault(name, HookRun(event, detail, string(row.get("timestamp"))))
            if _is_failure(attachment):
                run.failures.append(failed_hook(attachment))
                run.time = string(row.get("timestamp"))
            elif attachment.get("type") == "hook_success" and name == _hook_name(attachment):
                run.successes.append(string(attachment.get("command")))
    yield from pending.values()


def declared(context: Context, event: str, logged: str) -> list[Hook]:
    hooks = [hook for hook in (*settings_hooks(context), *plugin_hooks(context)) if hook.event == event]
    # Older releases log no command.
    return [hook for hook in hooks if not logged or logged in _logged_as(hook)]


def _logged_as(hook: Hook) -> tuple[str, ...]:
    args = hook.entry.get("args")
    command = " ".join(map(str, [hook.entry.get("command"), *(args if isinstance(args, list) else ())]))
    return command, string(hook.entry.get("statusMessage"))


def _events(row: Row, tools: dict[str, str]) -> list[str]:
    """The events that this record shows to have fired, named as in `hookName`."""
    attachment = mapping(row.get("attachment"))
    if _is_failure(attachment) or attachment.get("type") == "hook_success":
        return [_hook_name(attachment)]
    if row.get("subtype") == "compact_boundary":
        return ["SessionStart:compact"]
    if row.get("subtype") == "stop_hook_summary":
        return ["Stop"]
    if row.get("type") != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return []
    content = mapping(row.get("message")).get("content")
    # A command or its output begins with a tag. A subagent's task is no prompt.
    if isinstance(content, str) and not content.startswith("<") and not row.get("isSidechain"):
        is_first_record = row.get("parentUuid") is None
        return ["UserPromptSubmit", "SessionStart:startup"] if is_first_record else ["UserPromptSubmit"]
    results = [block for block in mappings(content) if block.get("type") == "tool_result" and not block.get("is_error")]
    names = [tools.get(string(block.get("tool_use_id"))) for block in results]
    return [f"{event}:{name}" for name in names if name for event in ("PreToolUse", "PostToolUse")]


def _hook_name(attachment: Row) -> str:
    return string(attachment.get("hookName") or attachment.get("hookEvent"))


def _is_failure(attachment: Row) -> bool:
    """Exit status 2 is left out: with it, a hook blocks an action on purpose."""
    if attachment.get("type") == "hook_cancelled":
        # On other events, a cancelled hook is usually one that the user interrupted.
        return bool(attachment.get("timedOut")) or attachment.get("hookEvent") == "SessionStart"
    return attachment.get("type") == "hook_non_blocking_error"

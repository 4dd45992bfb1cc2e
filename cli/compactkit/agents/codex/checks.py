"""What can silently go wrong in Codex's files, such as a hook that the user has not trusted."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from compactkit.agents.codex import settings
from compactkit.agents.codex.digest import digest, snake_case
from compactkit.agents.codex.settings import CONTEXT, KEY
from compactkit.agents.common.checks import Check, CheckContext, Finding, error, info, warning
from compactkit.agents.common.hook_checks import (
    HookRules,
    ToolRules,
    check_duplicates,
    check_hooks,
    check_stray_hooks,
    check_syntax,
    search,
    usual_files,
)
from compactkit.agents.common.hook_files import Hook, hook_variables, hooks_in
from compactkit.agents.common.install import is_windows
from compactkit.agents.common.policies import ASK_ADMINISTRATOR, managed_hooks_only
from compactkit.agents.common.settings_files import location, read_json, read_toml
from compactkit.agents.common.shell_startup import check_shell_is_quiet
from compactkit.core.settings import SettingsFile
from compactkit.model.context import Context

AGENTS_MD_BYTES = 32_768
HOOK_LOG = None
_MANAGED_ONLY = "allow_managed_hooks_only"
_FEATURE_NAMES = ("hooks", "codex_hooks")
"""The older name counts only if no file has the newer."""


def _untrusted_reason(context: Context, user_config: SettingsFile, hook: Hook) -> str | None:
    """Why Codex skips the hook, or None if it is trusted. The text speaks of a file's hooks, in the plural."""
    event = snake_case(hook.event)
    key = f"{settings.path_in_trust_key(context, hook.file)}:{event}:{hook.index}:{hook.index_in_group}"
    if user_config.get("hooks", "state", key, "enabled") is False:
        return "they are switched off"
    trusted_hash = user_config.get("hooks", "state", key, "trusted_hash")
    if not trusted_hash:
        return "they have not been trusted"
    if trusted_hash != digest(hook.event, hook.matcher, hook.entry, is_windows(context)):
        return "they have changed since they were trusted"
    return None


def _matches(matcher: str, value: str) -> bool:
    """A matcher is a list of names with only `|` between them, or else a regular expression."""
    return value in matcher.split("|") if re.fullmatch(r"[\w|]+", matcher) else search(matcher, value)


_TOOL_RULES = ToolRules(
    events=("PreToolUse", "PostToolUse", "PermissionRequest"),
    names=("Bash", "apply_patch", "Edit", "Write"),
    matches=_matches,
    other_names=dict.fromkeys(("shell", "exec_command", "shell_command", "run_shell_command"), "Bash"),
)
_HOOK_RULES = HookRules(
    events=("SessionStart", "PreCompact", "PostCompact"),
    suggested_fix='Print it from a SessionStart hook with the matcher "compact".',
    matchers={
        "SessionStart": ("compact", "startup", "resume", "clear", "fork"),
        "PreCompact": ("auto", "manual"),
        "PostCompact": ("auto", "manual"),
    },
    matches=_matches,
    tools=(_TOOL_RULES,),
)


def config(context: CheckContext) -> Iterator[Finding]:
    stack = settings.load(context)
    for file in stack.files_with("profile"):
        fix = "Move the profile to NAME.config.toml beside this file, and start with -p NAME."
        yield error("settings-fatal", "Codex does not start with the key profile.", fix, *location(file, "profile"))


def switches(context: CheckContext) -> Iterator[Finding]:
    required, stack = settings.requirements(context), settings.load(context)
    if (file := required.first_with(_MANAGED_ONLY)) and file.get(_MANAGED_ONLY) is True:
        yield managed_hooks_only(file, _MANAGED_ONLY)
    tables = ((required, "features"), (required, "feature_requirements"), (stack, "features"))
    for (files, table), name in product(tables, _FEATURE_NAMES):
        if file := files.first_with(table, name):
            if file.get(table, name) is False:
                message = f"{table}.{name} is false, so hooks do not run, and no brief is sent after a compaction."
                is_administrators = file.scope in ("managed", "system")
                fix = ASK_ADMINISTRATOR if is_administrators else f"Remove {name}."
                yield error("hooks-disabled", message, fix, *location(file, table, name))
            return


def hooks(context: CheckContext) -> Iterator[Finding]:
    yield from check_syntax(file for file in _files(context) if file.path.suffix == ".json")
    declared = _hooks(context)
    yield from check_hooks(context, declared, _HOOK_RULES)
    yield from check_duplicates(context, declared)


def stray_hooks(context: CheckContext) -> Iterator[Finding]:
    folders = settings.project_folders(context)
    candidates = usual_files(*folders, settings.user_folder(context))
    # `worktree` reports a project's hooks.json that is not loaded.
    known = [file.path for file in _files(context)] + [folder / "hooks.json" for folder in folders]
    yield from check_stray_hooks(context, candidates, known, _hooks(context), ".codex/hooks.json")


def worktree(context: CheckContext) -> Iterator[Finding]:
    for folder in settings.project_folders(context):
        own, loaded = folder / "hooks.json", settings.hooks_file(folder)
        if own == loaded or not folder.is_dir():
            continue
        seen = f"In a linked worktree, Codex loads the main checkout's hooks, from {context.show(loaded)}."
        if _commands(own) - _commands(loaded):
            message = f"{seen} Hooks that are only in this file do not run."
            fix = "Merge this file into the main checkout's branch, or run `compactkit init --global`."
            yield warning("hooks-in-main-checkout", message, fix, own)
        elif loaded.exists():
            yield info("hooks-in-main-checkout", seen, "Edit them there. Your trust in them holds here too.", loaded)


def trust(context: CheckContext) -> Iterator[Finding]:
    """Only the user may grant trust, so `--fix` does not."""
    user_config = settings.user_config(context)
    by_file_and_reason: dict[tuple[str, str], list[Hook]] = {}
    for hook in _hooks(context):
        if reason := _skip_reason(context, user_config, hook):
            by_file_and_reason.setdefault((hook.file.filename, reason), []).append(hook)
    for (_, reason), skipped in by_file_and_reason.items():
        events = ", ".join(dict.fromkeys(hook.event for hook in skipped))
        if reason == settings.UNTRUSTED.why:
            fix = "Start `codex` here, trust the project, and then trust its hooks."
            message = f"These hooks are skipped ({events}): {reason}."
            yield warning("untrusted", message, fix, *skipped[0].location, cause=reason)
        else:
            message = f"These hooks are silently skipped ({events}): {reason}."
            fix = "Start `codex` here and review them with /hooks."
            yield warning("hook-untrusted", message, fix, *skipped[0].location, cause=reason)


def rules(context: CheckContext) -> Iterator[Finding]:
    file = context.root / "AGENTS.md"
    limit = settings.load(context).get("project_doc_max_bytes") or AGENTS_MD_BYTES
    if file.is_file() and file.stat().st_size > limit:
        message = f"AGENTS.md has {file.stat().st_size:,} bytes, and Codex reads only the first {limit:,}."
        yield warning("rules-cut", message, "Shorten it, or raise project_doc_max_bytes in config.toml.", file)


def subagents(context: CheckContext) -> Iterator[Finding]:
    for folder in (*settings.project_folders(context), settings.user_folder(context)):
        for path in sorted(folder.glob("agents/*.toml")):
            file = read_toml(path, "project")
            for key in (KEY, CONTEXT):
                if key in file.data:
                    message = f"Codex ignores {key} in a subagent: the parent's value applies."
                    yield warning("subagent-window-unused", message, "Remove it.", *location(file, key))


CHECKS: tuple[Check, ...] = (
    config,
    switches,
    hooks,
    stray_hooks,
    worktree,
    trust,
    rules,
    subagents,
    check_shell_is_quiet,
)


def _files(context: Context) -> list[SettingsFile]:
    files = [read_json(settings.hooks_file(folder), "project") for folder in settings.project_folders(context)]
    files.append(read_json(settings.user_folder(context) / "hooks.json", "user"))
    for config in settings.load(context).all:
        if config.scope == "project":  # in a linked worktree, these hooks come from the main checkout too
            files.append(read_toml(settings.hooks_file(config.path.parent).with_name(config.path.name), "project"))
        else:
            files.append(config)
    return files


def _commands(path: Path) -> set[tuple[str, str]]:
    return {(hook.event, hook.command) for hook in hooks_in(read_json(path, "project"), {})}


def _hooks(context: Context) -> list[Hook]:
    variables = hook_variables(context, context.cwd)
    return [hook for file in _files(context) for hook in hooks_in(file, variables) if hook.is_grouped]


def _skip_reason(context: Context, user_config: SettingsFile, hook: Hook) -> str | None:
    if hook.file.scope in ("system", "managed"):
        return None
    if hook.file.scope == "project" and not settings.trusted(context):
        return settings.UNTRUSTED.why
    return _untrusted_reason(context, user_config, hook)

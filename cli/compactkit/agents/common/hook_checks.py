"""The faults that a hook can have in any agent: in its place, its fields or its matcher."""

import os
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from compactkit.agents.common.checks import Finding, error, excerpt, trailing_commas, warning
from compactkit.agents.common.hook_files import Hook
from compactkit.agents.common.hook_scripts import check_scripts
from compactkit.agents.common.settings_files import read_json, read_toml
from compactkit.core.settings import SettingsFile
from compactkit.model.context import Context

_ALTERNATIVE = re.compile(r"(?:\((?:[^()]|\([^()]*\))*\)|[^|,\s()])+")
_WHOLE_GROUP = re.compile(r"\^?\((?:\?:)?([^()]*)\)\$?")
_NAME = re.compile(r"\^?([\w-]+)(?:\.\*|\$)?")
_PERMISSION_RULE = re.compile(r"([\w-]+)\(.+\)")
_INPUT_TEST = re.compile(r"""\btool(?:_name)?\s*==|\btool_input\.|^\*+[./]|^([\w-]+)(?::|\.\*\\\.)""")
"""Such as `tool == "Bash"`, `*.py`, `Bash:git push` and `Edit.*\\.py`. Group 1 may be a tool."""
_CASE_FLAG = "(?i)"
_MAX_MATCHER_LENGTH = 2_000

_TYPO_SIMILARITY = 0.9

_USUAL_NAMES = """
    hooks.json hook.json hooks.local.json hooks.jsonc hooks.toml config.json
    settings.json settings.local.json settings.jsonc setting.json settings-local.json settings.json.local
    local.settings.json
""".split()
_NOT_MEANT_TO_RUN = re.compile(r"example|sample|template|snippet|backup|disabled|\b(bak|old)\b", re.IGNORECASE)
_PLUGIN_MANIFESTS = (".*-plugin/plugin.json", "plugin.json", "*-extension.json")


@dataclass(frozen=True)
class ToolRules:
    """How one agent compares a matcher with its tools. Unknown names are accepted, because releases add tools."""

    events: Collection[str]
    names: Collection[str]
    matches: Callable[[str, str], bool]
    other_names: Mapping[str, str] = field(default_factory=dict)
    """What people write for a tool, in lower case, and the name that matches it."""
    narrowing: str = "test the tool's input in the hook's script"
    """How to run a hook for only some calls of a tool."""

    def meant_by(self, word: str) -> str | None:
        by_lower_case = {name.lower(): name for name in self.names}
        return by_lower_case.get(word.lower()) or self.other_names.get(word.lower())


class _Miss(NamedTuple):
    """A part of a matcher, and the tool that it is meant to match but does not."""

    written: str
    tool: str
    is_permission_rule: bool


def javascript_search(pattern: str, value: str, whole: bool = False) -> bool:
    """Whether a JavaScript regular expression matches. JavaScript has no `(?i)`."""
    return not pattern.startswith(_CASE_FLAG) and search(pattern, value, whole)


def search(pattern: str, value: str, whole: bool = False) -> bool:
    """Syntax that Python lacks is taken to match, so that it causes no false alarm."""
    named_groups_as_plain = re.sub(r"\(\?<\w+>", "(", pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = re.compile(named_groups_as_plain)
    except (re.error, RecursionError, OverflowError):
        return bool(re.search(r"\(\?|\\[pPk]|\[\^\]", pattern))
    return bool(compiled.fullmatch(value) if whole else compiled.search(value))


def check_tool_matcher(hook: Hook, rules: ToolRules) -> Iterator[Finding]:
    matcher = (hook.matcher or "").strip()
    if hook.event not in rules.events or len(matcher) > _MAX_MATCHER_LENGTH:
        return
    if _tests_input(matcher, rules):
        # The matcher is left out, because it may hold a secret.
        message = (
            f"This {hook.event} hook's matcher is a condition on the call, but a matcher sees only the tool's name."
        )
        fix = f"Write only the name, and {rules.narrowing}."
        yield error("hook-matcher", message, fix, *hook.location, cause="a condition as a matcher")
        return
    parts = _alternatives(matcher)
    misses = [miss for part in parts if (miss := _miss(part, rules)) and not rules.matches(matcher, miss.tool)]
    if not misses:
        return
    tools = list(dict.fromkeys(miss.tool for miss in misses))
    if rule := next((miss for miss in misses if miss.is_permission_rule), None):
        cause = "a permission rule as a matcher"
        # The rule's argument is left out, because it may hold a secret.
        reason = f"{rule.written}(...) is a permission rule, and a matcher sees only the tool's name"
        fix = f'Write "{rule.tool}", and {rules.narrowing}.'
    elif renamed := [miss for miss in misses if miss.written != miss.tool]:
        is_case = renamed[0].written.lower() == renamed[0].tool.lower()
        cause = "letter case in a matcher" if is_case else "a matcher with a name that the agent does not use"
        explanation = "letter case counts" if is_case else "this agent has another name for that tool"
        reason = f'its matcher has "{renamed[0].written}", and {explanation}'
        changes = ", and ".join(f'"{miss.written}" to "{miss.tool}"' for miss in renamed)
        fix = f"Change {changes}."
    else:
        cause = "a matcher that is no valid list of names"
        reason = f'its matcher "{excerpt(matcher)}" is not read as a list of names'
        fix = "Separate the names with | alone, as in a regular expression."
    message = f"This {hook.event} hook never runs for {', '.join(tools)}: {reason}."
    report = error if len(misses) == len(parts) or rule else warning
    yield report("hook-matcher", message, fix, *hook.location, cause=cause, subject=", ".join(tools))


def _tests_input(matcher: str, rules: ToolRules) -> bool:
    found = _INPUT_TEST.search(matcher)
    if not found or (found[1] and not rules.meant_by(found[1])):
        return False
    return not any(rules.matches(matcher, name) for name in rules.names)


def _alternatives(matcher: str) -> list[str]:
    matcher = matcher.removeprefix(_CASE_FLAG)
    group = _WHOLE_GROUP.fullmatch(matcher)
    return _ALTERNATIVE.findall(group[1] if group else matcher)


def _miss(part: str, rules: ToolRules) -> _Miss | None:
    """The tool that this part is meant for. The caller tests whether the whole matcher misses it."""
    if name := _NAME.fullmatch(part):
        tool = rules.meant_by(name[1])
        return _Miss(name[1], tool, is_permission_rule=False) if tool else None
    rule = _PERMISSION_RULE.fullmatch(part)
    if not rule or any(rules.matches(part, name) for name in rules.names):
        return None  # such as Task(Create|Update), a regular expression for other tools
    is_mcp_tool = re.fullmatch(r"mcp__.+__.*[^_]", rule[1]) and re.search(r"[:\s]|\(\*", part)
    tool = rule[1] if is_mcp_tool else rules.meant_by(rule[1])
    return _Miss(rule[1], tool, is_permission_rule=True) if tool else None


@dataclass(frozen=True)
class HookRules:
    """How one agent treats hooks."""

    events: Collection[str]
    """The events that matter for compaction. Other names are accepted, because new releases add events."""
    suggested_fix: str
    """How to get text to the model after a compaction."""
    blocking: Collection[str] = ()
    """Events on which a missing program stops the agent."""
    matchers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What each event's matcher is compared with."""
    matches: Callable[[str, str], bool] = str.__eq__
    tools: Collection[ToolRules] = ()


def check_hooks(context: Context, hooks: Iterable[Hook], rules: HookRules) -> Iterator[Finding]:
    for hook in hooks:
        yield from _never_fires(hook, rules)
        for tool_rules in rules.tools:
            yield from check_tool_matcher(hook, tool_rules)
        if not hook.is_ours:
            yield from check_scripts(context, hook, is_blocking=hook.event in rules.blocking)


def check_duplicates(context: Context, hooks: Iterable[Hook]) -> Iterator[Finding]:
    """For an agent that runs every copy of a hook."""
    seen: dict[tuple[str, str | None, str], Hook] = {}
    for hook in hooks:
        first = seen.setdefault((hook.event.lower(), hook.matcher, hook.command), hook)
        if first is not hook and hook.command:
            message = f"This {hook.event} hook is also in {context.show(first.file.path)}, and both copies run."
            cause = f"{context.show(hook.file.path)} repeats hooks of {context.show(first.file.path)}"
            yield warning("hook-twice", message, "Remove one of them.", *hook.location, cause=cause)


def check_syntax(files: Iterable[SettingsFile]) -> Iterator[Finding]:
    for file in files:
        if file.error:
            message = f"Nothing in this file is in force: {file.error.cause}."
            autofix = trailing_commas(file.text)
            yield error("settings-void", message, file.error.fix, file.path, file.error.line, autofix)


def _never_fires(hook: Hook, rules: HookRules) -> Iterator[Finding]:
    if hook.event not in rules.events:
        known = {event.lower(): event for event in rules.events}
        similar = get_close_matches(hook.event.lower(), known, cutoff=_TYPO_SIMILARITY)
        if similar or re.search("(?i)compact|compress", hook.event):
            message = f"There is no event {hook.event}, so this hook never runs."
            fix = f"Name it {known[similar[0]]}." if similar else rules.suggested_fix
            yield error("hook-event-unknown", message, fix, *hook.location)
    values = rules.matchers.get(hook.event)
    matcher = (hook.matcher or "").strip()
    if values and matcher not in ("", "*") and not any(rules.matches(matcher, value) for value in values):
        message = f'The matcher "{matcher}" never matches on {hook.event}, so this hook never runs.'
        yield error("hook-matcher", message, f"Use one of: {', '.join(values)}.", *hook.location)


def usual_files(*folders: Path) -> list[Path]:
    """The names that other agents and plugins use, in each of an agent's own folders."""
    named = [folder / name for folder in folders for name in _USUAL_NAMES]
    beside_scripts = sorted(path for folder in folders for path in folder.glob("hooks/*.json"))
    return named + [path for path in beside_scripts if not _NOT_MEANT_TO_RUN.search(path.name)]


def check_stray_hooks(
    context: Context, candidates: Iterable[Path], read: Collection[Path], declared: Iterable[Hook], right_place: str
) -> Iterator[Finding]:
    """`read` are the files that the agent reads, and `declared` their hooks. A copy of one of those is harmless."""
    seen = {os.path.realpath(path) for path in read}
    running = {str(hook.entry.get(key)) for hook in declared for key in ("command", "bash")}
    for path in candidates:
        if not os.path.isfile(path) or os.path.realpath(path) in seen or _is_in_plugin(context, path):
            continue
        seen.add(os.path.realpath(path))
        if path.suffix == ".toml":
            file = read_toml(path, "project")
        else:
            file = read_json(path, "project", comments=True, trailing_commas=True)
        # A file that is named for hooks may list the events at its top level.
        hooks = file.data.get("hooks", file.data if path.name.startswith("hook") else None)
        if set(_commands(hooks)) - running:
            message = "The hooks in this file never run, because the agent does not read it."
            yield warning("hook-file-unread", message, f"Move them to {right_place}.", path, cause=context.show(path))


def _commands(hooks: object) -> Iterator[str]:
    """The commands at any depth, since people also guess the layout."""
    pending = [hooks]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield from (value[key] for key in ("command", "bash") if isinstance(value.get(key), str))
            pending += value.values()
        elif isinstance(value, list):
            pending += value


def _is_in_plugin(context: Context, path: Path) -> bool:
    """A plugin's hooks are read where it is installed."""
    if path.parent.name == "hooks" and any(any(path.parent.parent.glob(name)) for name in _PLUGIN_MANIFESTS):
        return True
    manifests = [manifest for name in _PLUGIN_MANIFESTS for manifest in context.root.glob(name)]
    return any(context.show(path) in read_json(manifest, "plugin").text for manifest in manifests)

"""What can silently go wrong in Antigravity's files, by its documentation and its users' reports."""

from collections.abc import Iterator

from compactkit.agents.common.checks import Check, CheckContext, Finding, error, warning
from compactkit.agents.common.hook_checks import HookRules, ToolRules, check_hooks, check_syntax, search
from compactkit.agents.common.hook_files import Hook, hook_variables, hooks_in
from compactkit.agents.common.settings_files import location, read_frontmatter, read_json
from compactkit.core.settings import SettingsFile

_UNGROUPED_EVENTS = ("SessionStart", "PreInvocation", "PostInvocation", "Stop")
_TOOL_RULES = ToolRules(
    events=("PreToolUse", "PostToolUse"),
    names=("run_command", "view_file", "write_to_file"),
    matches=search,
    other_names={"bash": "run_command"},
)
_HOOK_RULES = HookRules(
    events=_UNGROUPED_EVENTS,
    suggested_fix="Put the text in .compactkit/rules.md, or in a rule with trigger: always_on.",
    tools=(_TOOL_RULES,),
)


def hooks(context: CheckContext) -> Iterator[Finding]:
    variables = hook_variables(context, context.root)
    for scope, path in (
        ("project", context.root / ".agents/hooks.json"),
        ("user", context.home / ".gemini/config/hooks.json"),
    ):
        file = read_json(path, scope)
        yield from check_syntax([file])
        declared = [hook for section in file.data for hook in hooks_in(file, variables, section)]
        yield from check_hooks(context, declared, _HOOK_RULES)
        if finding := _first_malformed(file, declared):
            yield finding


def rules(context: CheckContext) -> Iterator[Finding]:
    for path in sorted(context.root.glob(".agents/rules/*.md")):
        if not read_frontmatter(path, "project").get("trigger"):
            fix = "Begin it with frontmatter that holds `trigger: always_on`."
            yield warning("rules-switched-off", "This rule has no trigger, so it is not applied.", fix, path)


CHECKS: tuple[Check, ...] = (hooks, rules)


def _first_malformed(file: SettingsFile, declared: list[Hook]) -> Finding | None:
    fix = 'Write it as "name": {"PreInvocation": [{"command": "..."}]}.'
    for section, events in file.data.items():
        if not isinstance(events, dict):
            message = "The whole file is ignored, because this entry is not an object of events."
            return error("settings-void", message, fix, *location(file, section))
    for hook in declared:
        if hook.event in _UNGROUPED_EVENTS and (hook.is_grouped or not hook.command):
            message = "The whole file is ignored, because this entry is not a plain handler with a command."
            return error("settings-void", message, fix, *hook.location)
    return None


HOOK_LOG = None

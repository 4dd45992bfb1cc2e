"""What can silently go wrong in Cursor's files, by its documentation."""

from collections.abc import Iterator

from compactkit.agents.common.checks import Check, CheckContext, Finding, info, warning
from compactkit.agents.common.hook_checks import (
    HookRules,
    ToolRules,
    check_hooks,
    check_stray_hooks,
    check_syntax,
    javascript_search,
    usual_files,
)
from compactkit.agents.common.hook_files import hook_variables, hooks_in
from compactkit.agents.common.settings_files import read_frontmatter, read_json

_TOOL_RULES = ToolRules(
    events=("preToolUse", "postToolUse", "postToolUseFailure"),
    names=("Shell", "Read", "Write", "Grep", "Delete", "Task"),
    matches=javascript_search,
    other_names={"bash": "Shell"},
)
_HOOK_RULES = HookRules(
    events=("sessionStart", "preCompact", "postToolUse", "postToolUseFailure", "beforeSubmitPrompt"),
    suggested_fix="Put the text in .compactkit/rules.md, or in a rule with alwaysApply: true.",
    tools=(_TOOL_RULES,),
)


def hooks(context: CheckContext) -> Iterator[Finding]:
    variables = hook_variables(context, context.root, "CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    for scope, folder, runs_in in (
        ("project", context.root, context.root),
        ("user", context.home, context.home / ".cursor"),
    ):
        file = read_json(folder / ".cursor/hooks.json", scope, comments=True)
        yield from check_syntax([file])
        declared = list(hooks_in(file, variables | {"PWD": str(runs_in)}))
        yield from check_hooks(context, declared, _HOOK_RULES)
        candidates = usual_files(file.path.parent)
        yield from check_stray_hooks(context, candidates, [file.path], declared, context.show(file.path))


def rules(context: CheckContext) -> Iterator[Finding]:
    for path in sorted(context.root.glob(".cursor/rules/**/*.md*")):
        if path.suffix == ".md":
            message = "Cursor ignores a rule whose name ends in .md."
            yield warning("rules-switched-off", message, "Rename it to .mdc.", path)
        elif read_frontmatter(path, "project").get("alwaysApply") != "true":
            message = "This rule is not always applied, so it may be gone after a compaction."
            yield info("rules-not-restored", message, "Add `alwaysApply: true` if it must last.", path)


CHECKS: tuple[Check, ...] = (hooks, rules)


HOOK_LOG = None

"""What keeps VS Code from running hooks, or from showing a compaction to ours in time."""

import re
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.checks import Check, CheckContext, Finding, error, info, warning
from compactkit.agents.common.hook_checks import check_syntax
from compactkit.agents.common.hook_files import hook_variables, hooks_in
from compactkit.agents.common.hook_scripts import check_scripts
from compactkit.agents.common.settings_files import location, read_json
from compactkit.agents.vscode import settings

_USE_HOOKS = "chat.useHooks"
_HOOK_FOLDERS = "chat.hookFilesLocations"
_OVERRIDES = ("linux", "osx", "cwd", "env")
"""Keys that change what a hook runs, or where."""
_CHAT_LOGS = "logs/*/**/GitHub.copilot-chat/GitHub Copilot Chat.log"
_DETAILED_LINE = re.compile(rb"^[\d :.-]+\[(?:debug|trace)\]", re.MULTILINE)
_LOG_TAIL_BYTES = 1 << 16


def hooks_enabled(context: CheckContext) -> Iterator[Finding]:
    stack = settings.load(context)
    yield from check_syntax(stack.read)
    file = stack.first_with(_USE_HOOKS)
    if file and file.get(_USE_HOOKS) is False:
        message = f"{_USE_HOOKS} is false, so VS Code runs no hooks and no brief arrives."
        yield error("hooks-disabled", message, f"Remove {_USE_HOOKS}.", *location(file, _USE_HOOKS))
    keys = (_HOOK_FOLDERS, ".github/hooks")
    file = stack.first_with(*keys)
    if file and file.get(*keys) is False:
        message = f"{_HOOK_FOLDERS} switches off .github/hooks, so VS Code runs none of the hooks there."
        yield error("hooks-disabled", message, "Remove that entry.", *location(file, *keys))


def dropped_event(context: CheckContext) -> Iterator[Finding]:
    paths = sorted(context.root.glob(".github/hooks/*.json"))
    for file in (read_json(path, "project") for path in paths if not path.name.startswith("compactkit")):
        if file.get("hooks", "preCompact") and not file.get("hooks", "PreCompact"):
            message = "VS Code silently drops the event preCompact."
            fix = "Rename it to PreCompact, which Copilot CLI fires too."
            yield warning("hook-event-dropped", message, fix, *location(file, "hooks", "preCompact"))


def handlers(context: CheckContext) -> Iterator[Finding]:
    """VS Code ignores matchers, so they are not checked."""
    variables = hook_variables(context, context.root)
    for path in sorted(context.root.glob(".github/hooks/*.json")):
        for hook in hooks_in(read_json(path, "project"), variables):
            if hook.is_ours or any(key in hook.entry for key in _OVERRIDES):
                continue
            yield from check_scripts(context, hook)


def log_level(context: CheckContext) -> Iterator[Finding]:
    logs = [path for folder in settings.data_folders(context) for path in folder.glob(_CHAT_LOGS)]
    newest = max(logs, key=lambda path: path.stat().st_mtime, default=None)
    if newest and _is_detailed(newest):
        return
    message = "At the default log level, a background compaction shows only in the saved chat, so its brief is late."
    fix = 'In VS Code, run "Developer: Set Log Level…", choose "GitHub Copilot Chat", and make Debug its default.'
    yield info("compaction-seen-late", message, fix)


def _is_detailed(log: Path) -> bool:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _LOG_TAIL_BYTES))
        return bool(_DETAILED_LINE.search(file.read()))


CHECKS: tuple[Check, ...] = (hooks_enabled, dropped_event, handlers, log_level)


HOOK_LOG = None

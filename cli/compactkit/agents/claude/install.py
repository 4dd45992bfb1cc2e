"""Claude Code's hooks, window and status line."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os.path import realpath
from pathlib import Path

from compactkit.agents.claude import AGENT, bundled, compact, settings
from compactkit.agents.claude.git_bash import has_git_bash
from compactkit.agents.claude.parts import MOST_PARTS, PART_SCRIPT
from compactkit.agents.claude.settings import user_folder
from compactkit.agents.claude.threshold import KEY, resolve
from compactkit.agents.common.features import EarlyCompaction, Features, PersonalHook, Plugin
from compactkit.agents.common.install import (
    PERSONAL_HOOK,
    START_RULES,
    TIMEOUT_SECONDS,
    Read,
    RulesFile,
    Setup,
    command,
    command_from_below,
    is_windows,
    local_file,
    local_name,
    personal_command,
    personal_hook_command,
    pins_script,
    skipped_by_powershell,
    windows_command,
)
from compactkit.agents.common.instructions import distinct, present, with_imports
from compactkit.agents.common.settings_files import read_json
from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT
from compactkit.core.invocation import OWN_RECALL
from compactkit.edits.entries import LAUNCHER, STATUS_LINE, Entry, JsonItem, JsonValue, calls_launcher
from compactkit.edits.entries.base import SUBFOLDERS
from compactkit.model.context import Context
from compactkit.model.tokens import Window

DETECT_PATHS = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/CLAUDE.md",
)
PERSONAL_RULES = (".claude/CLAUDE.md", ".claude/rules/**/*.md")
USES_MAIN_CHECKOUT = ("local",)
OWN_RULES = ".claude/rules/compactkit.md"
LOCAL_RULES = local_name(OWN_RULES)
_SCOPES = {"team": "project", "local": "local", "global": "user"}
_SETTINGS = {"project": ".claude/settings.json", "local": ".claude/settings.local.json"}
_GO_TO_PROJECT = 'cd "${CLAUDE_PROJECT_DIR:-.}"; '
# Git Bash may take `~` from HOMEDRIVE and HOMEPATH, which in a company often name a network drive.
_HOME_IN_GIT_BASH = '"${USERPROFILE:-$HOME}"'
ONLY_IN_SUBFOLDERS = "[ -e .compactkit ] && exit; "
"""At the root, the team's own hook runs."""
_PIN_EVENTS = {"UserPromptSubmit": PIN_EVENT, "SubagentStart": SUBAGENT_EVENT}
_SHARED_MEMORY = ("CLAUDE.md", ".claude/CLAUDE.md")


def hook_entries(setup: Setup) -> list[Entry]:
    path = _settings_file(setup.context, _SCOPES[setup.kind])
    if setup.kind != "team" and needs_powershell(setup.context):
        return _powershell_items(path, partial(windows_command, setup), "hooks")
    return _posix_items(path, partial(_hook, setup), "hooks")


def _posix_items(path: Path, hook: Callable[[str, str], dict[str, object]], why: str) -> list[Entry]:
    later_parts = [hook(str(number), PART_SCRIPT) for number in range(2, MOST_PARTS + 1)]
    pins = {name: _pins_hook(hook(event, pins_script(AGENT.name))) for name, event in _PIN_EVENTS.items()}
    others = {"PreCompact": hook("steer", AGENT.name), **pins}
    return _hook_items(path, [hook("brief", AGENT.name), *later_parts], others, why)


def _subfolder_entries(setup: Setup) -> list[Entry]:
    """Started in a subfolder of a git repository, 2.1.358 reads the root's local settings, but not the team's."""
    if setup.kind != "team" or needs_powershell(setup.context) or not setup.context.in_git:
        return []

    def hook(event: str, script: str) -> dict[str, object]:
        return {"type": "command", "command": _GO_TO_PROJECT + ONLY_IN_SUBFOLDERS + command_from_below(script, event)}

    path = _settings_file(setup.context, "local")
    wanted = [*_posix_items(path, hook, SUBFOLDERS), _recall_rule(setup)]
    return [replace(entry, path=path, why=SUBFOLDERS, personal=True) for entry in wanted]


def needs_powershell(context: Context) -> bool:
    return is_windows(context) and not has_git_bash(context)


def personal_entries(context: Context) -> list[Entry]:
    return _powershell_items(_settings_file(context, "user"), partial(personal_hook_command, context), PERSONAL_HOOK)


def _powershell_items(path: Path, command_for: Callable[[str, str], str], why: str) -> list[Entry]:
    def hook(script: str, event: str) -> dict[str, object]:
        return {"type": "command", "shell": "powershell", "command": command_for(script, event)}

    pins = {name: hook(pins_script(AGENT.name), event) for name, event in _PIN_EVENTS.items()}
    return _hook_items(path, [hook(AGENT.name, "brief")], {"PreCompact": hook(AGENT.name, "steer"), **pins}, why)


def _pins_hook(hook: dict[str, object]) -> dict[str, object]:
    """On Windows without Git Bash, a plain POSIX command would show an error at every prompt."""
    return {**hook, "command": skipped_by_powershell(str(hook["command"]))}


def _hook_items(
    path: Path, brief_parts: list[dict[str, object]], others: dict[str, dict[str, object]], why: str
) -> list[Entry]:
    return [
        JsonItem(path, ("hooks", "SessionStart"), {"matcher": "compact|clear", **_group(*brief_parts)}, why=why),
        JsonItem(path, ("hooks", "SessionEnd"), {"matcher": "clear", **_group(brief_parts[0])}, why=why),
        # No matcher at all: Copilot reads this file too, and rejects it for an empty one.
        *(JsonItem(path, ("hooks", name), _group(hook), why=why) for name, hook in others.items()),
    ]


def entries(setup: Setup) -> list[Entry]:
    wanted = [*hook_entries(setup), _recall_rule(setup), *_subfolder_entries(setup)]
    if setup.kind == "local" and setup.context.in_git and not needs_powershell(setup.context):
        wanted.append(_rules_hook(setup))
    if setup.window:
        wanted.append(window_entry(setup.context, setup.window, _SCOPES[setup.kind], None, None))
    return [*wanted, *_statusline(setup), *bundled.entries(setup)]


def _rules_hook(setup: Setup) -> Entry:
    """A new worktree has no file with the local rules, so this prints them. It needs no Python."""
    has_block = f"grep -qs '^<!-- compactkit-local:begin' ./*.md {LOCAL_RULES}"
    rules = local_file(START_RULES)
    go_to_root = "until [ -e .git ] || [ . -ef .. ]; do cd .. || break; done"
    line = f"{_GO_TO_PROJECT}{go_to_root}; [ -f .git ] && ! {has_block} && cat {rules} 2>/dev/null || true"
    group = {"matcher": "startup|clear", **_group({"type": "command", "command": line})}
    return JsonItem(_settings_file(setup.context, "local"), ("hooks", "SessionStart"), group, why="hooks")


def _recall_rule(setup: Setup) -> Entry:
    path = _settings_file(setup.context, _SCOPES[setup.kind])
    return JsonItem(path, ("permissions", "allow"), f"Bash({OWN_RECALL} *)", why=f"permission to run `{OWN_RECALL}`")


def _settings_file(context: Context, scope: str) -> Path:
    return user_folder(context) / "settings.json" if scope == "user" else context.root / _SETTINGS[scope]


def _group(*hooks: dict[str, object]) -> dict[str, object]:
    return {"hooks": [{**hook, "timeout": TIMEOUT_SECONDS} for hook in hooks]}


def _hook(setup: Setup, event: str, script: str = AGENT.name) -> dict[str, object]:
    home = _HOME_IN_GIT_BASH if is_windows(setup.context) else "~"
    if line := personal_command(setup, script, event, first=_GO_TO_PROJECT, home=home):
        return {"type": "command", "command": line}
    if event == "statusline":  # a session in a subfolder reads the personal file too
        line = _GO_TO_PROJECT + command_from_below(script, event)
    else:
        line = command(script, event, f'"${{CLAUDE_PROJECT_DIR:-.}}/{LAUNCHER}"')
    return {"type": "command", "command": line}


def _statusline(setup: Setup) -> list[Entry]:
    """Always in the personal file: a committed one would outrank each teammate's own."""
    if not setup.statusline:
        return []
    if needs_powershell(setup.context):
        setup.note("The status line needs Git Bash on Windows, so it was not installed.")
        return []
    scopes = ("user",) if setup.kind == "global" else ("local", "project", "user")
    paths = [_settings_file(setup.context, scope) for scope in scopes]
    for path in paths:
        status_line = read_json(path, "").get("statusLine")
        if status_line and not calls_launcher(status_line):
            setup.note(
                f"You have a status line in {setup.context.show(path)}, so ours was not installed. "
                "To show both, have yours pass its input to `compactkit statusline`."
            )
            return []
    return [JsonValue(paths[0], ("statusLine",), _hook(setup, "statusline"), why=STATUS_LINE, personal=True)]


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        folder = user_folder(setup.context)
        paths = [*present(folder, setup.read, "CLAUDE.md"), folder / "rules/compactkit.md"]
        return [RulesFile(str(path)) for path in paths]
    if setup.kind == "local":
        return [RulesFile(LOCAL_RULES)]
    existing = present(setup.root, setup.read, *_SHARED_MEMORY)
    if not existing and present(setup.root, setup.read, "AGENTS.md"):
        # A new CLAUDE.md would switch AGENTS.md off.
        return [RulesFile("AGENTS.md"), RulesFile(OWN_RULES)]
    preferred, other = sorted(_SHARED_MEMORY, key=lambda name: setup.root / name not in existing)
    return [RulesFile(name) for name in (preferred, "AGENTS.md", other, OWN_RULES)]


def instruction_files(root: Path, read: Read) -> list[Path]:
    files = present(root, read, *_SHARED_MEMORY, "CLAUDE.local.md")
    if not files and not _has_memory_above(root):
        files = present(root, read, "AGENTS.md")
    files += present(root, read, OWN_RULES, LOCAL_RULES)
    return distinct(file for path in files for file in with_imports(root, read, Path(realpath(path))))


def _has_memory_above(root: Path) -> bool:
    paths = [folder / name for folder in root.parents for name in ("CLAUDE.md", "CLAUDE.local.md")]
    return any(path.is_file() and path.stat().st_size for path in paths)


def next_steps(setup: Setup) -> list[str]:
    return ["Start `claude`, or restart it if it is running."]


def window_entry(context: Context, window: Window, scope: str, model: str | None, subagent: str | None) -> Entry:
    if subagent:
        return bundled.window_entry(context, subagent, window, scope)
    path = _settings_file(context, scope)
    if model:  # "auto" is valid only for one model, where it cancels the top-level value
        return JsonValue(path, ("modelSettings", resolve(model, context.env), KEY), window, why="window")
    return JsonValue(path, (KEY,), None if window == "auto" else window, why="window")


FEATURES = Features(
    window_entry,
    personal_hook=PersonalHook(needs_powershell, personal_entries),
    plugin=Plugin(settings.installed_plugin, settings.plugin_arguments),
    compact=EarlyCompaction(compact.module_entries, compact.has_module, compact.live_sessions),
    instant=True,
)

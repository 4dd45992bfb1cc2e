"""Codex's hooks and token limit."""

import shlex
from pathlib import Path

from compactkit.agents.codex import AGENT
from compactkit.agents.codex.cap import LIMIT_KEY, NO_LIMIT
from compactkit.agents.codex.settings import KEY, user_folder
from compactkit.agents.common.features import Features
from compactkit.agents.common.hook_files import hooks_in
from compactkit.agents.common.install import (
    TIMEOUT_SECONDS,
    Read,
    RulesFile,
    Setup,
    command_from_below,
    one_window_only,
    personal_command,
    pins_script,
    windows_command,
)
from compactkit.agents.common.instructions import present
from compactkit.agents.common.settings_files import read_json, read_toml
from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT
from compactkit.core.git import is_tracked
from compactkit.core.project import is_inside
from compactkit.edits.entries import Entry, JsonItem, TomlItem, TomlNumber, calls_launcher
from compactkit.model.context import Context
from compactkit.model.tokens import Window

DETECT_PATHS = (".codex", "AGENTS.override.md")
PERSONAL_RULES = (".codex/AGENTS*.md",)
# 0.177.3 loads the main checkout's hooks only in a worktree that has a .codex folder, so a local setup needs a copy.
USES_MAIN_CHECKOUT = ("team",)
_EVENTS = (
    # A compaction just before an exit fires only `resume`.
    ("SessionStart", AGENT.name, "brief", "compact|resume"),
    # A subagent gets no SessionStart, hence these two.
    ("PostCompact", AGENT.name, "mark", None),
    ("PostToolUse", AGENT.name, "tool", None),
    ("UserPromptSubmit", pins_script(AGENT.name), PIN_EVENT, None),
    ("SubagentStart", pins_script(AGENT.name), SUBAGENT_EVENT, None),
)
_CARRY_TEXT = ("SessionStart", "PostToolUse", "SubagentStart")
_TRUST_AGAIN = (
    "Codex: our hooks now lift its limit of 10,000 bytes, which costs one new grant of trust. Restart `codex` and "
    'trust them at "Hooks need review" (or in /hooks). Until you do, it silently skips them.'
)


def hook_entries(setup: Setup) -> list[Entry]:
    folder = user_folder(setup.context) if setup.kind == "global" else setup.root / ".codex"
    wanted: list[JsonItem] = []
    for name, script, event, matcher in _EVENTS:
        # Codex hands the command to the user's own shell, which may be fish.
        code = personal_command(setup, script, event) or command_from_below(script, event)
        line = f"sh -c {shlex.quote(code)}"
        on_windows = windows_command(setup, script, event)
        hook = {"type": "command", "command": line, "timeout": TIMEOUT_SECONDS, "commandWindows": on_windows}
        if name in _CARRY_TEXT:
            hook[LIMIT_KEY] = NO_LIMIT
            if _is_installed_with_a_limit(folder / "hooks.json", line):
                setup.note(_TRUST_AGAIN)
        group = {"hooks": [hook]}
        value = {"matcher": matcher, **group} if matcher else group
        wanted.append(JsonItem(folder / "hooks.json", ("hooks", name), value, why="hooks"))
    return _in_config(setup, folder, wanted) or [*wanted]


def _in_config(setup: Setup, folder: Path, hooks: list[JsonItem]) -> list[Entry]:
    """The same hooks for config.toml, if the user's are there: 0.177.3 warns at each start if both files have some.

    Ours never move from one file to the other, because trust is tied to the file.
    """
    path = folder / "config.toml"
    config = read_toml(path, "project")
    if setup.read(path) is None or not any(hooks_in(config, {})):
        return []
    tables = [TomlItem(path, hook.keys, hook.value, why=hook.why) for hook in hooks]
    if any(calls_launcher(hook.command) for hook in hooks_in(config, {})):
        return [*tables]
    may_edit = setup.kind == "global" or is_inside(str(setup.root), str(path))
    if setup.kind == "local" and is_tracked(str(setup.root), str(path)):
        may_edit = False
    is_json_in_use = any(hooks_in(read_json(folder / "hooks.json", "project"), {}))
    if may_edit and not is_json_in_use and all(table.fits(config.text) for table in tables):
        return [*tables]
    shown = setup.context.show(path)
    setup.note(f"Codex warns at each start that both {shown} and hooks.json have hooks. It runs them all.")
    return []


def _is_installed_with_a_limit(path: Path, command: str) -> bool:
    installed = hooks_in(read_json(path, "project"), {})
    return any(command in hook.command and hook.entry.get(LIMIT_KEY) != NO_LIMIT for hook in installed)


def entries(setup: Setup) -> list[Entry]:
    wanted = hook_entries(setup)
    if setup.window:
        wanted.append(window_entry(setup.context, setup.window, setup.window_scope, None, None))
    return wanted


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        folder = user_folder(setup.context)
        paths = instruction_files(folder, setup.read) or [folder / "AGENTS.md"]
        return [RulesFile(str(paths[0]))]
    return [RulesFile(path.name) for path in instruction_files(setup.root, setup.read)] or [RulesFile("AGENTS.md")]


def instruction_files(root: Path, read: Read) -> list[Path]:
    """Codex reads only the first of the two that it finds."""
    return present(root, read, "AGENTS.override.md", "AGENTS.md")[:1]


def next_steps(setup: Setup) -> list[str]:
    start = "Start `codex`" if setup.kind == "global" else "Start `codex` here, trust the project,"
    return [
        f'{start} and trust the five hooks at "Hooks need review" (or in /hooks). Until you do, it silently skips them.'
    ]


def window_entry(context: Context, window: Window, scope: str, model: str | None, subagent: str | None) -> Entry:
    one_window_only(AGENT, scope, model, subagent)
    folder = user_folder(context) if scope == "user" else context.root / ".codex"
    return TomlNumber(folder / "config.toml", KEY, window if isinstance(window, int) else None, why="window")


FEATURES = Features(window_entry)

"""Copilot's hooks. Never `preToolUse`: if that one fails, the tool is denied."""

import json
from collections.abc import Sequence
from pathlib import Path

from compactkit.agents.claude import bundled
from compactkit.agents.claude.install import LOCAL_RULES, OWN_RULES
from compactkit.agents.common.features import Features, Plugin
from compactkit.agents.common.install import (
    TIMEOUT_SECONDS,
    Read,
    RulesFile,
    Setup,
    command,
    command_from_below,
    personal_command,
    pins_script,
    quiet_bash,
    windows_command,
    windows_command_at_root,
)
from compactkit.agents.common.instructions import present, with_imports
from compactkit.agents.copilot import AGENT, settings
from compactkit.agents.copilot.settings import user_folder
from compactkit.agents.copilot.window import limit
from compactkit.core.errors import UserError
from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT
from compactkit.edits.entries import Entry, WholeFile
from compactkit.model.context import Context
from compactkit.model.tokens import Window

DETECT_PATHS = (
    ".github/copilot-instructions.md",
    ".github/copilot",
    ".github/hooks",
    ".github/agents",
    ".github/instructions",
)
PERSONAL_RULES = (".copilot/copilot-instructions.md",)
USES_MAIN_CHECKOUT = ()
EVENTS = {
    "preCompact": "mark",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "userPromptSubmitted": "prompt",
    "sessionStart": "start",
}
_PIN_EVENTS = {"userPromptSubmitted": PIN_EVENT, "subagentStart": SUBAGENT_EVENT}
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", "GEMINI.md", OWN_RULES, LOCAL_RULES)


def hook_entries(setup: Setup) -> list[Entry]:
    hooks = {name: [_cli_handler(setup, AGENT.name, event)] for name, event in EVENTS.items()}
    for name, event in _PIN_EVENTS.items():
        hooks.setdefault(name, []).append(_cli_handler(setup, pins_script(AGENT.name), event))
    folder = user_folder(setup.context) if setup.kind == "global" else setup.root / ".github"
    return [hooks_file(folder / setup.name("hooks/compactkit.json"), hooks)]


def hooks_file(path: Path, hooks: dict[str, list[dict[str, object]]]) -> Entry:
    """VS Code reads the same format."""
    return WholeFile(path, json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n", why="hooks")


def handler(setup: Setup, script: str, event: str) -> dict[str, object]:
    line = personal_command(setup, script, event) or command_from_below(script, event)
    on_windows = windows_command(setup, script, event)
    return {"type": "command", "bash": line, "powershell": on_windows, "timeoutSec": TIMEOUT_SECONDS}


def _cli_handler(setup: Setup, script: str, event: str) -> dict[str, object]:
    """1.0.102 runs a repository's hooks at its root, so the team's commands need not look for it."""
    entry = handler(setup, script, event) | {"env": quiet_bash()}
    if setup.kind == "team":
        entry.update(bash=command(script, event), powershell=windows_command_at_root(script, event))
    return entry


def entries(setup: Setup) -> list[Entry]:
    return [*hook_entries(setup), *bundled.entries(setup)]


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        return [personal_rules_file(user_folder(setup.context))]
    return rules_files_among(setup, _INSTRUCTIONS)


def personal_rules_file(folder: Path) -> RulesFile:
    """VS Code reads it too."""
    return RulesFile(str(folder / "instructions/compactkit.instructions.md"), '---\napplyTo: "**"\n---\n')


def rules_files_among(setup: Setup, names: Sequence[str]) -> list[RulesFile]:
    """Those of the files that exist, and the two that we may create."""
    if setup.kind == "local":
        return [RulesFile(LOCAL_RULES)]
    existing = present(setup.root, setup.read, *names)
    return [RulesFile(name) for name in names if name in ("AGENTS.md", OWN_RULES) or setup.root / name in existing]


def instruction_files(root: Path, read: Read) -> list[Path]:
    # Files with the same text are sent once. An import is sent again, even of a file that is read anyway.
    by_text = {read(path): path for path in present(root, read, *_INSTRUCTIONS)}
    return [file for path in by_text.values() for file in with_imports(root, read, path)]


def next_steps(setup: Setup) -> list[str]:
    if setup.kind == "global":
        steps = ["Restart `copilot` if it is running."]
    else:
        steps = ["Start `copilot` here and trust the folder: it runs a repository's hooks only then."]
    if setup.window:
        steps.append("It has no setting for a window: start it with `compactkit launch copilot` to get yours.")
    if isinstance(setup.window, int) and not limit(setup.context.env):
        steps.append("With a hosted model, only a percentage can be applied: `compactkit window 60% --agent copilot`.")
    return steps


def window_entry(context: Context, window: Window, scope: str, model: str | None, subagent: str | None) -> Entry:
    raise UserError(
        f"{AGENT.title} has no setting for a window, only an environment variable for the whole session",
        f"Run `compactkit launch copilot --window {window}`. To keep the value, give it to `compactkit init` as well.",
    )


FEATURES = Features(window_entry, plugin=Plugin(settings.installed_plugin, settings.plugin_arguments))

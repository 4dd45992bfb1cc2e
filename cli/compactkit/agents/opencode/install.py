"""OpenCode's plugin, window and instruction files."""

from pathlib import Path

from compactkit.agents.common.features import Features
from compactkit.agents.common.install import Read, RulesFile, Setup
from compactkit.agents.common.instructions import present
from compactkit.agents.common.javascript import hook_file
from compactkit.agents.opencode import AGENT, window
from compactkit.agents.opencode.settings import NAMES, is_on, user_folder
from compactkit.edits.entries import Entry

DETECT_PATHS = (".opencode", *NAMES)
PERSONAL_RULES = (".config/opencode/AGENTS.md",)
USES_MAIN_CHECKOUT = ()
FEATURES = Features(window.window_entry)
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
"""OpenCode reads only the first that it finds."""
_NO_BORROWING = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
_OWN_RULES = ".opencode/compactkit.local.md"
"""The plugin adds it to the instruction files."""


def hook_entries(setup: Setup) -> list[Entry]:
    folder = user_folder(setup.context) if setup.kind == "global" else setup.root / ".opencode"
    return [hook_file(setup, AGENT.name, folder / "plugins")]


def entries(setup: Setup) -> list[Entry]:
    return [*hook_entries(setup), *window.setup_entries(setup)]


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        return [RulesFile(str(_personal_file(setup)))]
    if setup.kind == "local":
        return [RulesFile(_OWN_RULES)]
    return [RulesFile(_first_found(setup.root, setup.read) or "AGENTS.md")]


def _personal_file(setup: Setup) -> Path:
    """Without an AGENTS.md of its own, OpenCode reads Claude Code's file, which a new one would switch off."""
    own = user_folder(setup.context) / "AGENTS.md"
    borrowed = setup.context.home / ".claude/CLAUDE.md"
    is_switched_off = any(is_on(setup.context, name) for name in _NO_BORROWING)
    is_borrowing = setup.read(own) is None and setup.read(borrowed) is not None and not is_switched_off
    return borrowed if is_borrowing else own


def instruction_files(root: Path, read: Read) -> list[Path]:
    return present(root, read, _first_found(root, read) or "AGENTS.md", _OWN_RULES)


def _first_found(root: Path, read: Read) -> str | None:
    """Even an empty file hides those after it."""
    return next((name for name in _INSTRUCTIONS if read(root / name) is not None), None)


def next_steps(setup: Setup) -> list[str]:
    return ["Restart `opencode` if it is running."]

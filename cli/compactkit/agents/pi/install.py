"""pi's extension, window and instruction files."""

from pathlib import Path

from compactkit.agents.common.features import Features
from compactkit.agents.common.install import Read, RulesFile, Setup, one_window_only
from compactkit.agents.common.instructions import present
from compactkit.agents.common.javascript import hook_file
from compactkit.agents.pi import AGENT
from compactkit.agents.pi.settings import PROJECT_SETTINGS, user_folder
from compactkit.agents.pi.window import KEYS
from compactkit.edits.entries import Entry, JsonValue
from compactkit.model.context import Context
from compactkit.model.tokens import Window

DETECT_PATHS = (".pi",)
PERSONAL_RULES = (".pi/agent/AGENTS.md",)
USES_MAIN_CHECKOUT = ()
_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
"""pi reads only the first that it finds in a folder."""
_LOCAL_RULES = ".pi/compactkit.local.md"
"""Our extension adds it to the system prompt."""


def hook_entries(setup: Setup) -> list[Entry]:
    folder = user_folder(setup.context) if setup.kind == "global" else setup.root / ".pi"
    return [hook_file(setup, AGENT.name, folder / "extensions")]


def entries(setup: Setup) -> list[Entry]:
    window = [window_entry(setup.context, setup.window, setup.window_scope, None, None)] if setup.window else []
    return [*hook_entries(setup), *window]


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        folder = user_folder(setup.context)
        return [RulesFile(str(_first_found(folder, setup.read) or folder / "AGENTS.md"))]
    if setup.kind == "local":
        return [RulesFile(_LOCAL_RULES)]
    in_use = _first_found(setup.root, setup.read)
    return [RulesFile(in_use.name if in_use else "AGENTS.md"), RulesFile("AGENTS.md")]


def instruction_files(root: Path, read: Read) -> list[Path]:
    in_use = _first_found(root, read)
    return [*([in_use] if in_use else []), *present(root, read, _LOCAL_RULES)]


def _first_found(folder: Path, read: Read) -> Path | None:
    """Even a blank file hides the later ones."""
    return next((folder / name for name in _INSTRUCTIONS if read(folder / name) is not None), None)


def next_steps(setup: Setup) -> list[str]:
    if setup.kind == "global":
        return ["Type /reload in `pi` if it is running."]
    return ["Start `pi` at the root of the repository and trust the folder: it loads the extension only then."]


def window_entry(context: Context, window: Window, scope: str, model: str | None, subagent: str | None) -> Entry:
    one_window_only(AGENT, scope, model, subagent)
    path = user_folder(context) / "settings.json" if scope == "user" else context.root / PROJECT_SETTINGS
    return JsonValue(path, KEYS, None if window == "auto" else window, why="window")


FEATURES = Features(window_entry, instant=True)

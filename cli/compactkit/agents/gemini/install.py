"""Gemini CLI's hook, threshold and list of instruction files."""

from pathlib import Path

from compactkit.agents.common.features import Features, PersonalHook
from compactkit.agents.common.install import (
    PERSONAL_HOOK,
    TIMEOUT_SECONDS,
    Read,
    RulesFile,
    Setup,
    command,
    is_windows,
    one_window_only,
    personal_command,
    personal_hook_command,
    quiet_bash,
    windows_command,
)
from compactkit.agents.common.instructions import distinct, present, with_imports
from compactkit.agents.common.settings_files import read_json
from compactkit.agents.gemini import AGENT
from compactkit.agents.gemini.settings import user_folder
from compactkit.agents.gemini.window import KEYS, fraction
from compactkit.edits.entries import Entry, JsonItem, JsonValue
from compactkit.edits.json_text import JsonText
from compactkit.edits.lines import is_blank
from compactkit.model.context import Context
from compactkit.model.tokens import Window

DETECT_PATHS = (".gemini", "GEMINI.md")
PERSONAL_RULES = (".gemini/GEMINI.md",)
USES_MAIN_CHECKOUT = ()
TEAM_COMMAND = command(AGENT.name, "brief")
_SETTINGS = ".gemini/settings.json"
_FILE_NAMES = ("context", "fileName")


def hook_entries(setup: Setup) -> list[Entry]:
    # A BeforeModel hook that fails blocks every request, so `command` must never fail.
    line = personal_command(setup, AGENT.name, "brief") or TEAM_COMMAND
    if setup.kind != "team" and needs_powershell(setup.context):
        line = windows_command(setup, AGENT.name, "brief")
    return [_hook_item(_settings_file(setup.context, setup.window_scope), line, "hook")]


def needs_powershell(context: Context) -> bool:
    return is_windows(context)


def personal_entries(context: Context) -> list[Entry]:
    """The team's command is switched off too, or Gemini CLI would show its error at every request."""
    path = _settings_file(context, "user")
    return [
        _hook_item(path, personal_hook_command(context, AGENT.name, "brief"), PERSONAL_HOOK),
        JsonItem(path, ("hooksConfig", "disabled"), TEAM_COMMAND, comments=True, why=PERSONAL_HOOK),
    ]


def _hook_item(path: Path, line: str, why: str) -> Entry:
    hook = {"type": "command", "command": line, "timeout": TIMEOUT_SECONDS * 1000, "env": quiet_bash()}
    # Without `sequential`, our edit of the request would replace that of the user's own hook.
    # Coming first lets that hook redact the brief too.
    group = {"sequential": True, "hooks": [hook]}
    return JsonItem(path, ("hooks", "BeforeModel"), group, comments=True, comes_first=True, why=why)


def _settings_file(context: Context, scope: str) -> Path:
    return user_folder(context) / "settings.json" if scope == "user" else context.root / _SETTINGS


def entries(setup: Setup) -> list[Entry]:
    wanted = hook_entries(setup)
    if setup.window:
        wanted.append(window_entry(setup.context, setup.window, setup.window_scope, None, None))
    return [*wanted, *_context_file_entries(setup)]


def _context_file_entries(setup: Setup) -> list[Entry]:
    """Adds the file that holds the rules to those that Gemini CLI reads, unless it reads one already."""
    path = setup.root / _SETTINGS
    text = setup.read(path) or ""
    project_names = None if is_blank(text) else JsonText(text, comments=True).get(_FILE_NAMES)
    names = _context_file_names(setup.context, project_names)
    holders = [file.name for file in rules_files(setup) if _holds_rules(setup, [setup.root / file.name])]
    if not holders:
        return []
    for name in names:
        if _holds_rules(setup, with_imports(setup.root, setup.read, setup.root / name)):
            return []
    holder = holders[0]
    if isinstance(project_names, list):
        return [JsonItem(path, _FILE_NAMES, holder, comments=True, why=f"reads {holder}")]
    return [JsonValue(path, _FILE_NAMES, [holder, *names], comments=True, why=f"reads {holder}")]


def _context_file_names(context: Context, project_names: object) -> list[str]:
    """`context.fileName` is one name or a list. The project's value replaces the user's."""
    names = project_names or read_json(user_folder(context) / "settings.json", "user", comments=True).get(*_FILE_NAMES)
    if isinstance(names, list):
        return [str(name) for name in names]
    return [str(names or "GEMINI.md")]


def _holds_rules(setup: Setup, paths: list[Path]) -> bool:
    targets = distinct(setup.rules_targets)
    return any(path in targets for path in distinct(paths))


def rules_files(setup: Setup) -> list[RulesFile]:
    if setup.kind == "global":
        names = _context_file_names(setup.context, None)
        name = "GEMINI.md" if "GEMINI.md" in names or not names else names[0]
        return [RulesFile(str(user_folder(setup.context) / name))]
    if present(setup.root, setup.read, "GEMINI.md", "AGENTS.md") == [setup.root / "AGENTS.md"]:
        return [RulesFile("AGENTS.md"), RulesFile("GEMINI.md")]
    return [RulesFile("GEMINI.md"), RulesFile("AGENTS.md")]


def instruction_files(root: Path, read: Read) -> list[Path]:
    files = present(root, read, "GEMINI.md", "AGENTS.md")  # `entries` makes it read AGENTS.md too
    return distinct(file for path in files for file in with_imports(root, read, path))


def next_steps(setup: Setup) -> list[str]:
    if setup.kind == "global":
        return ["Restart `gemini` if it is running."]
    return ["Start `gemini` at the root of the repository and trust the folder: it loads the hook only then."]


def window_entry(context: Context, window: Window, scope: str, model: str | None, subagent: str | None) -> Entry:
    one_window_only(AGENT, scope, model, subagent)
    return JsonValue(
        _settings_file(context, scope),
        KEYS,
        None if window == "auto" else fraction(window),
        comments=True,
        why="window",
    )


FEATURES = Features(window_entry, personal_hook=PersonalHook(needs_powershell, personal_entries))

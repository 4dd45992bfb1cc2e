"""The function-hook module for early and instant compaction, and the sessions that may be running it."""

import json
from pathlib import Path

from compactkit.agents.claude.settings import user_folder
from compactkit.agents.common.features import LiveSession
from compactkit.agents.common.install import Setup
from compactkit.agents.common.javascript import safe_from_prettier
from compactkit.core import platform, state
from compactkit.core.jsonl import string
from compactkit.edits.entries import Entry, WholeFile
from compactkit.model.context import Context
from compactkit.model.files import data_text
from compactkit.model.scope import ScopeKind

# Of two plugins with one name, 2.1.358 loads only the user's, which may be the older one.
_NAMES: dict[ScopeKind, str] = {
    "team": "compactkit-early",
    "local": "compactkit-early-local",
    "global": "compactkit-early-global",
}
_MANIFEST = ".claude-plugin/plugin.json"
_SCRIPT = "compact-early.js"


def module_entries(setup: Setup) -> list[Entry]:
    if not (setup.compact_early or setup.instant):
        return []
    files = module_files(setup.context, setup.kind)
    return [WholeFile(path, text, why="early and instant compaction") for path, text in files.items()]


def module_files(context: Context, kind: ScopeKind) -> dict[Path, str]:
    """The text of each by its path. Claude Code loads a plugin that it finds among the skills."""
    folder = _folder(context, kind)
    manifest = {
        "name": _NAMES[kind],
        "version": "1.0.0",
        "description": "Compacts as compactkit's config says: early, instantly, or on `compactkit compact`.",
        "author": {"name": "The compactkit maintainers"},
    }
    return {
        folder / "hooks" / _SCRIPT: safe_from_prettier(data_text(f"templates/{_SCRIPT}")),
        folder / "hooks/hooks.json": json.dumps({"modules": [f"./{_SCRIPT}"]}),
        # Inside the plugin, so that the agent is told of `compactkit compact` only where it works.
        # Claude Code offers a command as a skill. Copilot 1.0.102 would pick up a SKILL.md here.
        folder / "commands/compact-when-done.md": data_text("templates/compact-skill.md"),
        folder / _MANIFEST: json.dumps(manifest),
    }


def has_module(context: Context) -> bool:
    return bool(module_folders(context))


def module_folders(context: Context) -> dict[ScopeKind, Path]:
    """Of the copies that are installed for this repository, whole or in part."""
    folders = {kind: _folder(context, kind) for kind in _NAMES}
    return {kind: folder for kind, folder in folders.items() if any(map(Path.is_file, module_files(context, kind)))}


def live_sessions(context: Context) -> list[LiveSession]:
    found = []
    for path in sorted(user_folder(context).glob("sessions/*.json")):  # each is named after a process id
        record = state.read(str(path))
        session_id, cwd = string(record.get("sessionId")), string(record.get("cwd"))
        if session_id and cwd and path.stem.isdecimal() and platform.is_running(int(path.stem)):
            found.append(LiveSession(session_id, Path(cwd)))
    return found


def _folder(context: Context, kind: ScopeKind) -> Path:
    top = user_folder(context) if kind == "global" else context.root / ".claude"
    return top / "skills" / _NAMES[kind]

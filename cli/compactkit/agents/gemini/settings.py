"""The settings files that Gemini CLI 0.72.0 reads, and those that it skips."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from compactkit.agents.common.settings_files import read_json
from compactkit.agents.gemini.other_hooks import system_files
from compactkit.core.platform import only_root_writes
from compactkit.core.settings import SettingsFile, SettingsStack, UnreadReason
from compactkit.model.context import Context

UNTRUSTED = UnreadReason(
    "the folder is not trusted",
    'Start `gemini` here and choose "Trust folder". If it does not ask, type `/permissions trust`.',
)
_NOT_OWNED_BY_ROOT = UnreadReason(
    "only root may own or write a system file and the folders above it", "Use the user's settings.json."
)
_IN_A_PARENT = UnreadReason(
    "a session that starts in a subfolder does not read this file", "Start in the folder that holds .gemini."
)


def user_folder(context: Context) -> Path:
    return context.folder("GEMINI_CLI_HOME", "") / ".gemini"


def load(context: Context, args: Sequence[str] = ()) -> SettingsStack:
    system, defaults = map(Path, system_files(context.env))
    stack = SettingsStack()
    stack.add(_read(system, "managed"), None if only_root_writes(system) else _NOT_OWNED_BY_ROOT)
    is_trusted = "--skip-trust" not in args and trusted(context)
    unread_reasons: dict[Path, UnreadReason | None] = {context.root: _IN_A_PARENT}
    unread_reasons[context.cwd] = None if is_trusted else UNTRUSTED  # replaces the first in a session at the root
    for folder, unread_reason in unread_reasons.items():
        if os.path.realpath(folder / ".gemini") != os.path.realpath(user_folder(context)):
            stack.add(_read(folder / ".gemini/settings.json", "project"), unread_reason)
    stack.add(_user_settings(context))
    stack.add(_read(defaults, "managed"), None if only_root_writes(defaults) else _NOT_OWNED_BY_ROOT)
    return stack


def expand(value: Any, context: Context) -> Any:
    """Fills in `$NAME`, `${NAME}` and `${NAME:-default}`."""

    def fill(match: re.Match[str]) -> str:
        bare_name, braced_name, default = match.groups()
        name = bare_name or braced_name
        if default is None:
            return context.env.get(name, match[0])
        return context.env.get(name) or default

    return re.sub(r"\$(\w+)|\$\{([^}]+?)(?::-([^}]*))?\}", fill, value) if isinstance(value, str) else value


def _read(path: Path, scope: str) -> SettingsFile:
    return read_json(path, scope, comments=True)


def _user_settings(context: Context) -> SettingsFile:
    return _read(user_folder(context) / "settings.json", "user")


def trusted(context: Context) -> bool:
    forced = context.env.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced in ("true", "false"):
        return forced == "true"
    if _user_settings(context).get("security", "folderTrust", "enabled") is False:
        return True
    saved = Path(context.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or user_folder(context) / "trustedFolders.json")
    levels = _read(saved, "user").data
    for path in sorted(levels, key=len, reverse=True):  # the most specific rule wins
        level = levels[path]
        folder = Path(path).parent if level == "TRUST_PARENT" else path
        if context.cwd.is_relative_to(os.path.realpath(folder)):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return False

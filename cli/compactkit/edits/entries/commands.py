"""Recognises our commands in JSON values, and what users have added to them."""

import json
import re
from typing import Any

from compactkit.edits.entries.base import LAUNCHER, LOCAL_LAUNCHER

_LAUNCHERS = {
    "team": re.escape(LAUNCHER),
    "local": re.escape(LOCAL_LAUNCHER).removesuffix("sh") + "(sh|ps1)",
    "global": r"/compactkit/hook\.(sh|ps1)\S* [\w-]+ \w+ global\b",
    "personal": r"/hook\.ps1' [\w-]+ \w+ personal\b",
}
_SCRIPT = re.compile(r"/hook\.sh\S* ([\w-]+) ")


def calls_launcher(value: Any) -> bool:
    return launcher_kind(value) is not None


def launcher_kind(value: Any) -> str | None:
    """The kind of scope whose launcher a hook or a command calls."""
    text = json.dumps(value)
    return next((kind for kind, pattern in _LAUNCHERS.items() if re.search(pattern, text)), None)


def script_of(value: Any) -> str | None:
    """The script that a hook asks the launcher for, such as an agent's name."""
    match = _SCRIPT.search(json.dumps(value))
    return match[1] if match else None


def strings_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [string for child in value for string in strings_in(child)]
    return [value] if isinstance(value, str) else []


def with_additions(ours: Any, current: Any) -> Any:
    """Our value, but with each command as `current` has it, where the user has added to that command."""
    if isinstance(ours, dict):
        return {key: with_additions(child, current) for key, child in ours.items()}
    if isinstance(ours, list):
        return [with_additions(child, current) for child in ours]
    if not calls_launcher(ours):
        return ours
    return next((string for string in strings_in(current) if _extends(string, ours)), ours)


def has_additions(ours: Any, current: Any) -> bool:
    return bool(with_additions(ours, current) != ours)


def _extends(command: str, ours: str) -> bool:
    # In `sh -c '...'`, the addition may stand before the closing quote.
    before, found, _ = command.partition(ours.removesuffix("'"))
    is_commented_out = "#" in before
    return bool(found) and command != ours and not is_commented_out

"""The hash by which Codex 0.177.3 remembers that the user trusted a hook."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping

_DEFAULT_TIMEOUT_SECONDS = 600
_SESSION_END_TIMEOUT_SECONDS = 1
_EVENTS_WITHOUT_MATCHER = ("UserPromptSubmit", "Stop")


def digest(event: str, matcher: object, entry: Mapping[str, object], on_windows: bool) -> str:
    """Codex hashes the hook with its defaults filled in, and only the command that this system runs."""
    timeout = _SESSION_END_TIMEOUT_SECONDS if event == "SessionEnd" else _DEFAULT_TIMEOUT_SECONDS
    handler = {"timeout": timeout, "async": False, **entry}
    windows_command = handler.pop("commandWindows", None)
    if on_windows and windows_command is not None:
        handler["command"] = windows_command
    identity: dict[str, object] = {"event_name": snake_case(event), "hooks": [handler]}
    if matcher is not None and event not in _EVENTS_WITHOUT_MATCHER:
        identity["matcher"] = matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def snake_case(name: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()

"""Remembers what an agent's cap kept out of a brief, until the session's next prompt can carry it.

The file holds a log's path and checksums, and nobody's words. The launcher starts Python at a prompt if it exists.
"""

from __future__ import annotations

import json
import os

from compactkit.core import platform, state
from compactkit.core.jsonl import string


def save(session: str, log: str, keys: list[str]) -> bool:
    """False if it cannot be written."""
    try:
        state.replace_private(
            os.environ, _file(session), json.dumps({"version": state.VERSION, "log": log, "keys": keys})
        )
    except OSError:
        return False
    return True


def take(session: str) -> tuple[str, set[str]]:
    """The log and the keys, which are empty if nothing is owed. Of several hooks, only one can remove the file."""
    saved = state.read(_file(session))
    try:
        os.remove(_file(session))
    except OSError:
        return "", set()
    keys = saved.get("keys")
    return string(saved.get("log")), set(map(string, keys)) if isinstance(keys, list) else set()


def _file(session: str) -> str:
    return os.path.join(platform.state_folder(os.environ), "pending", f"rest.{os.path.basename(session)}")

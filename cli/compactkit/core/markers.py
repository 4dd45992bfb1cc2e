"""Small files by which one call of the hook tells a later one what a session is owed. They hold nobody's words.

Each is named KIND.SESSION. The launchers look for AGENT.SESSION, so that an idle tool call starts no Python.
"""

from __future__ import annotations

import json
import os

from compactkit.core import platform

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from compactkit.core.jsonl import Row

_FOLDER = "pending"


def save(kind: str, session: str, **facts: object) -> bool:
    """False if it cannot be written."""
    from contextlib import suppress

    from compactkit.core import state

    if not _is_session_id(session):
        return False
    for folder in state.usable_folders(os.environ, _FOLDER):
        with suppress(OSError):  # another hook may remove the same file
            state.remove_old(folder)
        with suppress(OSError):
            state.replace(os.path.join(folder, f"{kind}.{session}"), json.dumps({"version": state.VERSION, **facts}))
            return True
    return False


def create(kind: str, session: str, number: int) -> bool:
    """Makes an empty, numbered marker. True only for the one call that finds it new."""
    from compactkit.core import state

    if not _is_session_id(session):
        return False
    for folder in state.usable_folders(os.environ, _FOLDER):
        try:
            open(os.path.join(folder, f"{kind}.{session}.{number}"), "x").close()
        except FileExistsError:
            return False
        except OSError:
            continue
        return True
    return False


def read(kind: str, session: str) -> Row | None:
    path = _find(kind, session)
    return _read(path) if path else None


def take(kind: str, session: str) -> Row | None:
    """Reads a marker and removes it. Of parallel calls, only one gets it."""
    path = _find(kind, session)
    if not path:
        return None
    try:
        with platform.folder_lock(os.path.dirname(path)):
            facts = _read(path)
            os.remove(path)
    except OSError:
        return None
    return facts


def _read(path: str) -> Row:
    from compactkit.core import state

    return state.read(path)


def _find(kind: str, session: str) -> str | None:
    if not _is_session_id(session):
        return None
    state_folder = platform.state_folder(os.environ)
    for parent in (state_folder, platform.fallback_folder(os.environ)):
        path = os.path.join(parent, _FOLDER, f"{kind}.{session}")
        if os.path.isfile(path) and (parent == state_folder or platform.is_own_folder(parent)):
            return path
    return None


def _is_session_id(session: str) -> bool:
    """It becomes part of a file's name, so it must not be a path."""
    return session.isascii() and session.replace("-", "").replace("_", "").isalnum()

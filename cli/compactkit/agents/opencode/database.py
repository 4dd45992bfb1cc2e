"""The only way into OpenCode's database, which is in use while we read it and also holds credentials."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from glob import escape, glob

from compactkit.agents.base import TYPE_CHECKING
from compactkit.core.errors import UserError

if TYPE_CHECKING:
    from pathlib import Path

NAMES = "opencode*.db"
"""A build from another release channel has a database of its own."""
_SESSION_TABLES = ("session", "message", "part", "session_message")
_LOCK_WAIT_SECONDS = 2
UNKNOWN_LAYOUT = "OpenCode stored it in a layout that is newer than this compactkit knows"
UPGRADE = "Upgrade compactkit."


def paths(env: Mapping[str, str], home: str) -> list[str]:
    folder = os.path.join(env.get("XDG_DATA_HOME") or os.path.join(home, ".local", "share"), "opencode")
    if chosen := env.get("OPENCODE_DB"):
        return [os.path.join(folder, chosen)]
    return sorted(glob(os.path.join(escape(folder), NAMES)))


@contextmanager
def opened(path: str | Path) -> Iterator[sqlite3.Connection]:
    """A connection that can only read the session tables. Any failure of SQLite becomes a UserError."""
    from pathlib import Path  # slow to import, and a stored brief needs no database

    file = Path(os.path.abspath(path))
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", timeout=_LOCK_WAIT_SECONDS, uri=True)) as connection:
            connection.set_authorizer(_authorize)
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            yield connection
    except sqlite3.Error as error:
        raise _explained(str(error), file) from error


def _authorize(action: int, table: str | None, name: str | None, *_: object) -> int:
    is_reading = action == sqlite3.SQLITE_READ and table in _SESSION_TABLES
    is_counting = action == sqlite3.SQLITE_FUNCTION and name == "count"
    if is_reading or is_counting or action == sqlite3.SQLITE_SELECT:
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY


def _explained(error: str, file: Path) -> UserError:
    """By SQLite's words, since Python gives its error codes only from 3.11."""
    if "locked" in error:
        return UserError("another program has locked OpenCode's database", "Try again when it has finished.", file)
    if error.startswith("no such") or "prohibited" in error:
        return UserError(f"{UNKNOWN_LAYOUT} ({error})", UPGRADE, file)
    if "malformed" in error or "not a database" in error:
        return UserError(f"OpenCode's database is damaged ({error})", "Restore it from a backup.", file)
    fix = "Check the permissions of the file and its folder."
    return UserError(f"cannot read OpenCode's database ({error})", fix, file)

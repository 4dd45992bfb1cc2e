"""The files that were edited, and the to-dos, which Copilot keeps in a database beside the log."""

from __future__ import annotations

import os
import re
from contextlib import closing

from compactkit.core.events import Edit, noted_edit
from compactkit.core.jsonl import Log, Row, mapping, mappings, string

_PATCH_TOOL = "apply_patch"
EDIT_TOOLS = ("edit", "create", _PATCH_TOOL)
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)"
SQL_TOOL = "sql"
_CHANGES_TODOS = r"(?i)\b(?:INTO|UPDATE|DELETE\s+FROM)\W+todos\b"
_OPEN_TODOS = "SELECT title, status FROM todos WHERE status IS NOT 'done' ORDER BY rowid"
_MAX_QUERY_STEPS = 1_000_000
"""The model writes to the database freely, so it may have made `todos` a view that never ends."""
_UNREADABLE = "unknown (Copilot's session.db could not be read)"


class Edits:
    """An edit counts once its result is logged. The state is ids, paths and lines, so it lives in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._running: dict[str, list[str]] = log.notes.setdefault("running_edits", {})
        """The files that each call names, by its id."""
        self._done: dict[str, dict[str, int]] = log.notes.setdefault("edits", {})
        """For each thread, the line of each file's last edit, oldest first."""

    def awaits(self, call: str) -> bool:
        return call in self._running

    def called(self, call: str, tool: str, arguments: object) -> None:
        if self._log.line <= self._log.replayed_until:
            return
        if tool == _PATCH_TOOL:
            patch = string(arguments) or string(mapping(arguments).get("input"))
            self._running[call] = [path.strip() for path in re.findall(_PATCHED_FILE, patch)]
        elif tool in EDIT_TOOLS:
            self._running[call] = [string(mapping(arguments).get("path"))]

    def finished(self, call: str, result: Row, subagent: str) -> None:
        if self._log.line <= self._log.replayed_until:
            return
        named = self._running.pop(call, [])
        # 1.0.102 lists what really changed, even if a patch failed half way. Older releases do not.
        changes = mappings(result.get("fileEdits"))
        if not changes and result.get("success") is not False:
            changes = [{"path": path} for path in named]
        for change in changes:
            edited, path = self._done.setdefault(subagent, {}), string(change.get("path"))
            edited.pop(path, None)
            if change.get("kind") != "delete":
                edited[path] = self._log.line

    def events(self) -> list[Edit]:
        edits = []
        for subagent, edited in self._done.items():
            edits += [noted_edit(path, line, subagent or None) for path, line in edited.items()]
        return edits


def changes_todos(arguments: Row) -> bool:
    return bool(re.search(_CHANGES_TODOS, string(arguments.get("query"))))


def open_todos(log_path: str) -> list[str]:
    """Never writes, and never waits for Copilot's lock."""
    folder, name = os.path.split(os.path.abspath(log_path))
    path = os.path.join(folder, "session.db")
    if name != "events.jsonl" or not os.path.isfile(path):
        return []
    try:
        import sqlite3  # slow to import, and some builds of Python lack it
    except ImportError:
        return [_UNREADABLE]
    escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
    try:
        with closing(sqlite3.connect(f"file:{escaped}?mode=ro", uri=True, timeout=0)) as database:
            database.text_factory = lambda text: text.decode("utf-8", "replace")
            database.set_progress_handler(lambda: 1, _MAX_QUERY_STEPS)  # 1 interrupts the query
            rows = database.execute(_OPEN_TODOS).fetchall()
    except sqlite3.Error as error:
        return [] if "no such table" in str(error) else [_UNREADABLE]
    return [_todo(str(title), string(status)) for title, status in rows]


def _todo(title: str, status: str) -> str:
    return title if status in ("", "pending") else f"{title} ({status.replace('_', ' ')})"

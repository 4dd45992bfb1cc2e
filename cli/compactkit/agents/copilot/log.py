"""Copilot's session folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.log import LogFile, SessionDetails, SessionLog
from compactkit.agents.copilot import transcript
from compactkit.agents.copilot.settings import user_folder
from compactkit.core.events import Start
from compactkit.core.jsonl import Log, Row, last_rows, mapping, string
from compactkit.model.context import Context

_MOVES = ("session.resume", "session.context_changed")
_LOG = "events.jsonl"
_END_BYTES, _END_BYTES_IF_GONE = 4 << 20, 64 << 20
"""Most logs hold no move, so only their end is searched, unless the folder that they began in is gone."""
_MAX_WORKSPACE_BYTES = 1 << 20


class CopilotLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)

    def details(self, log: Log, start: Start) -> SessionDetails:
        path = self.path
        first = {"cwd": start.cwd, "branch": start.branch, "gitRoot": start.repository}
        if not start.cwd:  # the log has lost its first line
            workspace = _workspace(path)
            first = {**workspace, "gitRoot": workspace.get("git_root")}
        is_gone = not os.path.isdir(string(first.get("cwd")))
        move = _last_move(log, _END_BYTES_IF_GONE if is_gone else _END_BYTES)
        place = move if string(move.get("cwd")) else first
        cwd, branch, repository = (string(place.get(key)) or None for key in ("cwd", "branch", "gitRoot"))
        return SessionDetails(cwd, branch, repository, path.parent.name if path.name == _LOG else None)

    def title(self, thread: str) -> str | None:
        workspace = _workspace(self.path)
        return string(workspace.get("name") or workspace.get("summary")) or None


sessions_in = CopilotLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    for pattern in ("[!.]*/events.jsonl", "[!.]*.jsonl"):  # the second is how early releases kept them
        yield from map(CopilotLog, (user_folder(context) / "session-state").glob(pattern))


def _last_move(log: Log, limit: int) -> Row:
    """Only the log tells of it: 1.0.102 leaves the old folder in `workspace.yaml` when it resumes in another."""
    for row in last_rows(log, tuple(kind.encode() for kind in _MOVES), limit):
        if row.get("type") in _MOVES and not row.get("agentId"):
            data = mapping(row.get("data"))
            return mapping(data.get("context") or data)
    return {}


def _workspace(log: Path) -> Row:
    """Empty if the file is missing or damaged, as the log holds most of the same."""
    path = log.with_name("workspace.yaml")
    if log.name != _LOG or not path.is_file():
        return {}
    import yaml

    try:
        with path.open("rb") as file:
            # The base loader leaves a branch called `1.10` or `no` as text.
            return mapping(yaml.load(file.read(_MAX_WORKSPACE_BYTES), yaml.BaseLoader))
    except (OSError, yaml.YAMLError, RecursionError):
        return {}

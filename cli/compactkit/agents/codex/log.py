"""Codex's rollouts, live and archived."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from compactkit.agents.codex import transcript
from compactkit.agents.codex.settings import user_folder
from compactkit.agents.codex.transcript import home_of
from compactkit.agents.common.log import LogFile, SessionDetails, SessionLog
from compactkit.core.events import Start
from compactkit.core.jsonl import Log, last_rows, nested, string
from compactkit.model.context import Context

_END_BYTES = 16 << 20
"""Each turn and each compaction logs the folder again, so the search seldom goes this far."""


class CodexLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)

    def details(self, log: Log, start: Start) -> SessionDetails:
        rows = last_rows(log, (b'"turn_context"',), _END_BYTES)
        folders = (string(nested(row, ("payload", "cwd"))) for row in rows if row.get("type") == "turn_context")
        cwd = next(filter(None, folders), start.cwd)
        branch = start.branch if cwd == start.cwd else None  # only the first row names the branch
        return SessionDetails(cwd, branch)

    def title(self, thread: str) -> str | None:
        index = os.path.join(home_of(str(self.path)), "session_index.jsonl")
        with suppress(OSError):
            if os.path.isfile(index):
                return _titles(index, os.path.getsize(index)).get(thread) or None
        return None


sessions_in = CodexLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    for folder in ("sessions", "archived_sessions"):
        for ending in ("jsonl", "jsonl.zst"):
            yield from map(CodexLog, (user_folder(context) / folder).glob(f"**/rollout-*.{ending}"))


@lru_cache(maxsize=1)
def _titles(index: str, size: int) -> dict[str, str]:
    """A rename adds a row, so `size` tells the cache when to read again."""
    return {string(row.get("id")): string(row.get("thread_name")) for row in Log(index).rows()}

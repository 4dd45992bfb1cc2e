"""Gemini CLI's chats, with those of its subagents."""

import glob
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.log import LogFile, SessionLog
from compactkit.agents.gemini import transcript
from compactkit.agents.gemini.settings import user_folder
from compactkit.model.context import Context


class GeminiLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)

    def is_filed_under(self, root: Path) -> bool:
        return hashlib.sha256(os.fsencode(root)).hexdigest() in self.path.parts

    def subagents(self) -> list[SessionLog]:
        """Their logs are in a folder named after the session's id. The log's name ends with the start of that id."""
        _, _, id_prefix = self.path.stem.rpartition("-")
        return [GeminiLog(path) for path in sorted(self.path.parent.glob(f"{glob.escape(id_prefix)}*/*.jsonl"))]


sessions_in = GeminiLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    for ending in ("jsonl", "json"):
        yield from map(GeminiLog, (user_folder(context) / "tmp").glob(f"*/chats/**/*.{ending}"))

"""Antigravity's transcripts: from its documentation, untested. They do not name their project."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.antigravity import transcript
from compactkit.agents.antigravity.transcript import SHORTENED_LOG, fullest_log
from compactkit.agents.common.log import LogFile, SessionLog
from compactkit.model.context import Context


class AntigravityLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)


sessions_in = AntigravityLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    for path in (context.home / ".gemini/antigravity-cli/brain").glob(f"*/.system_generated/logs/{SHORTENED_LOG}"):
        yield AntigravityLog(Path(fullest_log(str(path))))

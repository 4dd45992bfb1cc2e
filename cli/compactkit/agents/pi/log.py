"""Where pi keeps its sessions."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.log import LogFile, SessionLog
from compactkit.agents.pi import settings, transcript
from compactkit.core.jsonl import string
from compactkit.model.context import Context


class PiLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)


sessions_in = PiLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    named = context.env.get("PI_CODING_AGENT_SESSION_DIR") or string(settings.load(context).get("sessionDir"))
    folder = context.cwd / Path(named).expanduser() if named else settings.user_folder(context) / "sessions"
    return map(PiLog, folder.glob("**/*.jsonl"))

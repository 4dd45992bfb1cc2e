"""pi's sessions: found as its documentation says, untested."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.log import LogFile, SessionLog
from compactkit.agents.pi import transcript
from compactkit.model.context import Context


class PiLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)


sessions_in = PiLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    folder = (
        context.env.get("PI_CODING_AGENT_SESSION_DIR")
        or context.folder("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
    )
    return map(PiLog, Path(folder).glob("**/*.jsonl"))

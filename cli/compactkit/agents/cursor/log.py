"""What our hook recorded of Cursor's compactions, since its own transcripts show none."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.common.log import LogFile, SessionLog
from compactkit.agents.cursor import transcript
from compactkit.core import platform
from compactkit.model.context import Context


class CursorLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)


sessions_in = CursorLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    return map(CursorLog, Path(platform.state_folder(context.env), "cursor").glob("*.jsonl"))

"""Where VS Code keeps its chats."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compactkit.agents.common.log import LogFile, SessionLog
from compactkit.agents.vscode import transcript
from compactkit.agents.vscode.settings import data_folders
from compactkit.model.context import Context

_MAX_EMPTY_BYTES = 64 * 1024


class VsCodeLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)


sessions_in = VsCodeLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    for folder in data_folders(context):
        for storage in folder.glob("User/workspaceStorage/*"):
            yield from map(VsCodeLog, _chats(storage))


def _chats(storage: Path) -> Iterator[Path]:
    """The fullest log of each chat. Over SSH or WSL, only the transcript is on the repository's machine."""
    by_id: dict[str, Path] = {}
    for pattern in ("chatSessions/*.jsonl", "chatSessions/*.json", "GitHub.copilot-chat/transcripts/*.jsonl"):
        for path in storage.glob(pattern):
            if path.stem not in by_id or _is_empty(by_id[path.stem]):
                by_id[path.stem] = path
    return iter(by_id.values())


def _is_empty(saved_chat: Path) -> bool:
    """A chat that was closed right after its first turn can be saved without it."""
    with suppress(OSError):
        return saved_chat.stat().st_size < _MAX_EMPTY_BYTES and b'"message"' not in saved_chat.read_bytes()
    return False

"""A session as its agent stores it, and the usual way to store one: a file of JSON lines."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import orjson

from compactkit.core.errors import UserError
from compactkit.core.events import COMPACTIONS, Event, Start
from compactkit.core.jsonl import Log, Row

_HEAD_LINES = 200
"""How many lines are read to identify a log."""
_HEAD_BUFFER_BYTES = 16 * 1024
_ZSTD_BUFFER_BYTES = 256 * 1024
_MAX_ORJSON_BYTES = 4 * 1024 * 1024
"""orjson allocates many times the size of its input, so longer lines go to the standard parser."""


@dataclass(frozen=True)
class SessionDetails:
    """A session as it is now."""

    cwd: str | None
    branch: str | None = None
    top_folder: str | None = None
    """The highest folder above `cwd` that the log shows to be of the same project."""
    id: str | None = None
    """For a log that does not name its session."""


class Unreadable(Event):
    """The last event, if some records were damaged or too long."""

    def __init__(self, records: int) -> None:
        self.records = records


@dataclass(frozen=True)
class SessionLog(ABC):
    """One session's records. It holds nothing open, since it may be sent to another process.

    A method may raise OSError, ValueError or UserError if the records cannot be read.
    """

    path: Path
    key: str = ""
    """The session's id, or the subagent's, where the file holds many sessions."""

    @abstractmethod
    def events(self, want: str, max_records: int | None = None) -> Iterator[Event]:
        """The oldest first. An event's `line` is the number of its record within the session, from 1."""

    @abstractmethod
    def describe(self) -> tuple[Start, SessionDetails]:
        """How the session began, and how it is now. This runs for every session, so it must read little."""

    @abstractmethod
    def modified(self) -> float:
        """The Unix time of the last change, or 0. It never raises."""

    @abstractmethod
    def size(self) -> int:
        """About how many bytes `events` reads, or 0. It never raises."""

    def may_have_id(self, session_id: str) -> bool:
        """A quick test that saves describing every session."""
        return self.key == session_id

    def is_filed_under(self, root: Path) -> bool:
        """Whether it is kept with that repository's sessions. Asked only of a log that names no folder."""
        return False

    def title(self, thread: str) -> str | None:
        """A title that is kept outside the records. Any other is an event."""
        return None

    def subagents(self) -> Sequence["SessionLog"]:
        """The subagents that have logs of their own."""
        return []

    def saved_output(self) -> Sequence[Path]:
        """Text files with tool output that was too long for the log."""
        return []


@dataclass(frozen=True, kw_only=True)
class UnreadableStore(SessionLog):
    """Stands for the sessions of a file that holds many, and that cannot be listed."""

    cause: str
    fix: str

    def describe(self) -> tuple[Start, SessionDetails]:
        raise UserError(self.cause, self.fix, self.path)

    def events(self, want: str, max_records: int | None = None) -> Iterator[Event]:
        raise UserError(self.cause, self.fix, self.path)

    def modified(self) -> float:
        return modified(self.path)

    def size(self) -> int:
        return 0


class LogFile(SessionLog):
    """A session with a file of JSON lines to itself. An agent's subclass names its reader."""

    @staticmethod
    @abstractmethod
    def recognises(row: Row) -> bool: ...

    @staticmethod
    @abstractmethod
    def read(log: Log, want: str) -> Iterator[Event]: ...

    @classmethod
    def sessions_in(cls, path: Path, record: Row) -> list[SessionLog]:
        return [cls(path)] if cls.recognises(record) else []

    def details(self, log: Log, start: Start) -> SessionDetails:
        """What may have changed since the log began."""
        return SessionDetails(start.cwd, start.branch, start.repository)

    def events(self, want: str, max_records: int | None = None) -> Iterator[Event]:
        log = _Head(str(self.path), max_records) if max_records else FullLog(str(self.path))
        yield from self.read(log, want)
        if unreadable := log.damaged + log.oversized:
            yield Unreadable(unreadable)

    def describe(self) -> tuple[Start, SessionDetails]:
        if not any(map(self.recognises, first_records(self.path))):
            raise UserError("not a session log of a known agent", "Name a session log.", self.path)
        events = islice(self.events(COMPACTIONS, _HEAD_LINES), _HEAD_LINES)
        start = next((event for event in events if isinstance(event, Start)), Start(None, None))
        return start, self.details(_Head(str(self.path)), start)

    def modified(self) -> float:
        return modified(self.path)

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0

    def may_have_id(self, session_id: str) -> bool:
        return session_id in self.path.parent.name or self.path.stem.endswith(session_id)


class FullLog(Log):
    """A log read with orjson and zstandard, which the hook may not import."""

    def open(self) -> IO[bytes]:
        if not self.path.lower().endswith(".zst"):
            return super().open()
        import zstandard

        reader = zstandard.ZstdDecompressor().stream_reader(super().open(), read_across_frames=True)
        return io.BufferedReader(reader, _ZSTD_BUFFER_BYTES)

    def loads(self, data: bytes) -> Any:
        return orjson.loads(data) if len(data) < _MAX_ORJSON_BYTES else super().loads(data)


class _Head(FullLog):
    """The first lines of a log that are not blank."""

    buffer = _HEAD_BUFFER_BYTES

    def __init__(self, path: str, max_lines: int = _HEAD_LINES) -> None:
        super().__init__(path)
        self.max_lines = max_lines

    def lines(self) -> Iterator[bytes]:
        return islice((line for line in super().lines() if not line.isspace()), self.max_lines)


def first_records(path: Path) -> Iterator[Row]:
    """Enough of them to tell which agent wrote the file."""
    require_content(path)
    log = _Head(str(path))
    document = log.document()
    return iter([document]) if document else log.rows()


def require_content(path: Path) -> None:
    if not path.is_file():
        raise UserError("not a regular file" if path.exists() else "no such file", "Name a session log.", path)
    if not path.stat().st_size:
        raise UserError("the file is empty", "Name a session log.", path)


def modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


@contextmanager
def explain_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot read the file: {error.strerror}", "Check its permissions.", path) from error
    except MemoryError as error:
        fix = "Allow more memory: reading a line takes four times its length."
        raise UserError("memory ran out while reading it", fix, path) from error
    except Exception as error:
        is_zstd_error = type(error).__name__ == "ZstdError"  # by name, since zstandard is imported only if needed
        if not (isinstance(error, ValueError | RecursionError) or is_zstd_error):
            raise
        raise UserError(f"cannot read the file: {error}", "Name a whole session log.", path) from error

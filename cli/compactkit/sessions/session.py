"""One session log, and how its content shows which agent wrote it."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import orjson

from compactkit.agents.base import Agent, required
from compactkit.agents.common.logs import details as default_details
from compactkit.agents.registry import having
from compactkit.core.conversation import Conversation
from compactkit.core.errors import UserError
from compactkit.core.events import COMPACTIONS, EVERYTHING, USAGE, WORDS, Event, Message, Start, Usage
from compactkit.core.jsonl import Log
from compactkit.masking import Masker, masked
from compactkit.sessions.masking import learn_secrets, masked_events

_HEAD_LINES = 200
"""How many lines are read to identify a log."""
_HEAD_BUFFER_BYTES = 16 * 1024
_ZSTD_BUFFER_BYTES = 256 * 1024
_MAX_ORJSON_BYTES = 4 * 1024 * 1024
"""orjson allocates many times the size of its input, so longer lines go to the standard parser."""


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


@dataclass(frozen=True)
class Session:
    """Its text comes out with secrets masked, unless it `is_own`."""

    agent: Agent
    path: Path
    id: str
    subagent: str | None
    cwd: str | None
    """Where it works now."""
    started: str | None
    shows_compactions: bool
    branch: str | None = None
    top_folder: str | None = None
    """The highest folder above `cwd` that the log shows to be of the same project."""
    is_own: bool = False
    """Whether it is the session of the agent that runs this command. Only `sessions.unmask_own` sets it."""
    parent: "Session | None" = field(default=None, compare=False)
    """For a subagent, the session whose secrets it may have been told."""

    def log(self) -> Log:
        return FullLog(str(self.path))

    def events(
        self, want: str, log: Log | None = None, *, without: Collection[str] = (), with_summaries: bool = False
    ) -> Iterator[Event]:
        """Masking is slow, so a caller gets only the text that it asks for.

        Messages in the roles `without` are left out. COMPACTIONS and USAGE give summaries only `with_summaries`.
        """
        events = self.unmasked_events(want, log)
        if without:
            events = (event for event in events if not (isinstance(event, Message) and event.role in without))
        if self.is_own:
            return events
        has_text = with_summaries or want in (WORDS, EVERYTHING)
        if not has_text:
            events = (event for event in events if not isinstance(event, Message))
        return masked_events(events, self.masker if has_text else Masker(), with_summaries=has_text)

    def unmasked_events(self, want: str, log: Log | None = None) -> Iterator[Event]:
        """For counting and ranking only. Any text that is then shown must first go through `mask`, uncut."""
        with explain_read_errors(self.path):
            yield from required(self.agent.transcript).read(log or self.log(), want)

    def mask(self, text: str) -> str:
        return text if self.is_own or not text else self.masker(text)

    @cached_property
    def masker(self) -> Masker:
        """It reads the whole dialogue first, since the words that label a secret may be far from a text with it."""
        masker = Masker()
        if self.parent:
            masker.remember(self.parent.masker.secrets)
        with suppress(UserError):  # the reading that asks for the text reports a log that cannot be read
            learn_secrets(self.unmasked_events(WORDS), masker)
        return masker

    def companion(self, path: Path) -> "Session":
        """The log of one of its subagents."""
        return replace(identify(path), is_own=self.is_own, parent=self)

    def companions(self) -> list[Path]:
        """The logs of its subagents, and tool output that it saved separately."""
        return sorted(self.agent.logs.companions(self.path)) if self.agent.logs else []

    def conversation(self) -> Conversation:
        return Conversation(self.events(WORDS))

    def last_request(self) -> Usage | None:
        """The newest request of the main thread."""
        last = None
        for event in self.events(USAGE):
            if isinstance(event, Usage) and not event.subagent:
                last = event
        return last


def identify(path: Path) -> Session:
    """Raises UserError for a file that is not a readable session log."""
    with explain_read_errors(path):
        agent = _agent_of(path)
        events = islice(required(agent.transcript).read(Head(str(path)), COMPACTIONS), _HEAD_LINES)
        start = next((event for event in events if isinstance(event, Start)), Start(None, None))
        details = agent.logs.details if agent.logs else default_details
        now = details(Head(str(path)), start)
    return Session(
        agent,
        path,
        id=start.session or now.id or path.name.split(".")[0],
        subagent=start.owner,
        cwd=now.cwd,
        started=start.time,
        shows_compactions=start.records_compactions,
        branch=now.branch and masked(now.branch),
        top_folder=now.top_folder,
    )


class Head(FullLog):
    """The first lines of a log that are not blank."""

    buffer = _HEAD_BUFFER_BYTES

    def __init__(self, path: str, max_lines: int = _HEAD_LINES) -> None:
        super().__init__(path)
        self.max_lines = max_lines

    def lines(self) -> Iterator[bytes]:
        return islice((line for line in super().lines() if not line.isspace()), self.max_lines)


def _agent_of(path: Path) -> Agent:
    if not path.is_file():
        raise UserError("not a regular file" if path.exists() else "no such file", "Name a session log.", path)
    agents = having("transcript")
    log = Head(str(path))
    document = log.document()
    rows = [document] if document else log.rows()
    for row in rows:
        for agent in agents:
            if required(agent.transcript).recognises(row):
                return agent
    cause = "not a session log of a known agent" if path.stat().st_size else "the file is empty"
    raise UserError(cause, f"Name a log of one of: {', '.join(agent.name for agent in agents)}.", path)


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

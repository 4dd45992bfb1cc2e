"""Remembers which lines of a long log mattered, so that the next hook reads only those and what was added since.

A checkpoint holds offsets, ids and file paths, and never anyone's words. It is only a shortcut: if it is missing,
damaged or no longer matches the log, the log is read whole.

A line is replayed if the conversation holds an event from it, or if the reader asked for it with `Log.keep`. A reader
must therefore keep, or put in `Log.notes`, whatever else its later events depend on. It must ask for a line again when
that line is replayed, unless it named it with `latest_of`.
"""

from __future__ import annotations

import json
import os
from array import array
from binascii import crc32
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO

from compactkit.core import events as ev
from compactkit.core import jsonl, platform, state
from compactkit.core.conversation import Conversation
from compactkit.core.jsonl import Log, Row

Reader = Callable[[Log, str], Iterator[ev.Event]]

VERSION = 1
MIN_NEW_BYTES = 2 << 20
"""Reading less than this again is quicker than saving a checkpoint."""
_EDGE_BYTES = 4096
_REPLIES = (ev.REPLY, ev.REMARK)


class CheckpointMiss(Exception):
    """A reader raises this when a new record refers to a line that was not replayed. The log is then read whole."""


def read_conversation(read: Reader, path: str, subagent: str | None, faults: list[Exception]) -> Conversation:
    """As much of the conversation as can be read. Whatever stops the reading is added to `faults`."""
    file = _checkpoint_file(path, subagent)
    if saved := _load(file):
        with suppress(Exception):  # a fault that is the log's own shows again below
            log = _CheckpointedLog(path, saved)
            return _gather(read(log, ev.WORDS), log, subagent, file)
    log = _CheckpointedLog(path, {})

    def readable() -> Iterator[ev.Event]:
        try:
            yield from read(log, ev.WORDS)
        except Exception as error:
            faults.append(error)
            log.is_read_to_a_line_break = False

    return _gather(readable(), log, subagent, file)


def _gather(events: Iterator[ev.Event], log: _CheckpointedLog, subagent: str | None, file: str) -> Conversation:
    if log.replayed_until:
        events = _without_spare_replies(events, log.replayed_until, set(log.saved["replies"]))
    conversation = Conversation(events, subagent)
    # After a rewind, a new message answers an older reply, which may not have been kept.
    if log.replayed_until and _rewinds(conversation, log.replayed_until) != log.saved["rewinds"]:
        raise CheckpointMiss
    if log.is_worth_saving():
        with suppress(OSError):
            _save(file, log.checkpoint(conversation))
    return conversation


def _without_spare_replies(events: Iterator[ev.Event], until: int, needed: set[int]) -> Iterator[ev.Event]:
    """A line that was kept for another reason may hold a reply too, which is not the one that the user answered."""
    for event in events:
        is_reply = isinstance(event, ev.Message) and event.role in _REPLIES
        if not is_reply or event.file or event.line > until or event.line in needed:
            yield event


def _rewinds(conversation: Conversation, until: int) -> list[list[int]]:
    own = (span for span in conversation.rewound if not span.file and span.first <= until)
    return sorted([span.first, min(span.last, until)] for span in own)


class _CheckpointedLog(Log):
    def __init__(self, path: str, saved: Row) -> None:
        super().__init__(path)
        self._replay = _saved_lines(path, saved) if saved else None
        self.saved = saved if self._replay is not None else {}
        self.replayed_until = self.saved.get("line", 0)
        self.notes = self.saved.get("notes", {})
        self._ends = array("q", [self.saved.get("end", 0)])
        """Where the checkpoint ends, and then where each line after it does."""
        self.is_read_to_a_line_break = False
        self._kept: dict[object, int] = dict(self.saved.get("latest", {}))

    def sibling(self, path: str) -> Log:
        return Log(path)

    def keep(self, line: int | None = None, latest_of: str | None = None) -> None:
        line = line or self.line
        self._kept[latest_of or line] = max(line, self._kept.get(latest_of, 0))

    def lines(self) -> Iterator[bytes]:
        for number, line in self._replay or ():
            self.line = number
            yield line
        self.line = self.replayed_until
        end, line = self._ends[0], b"\n"
        note_end, limit = self._ends.append, jsonl.MAX_LINE  # this loop runs for every line of a huge log
        with self.open() as file:
            file.seek(end)
            for line in iter(partial(file.readline, limit), b""):
                self.line += 1
                size = len(line)
                if size < limit:
                    end += size
                    note_end(end)
                    yield line
                else:
                    self.skip_rest(file, line)
                    end = file.tell()
                    note_end(end)
        self.is_read_to_a_line_break = line.endswith(b"\n")

    def is_worth_saving(self) -> bool:
        return self.is_read_to_a_line_break and self._ends[-1] - self._ends[0] >= MIN_NEW_BYTES

    def checkpoint(self, conversation: Conversation) -> Row:
        agents = [message for message in (*conversation.needed_replies, *conversation.agents_side) if not message.file]
        replies = [message.line for message in agents if message.role in _REPLIES]
        numbers = {*self._kept.values(), *(message.line for message in agents), *_lines_of(conversation)} - {0}
        replayed = {number: (start, size) for number, start, size in self.saved.get("lines", ())}
        lines = [[number, *(replayed.get(number) or self._place_of(number))] for number in sorted(numbers)]
        with open(self.path, "rb", buffering=0) as file:
            checksum = _checksum(file, self._ends[-1], _read_lines(file, lines))
            modified = os.fstat(file.fileno()).st_mtime_ns
        return {
            "end": self._ends[-1],
            "line": self.line,
            "modified": modified,
            "lines": lines,
            "checksum": checksum,
            "replies": replies,
            "latest": {key: line for key, line in self._kept.items() if isinstance(key, str)},
            "rewinds": _rewinds(conversation, self.line),
            "notes": self.notes,
        }

    def _place_of(self, number: int) -> tuple[int, int]:
        """The offset and size of a line. One that the reader names from its notes was not kept, and has no size."""
        index = number - self.replayed_until
        return (self._ends[index - 1], self._ends[index] - self._ends[index - 1]) if index > 0 else (0, 0)


def _lines_of(conversation: Conversation) -> Iterator[int]:
    said = (message for message in conversation.logged if message.role != ev.REPLY)
    latest = (conversation.start, conversation.todos, conversation.goal, conversation.turn_end, conversation.wakeup)
    edits = (edit for edit in conversation.edits.values() if not edit.is_in_notes)
    for event in (*said, *latest, *edits, *conversation.compactions[-1:], *conversation.rewound):
        if not event.file:
            yield event.line


def _saved_lines(path: str, saved: Row) -> list[tuple[int, bytes]] | None:
    """None unless the log has only grown since, as far as its edges, its time and the kept lines show."""
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        was_rewritten = status.st_size == saved["end"] and status.st_mtime_ns != saved["modified"]
        if status.st_size < saved["end"] or was_rewritten:
            return None
        lines = _read_lines(file, saved["lines"])
        return lines if _checksum(file, saved["end"], lines) == saved["checksum"] else None


def _read_lines(file: IO[bytes], places: list[list[int]]) -> list[tuple[int, bytes]]:
    return [(number, _read_at(file, start, size)) for number, start, size in places if size]


def _checksum(file: IO[bytes], end: int, lines: list[tuple[int, bytes]]) -> int:
    size = min(end, _EDGE_BYTES)
    checksum = crc32(
        _read_at(file, 0, size) + _read_at(file, end - size, size), os.fstat(file.fileno()).st_ino & 0xFFFF
    )
    for _, line in lines:
        checksum = crc32(line, checksum)
    return checksum


def _read_at(file: IO[bytes], start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _checkpoint_file(path: str, subagent: str | None) -> str:
    name = crc32(os.fsencode(f"{os.path.abspath(path)}\0{subagent or ''}"))
    return os.path.join(platform.state_folder(os.environ), "checkpoints", f"{name:08x}")


def _header(body: bytes) -> bytes:
    """Another installation's readers may need other lines, so its checkpoints do not match."""
    installed = os.stat(__file__).st_mtime_ns
    return f"{VERSION} {installed} {crc32(body)}".encode()


def _load(file: str) -> Row:
    try:
        with open(file, "rb") as stream:
            header, _, body = stream.read().rstrip(b"\n").partition(b"\n")
        return jsonl.mapping(json.loads(body)) if header == _header(body) else {}
    except (OSError, ValueError):
        return {}


def _save(file: str, checkpoint: Row) -> None:
    is_new = not os.path.exists(file)
    body = json.dumps(checkpoint, separators=(",", ":"))
    state.replace_private(os.environ, file, f"{_header(body.encode()).decode()}\n{body}")
    if is_new:
        state.remove_old(os.path.dirname(file))

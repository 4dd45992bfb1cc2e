"""Reads JSON Lines as agents really leave them: half-written, glued together, or with very long lines."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, TypeVar

from compactkit.core.events import Event

Row = dict[str, Any]
AnyEvent = TypeVar("AnyEvent", bound=Event)
MAX_LINE = 64 << 20
MAX_DOCUMENT = 256 << 20
_MAX_FALSE_STARTS = 50
_MAX_COUNT = 10**15
_SKIP_BYTES = 1 << 20
_OPENING_BYTES = 64

_FIRST_BLOCK_BYTES = 4 * 1024
_MAX_BLOCK_BYTES = 1 << 20


class Log:
    """One pass over one file. The command line's subclass brings a faster parser and opens `.zst`."""

    buffer = 1 << 16  # a buffer of 128 KiB or more made reading three times slower on some CPUs
    replayed_until = 0
    """With a checkpoint, `lines` gives only the kept lines up to this one. See `core/checkpoint.py`."""

    def __init__(self, path: str, offset: int = 0) -> None:
        self.path, self.offset = path, offset
        self.line = 0
        self.damaged = 0  # lines that are not whole records
        self.oversized = 0  # lines over the limit
        self.notes: Row = {}
        """A reader's state that a checkpoint should save: ids, paths and line numbers, and never anyone's words."""

    def open(self) -> IO[bytes]:
        return open(self.path, "rb", buffering=self.buffer)

    def loads(self, data: bytes) -> Any:
        return json.loads(data)

    def keep(self, line: int | None = None, latest_of: str | None = None) -> None:
        """Asks a checkpoint to replay this line, or the current one. Of lines with one `latest_of`, only the last."""

    def sibling(self, path: str) -> Log:
        """Another file of the same session."""
        return type(self)(path)

    def lines(self) -> Iterator[bytes]:
        self.line = 0
        with self.open() as file:
            if self.offset:
                file.seek(self.offset)
            for line in iter(partial(file.readline, MAX_LINE), b""):
                self.line += 1
                if len(line) < MAX_LINE:
                    yield line
                else:
                    self.skip_rest(file, line)

    def skip_rest(self, file: IO[bytes], line: bytes) -> None:
        """Moves past a line that is over the limit."""
        self.oversized += 1
        while line and not line.endswith(b"\n"):
            line = file.readline(_SKIP_BYTES)

    def rows(self, bulk: Callable[[bytes], object] | None = None, opener: bytes = b"") -> Iterator[Row]:
        """Every record, less the lines that `bulk` picks out, unless `opener` shows a second record on them."""
        for line in self.lines():
            if not (bulk and bulk(line) and line.find(opener, 1) < 0):
                yield from self.records(line)

    def records(self, line: bytes) -> list[Row]:
        try:
            row = self.loads(line)
        except (ValueError, RecursionError):
            return self._salvage(line.decode("utf-8-sig", "replace").strip())
        return [row] if isinstance(row, dict) else []

    def document(self) -> Row | None:
        """The whole file, if it is one JSON object laid out over many lines."""
        with self.open() as file:
            data = file.readline(_OPENING_BYTES)
            if data.strip(b"\xef\xbb\xbf \t\r\n") != b"{":
                return None
            data += file.read(MAX_DOCUMENT - len(data))
        if len(data) == MAX_DOCUMENT:
            raise ValueError(f"the file is one JSON document of over {MAX_DOCUMENT >> 20} MiB")
        return mapping(json.loads(data))

    def stamp(self, event: AnyEvent, time: object, subagent: object = None) -> AnyEvent:
        """Notes where and when the event was logged."""
        event.line = self.line
        event.time = string(time) or None
        event.subagent = string(subagent) or None
        return event

    def _salvage(self, text: str) -> list[Row]:
        """The whole records on a damaged line."""
        rows: list[Row] = []
        decoder = json.JSONDecoder(strict=False)
        whole_until = false_starts = 0
        start = text.find('{"')
        while start >= 0 and false_starts < _MAX_FALSE_STARTS:
            try:
                row, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                false_starts += 1
                end = start + 1
            else:
                # Any other object in the middle of the line is nested in a broken record.
                ends_like_a_record = end == len(text) or text[end] == "{"
                follows_a_record = start <= whole_until + 1 and not false_starts
                if ends_like_a_record or follows_a_record:
                    rows.append(row)
                    whole_until = end
            start = text.find('{"', end)
        if false_starts or whole_until < len(text):
            self.damaged += 1
        return rows


# A field may hold anything, so readers take values through these.


def mapping(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def nested(value: object, keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = mapping(value).get(key)
    return value


def mappings(value: object) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def count(value: object) -> int | None:
    if type(value) is int and 0 <= value < _MAX_COUNT:  # the usual case, at half the cost
        return value
    return int(value) if isinstance(value, (int, float)) and 0 <= value < _MAX_COUNT else None


def total(fields: Row, *keys: str) -> int:
    result = 0
    for key in keys:  # a plain loop is twice as fast as `sum`, and this runs for every request
        value = fields.get(key)
        if value:
            result += count(value) or 0
    return result


def text_of(content: object) -> str:
    """A string, or the text blocks of a list."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in mappings(content) if isinstance(block.get("text"), str))


def call_text(name: object, arguments: object) -> str:
    """A tool call as searchable text, with its strings unescaped."""
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    parts = (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values)
    return f"{string(name)}: " + "\n".join(parts)


def unfinished(items: object, label: str) -> list[str]:
    done = ("completed", "cancelled", "deleted", "done")
    return [string(item.get(label)) for item in mappings(items) if item.get("status") not in done]


def last_rows(log: Log, needles: tuple[bytes, ...], limit: int) -> Iterator[Row]:
    """The records, newest first, on those lines in the last `limit` bytes that hold one of the needles."""
    parser = log.sibling(log.path)  # so that `log` does not count a damaged line twice
    for block in _blocks(log, limit):
        if any(needle in block for needle in needles):
            for line in reversed(block.split(b"\n")):
                if any(needle in line for needle in needles):
                    yield from reversed(parser.records(line))


def _blocks(log: Log, limit: int) -> Iterator[bytes]:
    """Runs of whole lines, the last run first."""
    with log.open() as file:
        if not file.seekable():  # a compressed log can only be read forwards
            whole = file.read(limit)
            if len(whole) < limit:
                yield whole
            return
        end = file.seek(0, os.SEEK_END)
        floor = max(0, end - limit)
        size, rest_of_line = _FIRST_BLOCK_BYTES, b""
        while end > floor:
            start = file.seek(max(floor, end - size))
            block = file.read(end - start) + rest_of_line
            if start > 0:
                rest_of_line, _, block = block.partition(b"\n")
            yield block
            end, size = start, min(2 * size, _MAX_BLOCK_BYTES)

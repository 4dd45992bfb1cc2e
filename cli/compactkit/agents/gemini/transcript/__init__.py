"""Gemini CLI's chats: JSON Lines, or one JSON document in older releases."""

from __future__ import annotations

import os
from collections.abc import Iterator

from compactkit.agents.gemini.transcript import typed
from compactkit.agents.gemini.transcript.compressions import ACKNOWLEDGEMENT, Compressions
from compactkit.agents.gemini.transcript.history import History
from compactkit.agents.gemini.transcript.tools import Tools
from compactkit.agents.gemini.transcript.typed import NOTE
from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, mapping, mappings, string, text_of, total

__all__ = ["ACKNOWLEDGEMENT", "NOTE", "project_of", "read", "recognises"]

_MAX_PATH = 4096


def recognises(row: Row) -> bool:
    return "sessionId" in row and "projectHash" in row


def read(log: Log, want: str) -> Iterator[ev.Event]:
    reader = _Reader(log, want)
    document = log.document()
    for row in [document] if document else log.rows():
        yield from reader.take(row)
        if title := string(mapping(row.get("$set") or row).get("summary")):
            yield ev.Title(title)
        for message in mappings(row.get("messages")):
            reader.compressions.is_one_document = True
            log.line += 1  # in a document, a message's number stands in for its line
            yield from reader.take(message)
    yield from reader.history.finish()
    yield from reader.tools.work()


class _Reader:
    def __init__(self, log: Log, want: str) -> None:
        self.log = log
        self.start: ev.Start | None = None
        self.seen: set[tuple[str, str]] = set()
        self.compressions = Compressions(log)
        self.history = History(log)
        self.tools = Tools(log, self._is_first, want)

    def take(self, row: Row) -> list[ev.Event]:
        if recognises(row) and not self.start:
            self.start = _start(row, self.log.path)
            return [self.log.stamp(self.start, row.get("startTime"))]
        if compression := self.compressions.take(row):
            if compression.summary is not None:
                self.history.drop_summary()
            return [*self.history.release(), self.log.stamp(compression, row.get("timestamp"))]
        events = [self.log.stamp(event, row.get("timestamp")) for event in self._events_in(row)]
        return self.history.take(row, events)

    def _is_first(self, name: object, part: str) -> bool:
        """A repeated id is an update, which repeats what the message or call already had."""
        key = (string(name), part)
        is_first = not key[0] or key not in self.seen
        self.seen.add(key)
        return is_first

    def _events_in(self, row: Row) -> list[ev.Event]:
        if row.get("type") == "gemini":
            return self._from_agent(row)
        if row.get("type") != "user" or not self._is_first(row.get("id"), "text"):
            return []
        messages = typed.messages_in(row, in_subagent=bool(self.start and self.start.owner))
        if messages:
            self.compressions.in_tool_loop = False
        return list(messages)

    def _from_agent(self, row: Row) -> list[ev.Event]:
        events: list[ev.Event] = []
        tokens = mapping(row.get("tokens"))
        if total(tokens, "input") and self._is_first(row.get("id"), "tokens"):
            model = string(row.get("model")) or None
            usage = ev.Usage(total(tokens, "input"), total(tokens, "cached"), total(tokens, "output"), model)
            self.compressions.requested(usage.tokens)
            events.append(usage)
        text = text_of(row.get("content"))
        if text and text != ACKNOWLEDGEMENT and self._is_first(row.get("id"), "text"):
            events.append(ev.Message(ev.REPLY, text))
        for call in mappings(row.get("toolCalls")):
            self.compressions.in_tool_loop = True
            events += self.tools.take(call)
        return events


def _start(header: Row, path: str) -> ev.Start:
    session = string(header.get("sessionId"))
    folder = os.path.dirname(os.path.abspath(path))
    if header.get("kind") != "subagent":
        return ev.Start(session or None, project_of(os.path.dirname(folder)))
    chats, parent = os.path.split(folder)
    return ev.Start(parent, project_of(os.path.dirname(chats)), owner=session)


def project_of(folder: str) -> str | None:
    """The project that a folder under `~/.gemini/tmp` belongs to."""
    try:
        with open(os.path.join(folder, ".project_root"), encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_PATH).strip() or None
    except OSError:
        return None

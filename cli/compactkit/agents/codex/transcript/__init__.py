"""Codex's rollout files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from compactkit.agents.codex.transcript.additions import additions_in
from compactkit.agents.codex.transcript.compactions import Compactions
from compactkit.agents.codex.transcript.goals import Goals
from compactkit.agents.codex.transcript.messages import Messages
from compactkit.agents.codex.transcript.runs import Runs
from compactkit.agents.codex.transcript.tools import Tools
from compactkit.agents.codex.transcript.turns import Turns
from compactkit.core import events as ev
from compactkit.core import forks
from compactkit.core.jsonl import Log, Row, count, mapping, nested, string

_BULK = re.compile(rb'.{0,120}"payload":\{"type":"(?:\w+_output|reasoning|exec_command_end|mcp_tool_call_end)"')
_COMMAND_ITEM = re.compile(rb'.{0,120}"payload":\{"type":"item_completed",[^{]{0,200}\{"type":"CommandExecution"')
_RECORD_OPENING = b'{"timestamp":"'
_ENVELOPES = ("event_msg", "response_item")
"""Records whose kind is in their payload."""


def recognises(row: Row) -> bool:
    return "payload" in row and row.get("type") in ("session_meta", "compacted", "turn_context", *_ENVELOPES)


def read(log: Log, want: str) -> Iterator[ev.Event]:
    return _Reader(log, want).events()


class _Reader:
    def __init__(self, log: Log, want: str, end: int | None = None, depth: int = 0) -> None:
        """To read a fork's parent, `end` is the ordinal at which the fork was made."""
        self.log = log
        self.want = want
        self.end = end
        self.depth = depth
        self.wants_words = want in (ev.WORDS, ev.EVERYTHING)
        self.has_started = False
        self.first_own_ordinal = 0  # a forked subagent's file begins with a copy of its parent's
        self.compactions = Compactions(log)
        self.turns = Turns(log)
        self.goals = Goals(log, self.turns)
        self.messages = Messages(log, self.turns, home_of(log.path))
        self.tools = Tools(log, self.goals, with_traffic=want == ev.EVERYTHING)
        self.runs = Runs(log)

    def events(self) -> Iterator[ev.Event]:
        can_skip = None if self.want == ev.EVERYTHING else self._is_bulk
        for row in self.log.rows(can_skip, _RECORD_OPENING):
            ordinal = count(row.get("ordinal"))
            if ordinal is not None and self.end is not None and ordinal >= self.end:
                break
            if row.get("type") == "session_meta" and not self.has_started:
                yield from self._begin(row)
            elif ordinal is None or ordinal >= self.first_own_ordinal:
                for event in self._row(row):
                    yield self.log.stamp(event, event.time or row.get("timestamp"))
        yield from self.compactions.finish()
        yield from self.runs.newest()
        yield from self.tools.edits()
        yield from self.turns.events()

    def _is_bulk(self, line: bytes) -> bool:
        if _BULK.match(line):
            return not (self.tools.awaits(line) or (self.want == ev.WORDS and self.runs.needs(line)))
        return bool(_COMMAND_ITEM.match(line)) and b'"status":"completed"' in line

    def _row(self, row: Row) -> Iterator[ev.Event]:
        payload = mapping(row.get("payload"))
        kind = string(payload.get("type") if row.get("type") in _ENVELOPES else row.get("type"))
        yield from self.compactions.take(kind, payload, row)
        if self.wants_words:
            self.turns.take(kind, payload)
            yield from self.messages.take(kind, payload)
            yield from self.goals.take(kind, payload)
            yield from self.tools.take(kind, payload)
        if self.want == ev.WORDS:
            self.runs.take(kind, payload, row.get("timestamp"))
            yield from additions_in(kind, payload)

    def _begin(self, row: Row) -> Iterator[ev.Event]:
        self.has_started = True
        meta = mapping(row.get("payload"))
        start = _start(meta)
        start.branch = string(nested(meta, ("git", "branch"))) or None
        self.first_own_ordinal = count(meta.get("subagent_history_start_ordinal")) or 0
        self.messages.in_subagent = bool(start.owner)
        yield self.log.stamp(start, row.get("timestamp"))
        if self.wants_words and not start.owner and self.depth < forks.MAX_DEPTH:
            yield from self._inherited(mapping(meta.get("history_base")))

    def _inherited(self, base: Row) -> Iterator[ev.Event]:
        """A fork copies nothing, so what was said before it is in its parent's file."""
        path = find_thread(self.log.path, string(base.get("thread_id")))
        if not path:
            return
        forked_at = count(base.get("end_ordinal_exclusive"))
        parent = _Reader(self.log.sibling(path), self.want, forked_at, self.depth + 1)
        yield from forks.inherited(parent.events(), path)
        self.messages.continue_from(parent.messages)


def home_of(log: str) -> str:
    """Codex's own folder, or the log's folder if the log was copied out of it."""
    folder = os.path.dirname(os.path.abspath(log))
    return re.sub(r"[/\\](archived_sessions|sessions([/\\]\d+){3})$", "", folder)


def _start(meta: Row) -> ev.Start:
    thread = string(meta.get("id")) or None
    cwd = string(meta.get("cwd")) or None
    source = mapping(meta.get("source"))
    if "subagent" not in source and meta.get("thread_source") != "subagent":
        return ev.Start(thread, cwd)
    parent = meta.get("session_id") or nested(source, ("subagent", "thread_spawn", "parent_thread_id"))
    return ev.Start(string(parent) or thread, cwd, owner=thread)


def find_thread(other_log: str, thread: str) -> str | None:
    """The log of a thread, in the same installation of Codex as `other_log`."""
    if not re.fullmatch("[0-9a-f-]+", thread):
        return None
    from glob import escape, glob

    for folder in ("sessions/*/*/*", "archived_sessions", ""):
        for path in glob(os.path.join(escape(home_of(other_log)), folder, f"rollout-*-{thread}.jsonl*")):
            return path
    return None

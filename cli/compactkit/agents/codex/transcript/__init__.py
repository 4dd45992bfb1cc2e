"""Reads Codex's rollout files, with their model requests and compactions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from compactkit.agents.codex.transcript import messages
from compactkit.agents.codex.transcript.messages import TURN_ENDS, Goals, Messages, Turns, additions_in, trigger_of
from compactkit.agents.codex.transcript.tools import CALLS, Runs, Tools
from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, count, mapping, nested, string, text_of, total

_MESSAGES = ("user_message", "agent_message", "UserMessage", "AgentMessage", "Plan")

_BULK = re.compile(rb'.{0,120}"payload":\{"type":"(?:\w+_output|reasoning|exec_command_end|mcp_tool_call_end)"')
_COMMAND_ITEM = re.compile(rb'.{0,120}"payload":\{"type":"item_completed",[^{]{0,200}\{"type":"CommandExecution"')
_RECORD_OPENING = b'{"timestamp":"'
_ENVELOPES = ("event_msg", "response_item")
"""Records whose kind is in their payload."""


class Compactions:
    """A request is held back one step, as it may prove to be the summariser's own.

    The notes hold what decides whether the last compaction's brief arrived, which is all that a hook asks.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._saved: Row = log.notes.get("compactions", {})
        self._context_size: int | None = self._saved.get("context_size")
        self._has_usage_records: bool = self._saved.get("has_usage_records", False)
        self._held = ev.Usage(*self._saved["held"]) if self._saved.get("held") else None
        self._held_response: str = self._saved.get("held_response", "")
        self._model: str | None = None
        self._last: ev.Compaction | None = None
        self._waiting: ev.Compaction | None = None  # for the first request after it
        self._in_this_turn: list[ev.Compaction] = []
        self._turn_has_messages = False
        self._in_tool_loop = False
        self._suspected_failure: ev.Compaction | None = None
        self._retried_failure: ev.Compaction | None = None

    def take(self, kind: str, payload: Row, row: Row) -> Iterator[ev.Event]:
        item_kind = nested(payload, ("item", "type")) if kind == "item_completed" else None
        if self._log.line <= self._log.replayed_until:
            if kind == "compacted":
                yield self._replayed(payload, row)
        elif kind == "token_usage_record":
            self._has_usage_records = True
            yield from self._request(string(payload.get("response_id")), mapping(payload.get("usage")), row)
        elif kind == "token_count":
            yield from self._token_count(mapping(nested(payload, ("info", "last_token_usage"))), row)
        elif kind == "compacted":
            yield from self._compacted(payload, row)
        elif kind == "turn_context":
            self._model = string(payload.get("model")) or self._model
        elif kind == "task_started":
            self._in_this_turn, self._in_tool_loop = [], False
            self._turn_has_messages = bool(trigger_of(payload))
        elif kind in TURN_ENDS:
            yield from self._turn_ended(payload, row)
        elif kind in CALLS or ((item_kind or kind) in _MESSAGES and "recipient" not in payload):
            self._turn_has_messages = True
            self._in_tool_loop = kind in CALLS
        elif self._waiting and item_kind == "ContextCompaction":
            duration = total(payload, "completed_at_ms") - total(payload, "started_at_ms")
            self._waiting.duration_ms = count(duration) or None
        elif self._waiting and kind == "message" and payload.get("role") == "developer" and not self._held:
            _note_hook_text(self._waiting, payload)

    def finish(self) -> Iterator[ev.Event]:
        held = self._held
        self._log.notes["compactions"] = {
            "context_size": self._context_size,
            "has_usage_records": self._has_usage_records,
            "held": held and [held.tokens, held.cached, held.output],
            "held_response": self._held_response,
            "brief": self._last and self._last.brief,
            "is_waiting": bool(self._waiting),
        }
        return self._release_request()

    def _replayed(self, payload: Row, row: Row) -> ev.Compaction:
        self._last = _compaction(payload, row)
        self._last.brief = self._saved["brief"]
        self._waiting = self._last if self._saved["is_waiting"] else None
        return self._last

    def _release_request(self) -> Iterator[ev.Event]:
        usage, self._held = self._held, None
        if not usage:
            return
        self._context_size = usage.tokens + usage.output
        self._suspected_failure = None
        if self._waiting:
            self._waiting.followed_by(usage.tokens)
            self._waiting = None
        yield usage

    def _request(self, response: str, usage: Row, row: Row) -> Iterator[ev.Event]:
        yield from self._release_request()
        tokens, cached = total(usage, "input_tokens"), total(usage, "cached_input_tokens")
        self._held = ev.Usage(tokens, cached, total(usage, "output_tokens"), self._model)
        self._held.time = string(row.get("timestamp")) or None
        self._held_response = response

    def _token_count(self, usage: Row, row: Row) -> Iterator[ev.Event]:
        is_estimate = not total(usage, "input_tokens")
        is_repeat = total(usage, "input_tokens", "output_tokens") == self._context_size
        if is_estimate:
            if self._waiting and self._waiting.tokens_after is None:
                self._waiting.tokens_after = count(usage.get("total_tokens"))
        elif not self._has_usage_records and not is_repeat:  # older releases log requests only in this way
            yield from self._request("", usage, row)
            yield from self._release_request()

    def _compacted(self, payload: Row, row: Row) -> Iterator[ev.Event]:
        self._log.keep(latest_of="compaction")
        if self._held_response == string(payload.get("compaction_response_id")):
            self._held = None
        yield from self._release_request()
        event = _compaction(payload, row)
        event.tokens_before = self._context_size
        # A failed compaction is logged like any API error. It shows only when Codex next compacts the same context.
        self._retried_failure = self._suspected_failure or self._retried_failure
        self._suspected_failure = None
        self._last = self._waiting = event
        self._in_this_turn.append(event)
        yield event

    def _turn_ended(self, payload: Row, row: Row) -> Iterator[ev.Event]:
        if not self._turn_has_messages:  # /compact is a turn of its own
            for event in self._in_this_turn:
                if event.trigger:
                    event.trigger = "manual"
        elif self._retried_failure:
            yield self._retried_failure
        self._retried_failure = None
        yield from self._release_request()
        if payload.get("error") and self._in_tool_loop and not self._in_this_turn:
            failure = ev.Compaction("auto", outcome="failed")
            failure.time = string(row.get("timestamp")) or None
            failure.tokens_before = self._context_size
            failure.reason = "the turn ended in an error while a compaction was due"
            self._suspected_failure = failure


def _compaction(payload: Row, row: Row) -> ev.Compaction:
    # The trigger of a compaction cannot be told in the older logs, which have no ordinals.
    event = ev.Compaction("auto" if "ordinal" in row else None)
    event.id = string(payload.get("window_id")) or string(row.get("timestamp")) or None
    event.summary = string(payload.get("message")) or None
    event.encrypted = not event.summary
    event.kept = tuple(messages.carried_over(payload))
    return event


def _note_hook_text(compaction: ev.Compaction, message: Row) -> None:
    text = text_of(message.get("content"))
    if ev.MARKER in text or "hooks.additional_context" in messages.content_kinds(message):
        compaction.hook_sent(text, cut="tokens truncated" in text and "Full hook output" in text)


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
        if self.wants_words and not start.owner and self.depth < ev.MAX_FORK_DEPTH:
            yield from self._inherited(mapping(meta.get("history_base")))

    def _inherited(self, base: Row) -> Iterator[ev.Event]:
        """A fork copies nothing, so what was said before it is in its parent's file."""
        path = find_thread(self.log.path, string(base.get("thread_id")))
        if not path:
            return
        forked_at = count(base.get("end_ordinal_exclusive"))
        parent = _Reader(self.log.sibling(path), self.want, forked_at, self.depth + 1)
        yield from ev.inherited(parent.events(), path)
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

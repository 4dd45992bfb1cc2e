"""The transcript that VS Code names to a hook. Its rows look like Copilot CLI's, and show no compaction."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cached_property

from compactkit.agents.vscode.transcript.common import (
    TERMINAL_TOOL,
    arguments_of,
    call_events,
    request_event,
    run_events,
    saved_failures,
    workspace_folder,
)
from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, mapping, mappings, string
from compactkit.core.runs import failure

SUBAGENT_TOOL = "runSubagent"
_STORAGE = os.path.join(os.pardir, os.pardir, os.pardir)
"""The way from `GitHub.copilot-chat/transcripts/ID.jsonl` to the workspace's storage."""


def is_first_row(row: Row) -> bool:
    return row.get("type") == "session.start" and "vscodeVersion" in mapping(row.get("data"))


def read(log: Log, rows: Iterable[Row], want: str) -> Iterator[ev.Event]:
    agent = _AgentsSide(log, want)
    blocked = _BlockedPrompts(log)
    for row in rows:
        kind, data = row.get("type"), mapping(row.get("data"))
        blocked.take(kind)
        events: Iterable[ev.Event] = ()
        if kind == "session.start":
            cwd = workspace_folder(os.path.normpath(os.path.join(log.path, _STORAGE)))
            events = [ev.Start(string(data.get("sessionId")) or None, cwd, records_compactions=False)]
        elif kind == "user.message":
            events = agent.prompted(string(data.get("content")))
        elif kind == "assistant.message":
            events = agent.replied(data)
        elif kind == "tool.execution_start":
            events = agent.called(data)
        elif kind == "tool.execution_complete":
            events = agent.finished(data)
        for event in events:
            yield log.stamp(event, row.get("timestamp"))
    yield from blocked.events()


class _BlockedPrompts:
    """A prompt is logged before the hooks run. If one of them blocks it, the next prompt comes with no turn between.

    Its state is line numbers, so it lives in the log's notes.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._state: Row = log.notes.setdefault("blocked", {"lines": [], "waiting": 0, "logs_turns": False})

    def take(self, kind: object) -> None:
        state = self._state
        if self._log.line <= self._log.replayed_until:
            return
        if kind == "user.message":
            if state["waiting"]:
                state["lines"].append(state["waiting"])
            state["waiting"] = self._log.line
        elif kind == "assistant.turn_start":
            state.update(waiting=0, logs_turns=True)
        elif kind == "assistant.message":
            state["waiting"] = 0

    def events(self) -> list[ev.Event]:
        return [ev.Rewound(line, line) for line in self._state["lines"] if self._state["logs_turns"]]


class _AgentsSide:
    """A subagent's rows stand unmarked among its parent's, from its task to the end of the call that started it."""

    def __init__(self, log: Log, want: str) -> None:
        self._log, self._want = log, want
        self._tasks: dict[str, str] = {}
        """The call that gave each task, by its text."""
        self._running_subagents: set[str] = set()

    def prompted(self, text: str) -> Iterator[ev.Event]:
        if text.strip() in self._tasks:
            self._log.keep()
            self._running_subagents.add(self._tasks[text.strip()])
            return
        if self._running_subagents:  # a cancelled call is never completed
            self._log.keep()
            self._running_subagents.clear()
        yield request_event(text)

    def replied(self, data: Row) -> Iterator[ev.Event]:
        text, calls = string(data.get("content")), mappings(data.get("toolRequests"))
        if not self._running_subagents or self._want != ev.WORDS:
            yield ev.Message(ev.REPLY, text)
            if not calls:
                yield ev.TurnEnd()
        elif not calls:  # the parent gets only a subagent's last message
            yield ev.Message(ev.REPORT, text)
        for call in calls:
            if call.get("name") == SUBAGENT_TOOL:
                self._tasks[string(arguments_of(call).get("prompt")).strip()] = string(call.get("toolCallId"))
                self._log.keep()

    def called(self, data: Row) -> Iterator[ev.Event]:
        call, name, arguments = string(data.get("toolCallId")), string(data.get("toolName")), arguments_of(data)
        yield from call_events(name, arguments, self._want)
        if self._want == ev.WORDS and not self._running_subagents:
            yield from run_events(call, name, arguments)
            if name == TERMINAL_TOOL and call in self._failures:
                yield self._failures.pop(call)

    def finished(self, data: Row) -> Iterator[ev.Event]:
        call = string(data.get("toolCallId"))
        if call in self._running_subagents:
            self._log.keep()
            self._running_subagents.remove(call)
        if self._want == ev.WORDS and data.get("success") is False:
            yield failure("the log does not say why", call)

    @cached_property
    def _failures(self) -> dict[str, ev.Message]:
        saved = os.path.join(self._log.path, _STORAGE, "chatSessions", os.path.basename(self._log.path))
        return saved_failures(self._log.sibling(os.path.normpath(saved)))

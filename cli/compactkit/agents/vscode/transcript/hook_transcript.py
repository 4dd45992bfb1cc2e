"""The transcript that VS Code names to a hook. Its rows look like Copilot CLI's, and show no compaction."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from compactkit.agents.vscode.transcript.common import arguments_of, call_events, request_event, workspace_folder
from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, mapping, mappings, string

SUBAGENT_TOOL = "runSubagent"
_STORAGE = os.path.join(os.pardir, os.pardir, os.pardir)
"""The way from `GitHub.copilot-chat/transcripts/ID.jsonl` to the workspace's storage."""


def is_first_row(row: Row) -> bool:
    return row.get("type") == "session.start" and "vscodeVersion" in mapping(row.get("data"))


def read(log: Log, rows: Iterable[Row], want: str) -> Iterator[ev.Event]:
    tasks: set[str] = set()
    blocked = _BlockedPrompts(log)
    for row in rows:
        kind, data = row.get("type"), mapping(row.get("data"))
        blocked.take(kind)
        events: Iterable[ev.Event] = ()
        if kind == "session.start":
            cwd = workspace_folder(os.path.normpath(os.path.join(log.path, _STORAGE)))
            events = [ev.Start(string(data.get("sessionId")) or None, cwd, records_compactions=False)]
        elif kind == "user.message":
            text = string(data.get("content"))
            # A subagent's task is logged like a prompt.
            events = [] if text.strip() in tasks else [request_event(text)]
        elif kind == "assistant.message":
            events = _reply(log, data, tasks)
        elif kind == "tool.execution_start":
            events = call_events(string(data.get("toolName")), arguments_of(data), want)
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


def _reply(log: Log, data: Row, tasks: set[str]) -> Iterator[ev.Event]:
    yield ev.Message(ev.REPLY, string(data.get("content")))
    calls = mappings(data.get("toolRequests"))
    if not calls:
        yield ev.TurnEnd()
    for call in calls:
        if call.get("name") == SUBAGENT_TOOL:
            tasks.add(string(arguments_of(call).get("prompt")).strip())
            log.keep()

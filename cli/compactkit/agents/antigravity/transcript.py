"""Antigravity's transcripts, from a public sample and its users' reports, untested."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, call_text, mapping, mappings, string
from compactkit.core.runs import failure, shell_run
from compactkit.core.text import inside_tag

SHORTENED_LOG, FULL_LOG = "transcript.jsonl", "transcript_full.jsonl"
_OPENING_CHECKPOINT = "{{ CHECKPOINT 0 }}"
"""It stands near the start of every conversation, and is no compaction. The gate skips it too."""
_FAILED = r"The command failed with exit code: -?\d+"
_OUTPUT_HEADING = r"(?m)^\s*(?:Output|Stdout|Stderr):"


def recognises(row: Row) -> bool:
    return "step_index" in row and "source" in row


def fullest_log(path: str) -> str:
    """The usual transcript truncates long messages. Some releases write a whole one beside it."""
    folder, name = os.path.split(path)
    full = os.path.join(folder, FULL_LOG)
    return full if name == SHORTENED_LOG and os.path.isfile(full) and os.path.getsize(full) else path


def read(log: Log, want: str) -> Iterator[ev.Event]:
    turn_end = None
    runs = _Runs()
    for number, row in enumerate(log.rows()):
        time = row.get("created_at")
        if number == 0:
            yield log.stamp(ev.Start(_conversation_id(log.path), None), time)
        agents_side = runs.take(row, log.line) if want == ev.WORDS else []
        for event in (*_events(row), *agents_side):
            yield log.stamp(event, time)
        if row.get("source") == "MODEL":
            # No record ends a turn, and the model sometimes goes on after a reply that calls no tool.
            log.keep(latest_of="model step")
            may_be_last = row.get("type") == "PLANNER_RESPONSE" and not row.get("tool_calls")
            turn_end = log.stamp(ev.TurnEnd(certain=False), time) if may_be_last else None
    if turn_end:
        yield turn_end


class _Runs:
    """A result does not name its call, so a failure counts only after a step that ran one command."""

    def __init__(self) -> None:
        self._awaited = ""

    def take(self, row: Row, line: int) -> list[ev.Message]:
        if row.get("type") == "RUN_COMMAND":
            return self._result(string(row.get("content")))
        arguments = (mapping(call.get("args")) for call in mappings(row.get("tool_calls")))
        commands = [_unquoted(string(given["CommandLine"])) for given in arguments if "CommandLine" in given]
        if commands:
            self._awaited = str(line) if len(commands) == 1 else ""
        return [shell_run(command, self._awaited) for command in commands]

    def _result(self, text: str) -> list[ev.Message]:
        header, *parts = re.split(_OUTPUT_HEADING, text)
        status = re.search(_FAILED, header)
        if not status or not self._awaited:
            return []
        return [failure("\n".join(parts).strip() or status[0], self._awaited)]


def _unquoted(argument: str) -> str:
    """Some releases log each argument as JSON."""
    try:
        return string(json.loads(argument)) or argument
    except (ValueError, RecursionError):
        return argument


def _conversation_id(path: str) -> str | None:
    folder = re.search(r"([^/]+)/\.system_generated/", path)
    return folder[1] if folder else None


def _events(row: Row) -> Iterator[ev.Event]:
    kind, source, text = row.get("type"), row.get("source"), string(row.get("content"))
    if kind == "CHECKPOINT" and not text.startswith(_OPENING_CHECKPOINT):
        compaction = ev.Compaction(None)
        compaction.summary = text
        compaction.verified = False  # nobody has confirmed that every later checkpoint is one
        yield compaction
    elif kind == "USER_INPUT" and source == "USER_EXPLICIT":
        yield ev.Message(ev.PROMPT, inside_tag("USER_REQUEST", text))
    elif source == "MODEL":
        yield ev.Message(ev.REPLY if kind == "PLANNER_RESPONSE" else ev.OUTPUT, text)
        for call in mappings(row.get("tool_calls")):
            yield ev.Message(ev.CALL, call_text(call.get("name"), call.get("args")))
            if target := string(mapping(call.get("args")).get("TargetFile")):
                yield ev.Edit(target.strip('"'))

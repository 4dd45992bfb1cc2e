"""Tool calls and their results: edits, commands, failures, to-dos, and the user's answers."""

from __future__ import annotations

import re
import shlex
from collections import deque
from typing import Any

from compactkit.agents.codex.transcript.messages import Goals, decoded
from compactkit.core import events as ev
from compactkit.core.conversation import NEWEST_KEPT
from compactkit.core.dialogue.quote import dialog_answer, options_of
from compactkit.core.jsonl import Log, Row, call_text, mapping, mappings, nested, string, text_of, unfinished
from compactkit.core.runs import failure, mcp_run, shell_run

CALLS = ("function_call", "custom_tool_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
_ASK = "request_user_input"
_NOTE = "user_note: "

_SHELLS = ("exec_command", "shell_command", "shell")
_POLL = "write_stdin"
_MCP = "mcp__"
_OUTPUT_HEADING = "\nOutput:"
_EXITED_BADLY = r"(?:Process exited with code|Exit code:) -?[1-9]"
_STILL_RUNNING = r"Process running with session ID (\d+)"
_NOT_STARTED = r"(?:exec_command|exec command) (?:failed|rejected)"
_TELLING = re.compile(f"{_EXITED_BADLY}|{_STILL_RUNNING}|{_NOT_STARTED}".encode())
_HEADER_BYTES = 400
"""A result's line has its call's id and its exit status within this many bytes."""


class Tools:
    def __init__(self, log: Log, goals: Goals, with_traffic: bool) -> None:
        self._log = log
        self._goals = goals
        self._with_traffic = with_traffic
        self._edits: dict[str, int] = log.notes.setdefault("edits", {})
        """The line of each file's last edit, oldest first."""
        self._awaited: dict[str, tuple[str, Row]] = {}
        """The name and arguments of each call whose result matters, by the call's id."""

    def awaits(self, line: bytes) -> bool:
        return any(call.encode(errors="replace") in line for call in self._awaited)

    def take(self, kind: str, payload: Row) -> list[ev.Event]:
        if kind in CALLS:
            return self._call(payload)
        if kind in RESULTS:
            return self._result(payload)
        if kind in ("patch_apply_end", "item_completed") and self._log.line > self._log.replayed_until:
            self._patched(mapping(payload.get("item")) or payload)
        return []

    def edits(self) -> list[ev.Edit]:
        """Once the whole log has been read."""
        return [ev.noted_edit(path, line) for path, line in self._edits.items()]

    def _patched(self, patch: Row) -> None:
        if patch.get("success") is False or patch.get("status") in ("failed", "declined"):
            return
        for path in mapping(patch.get("changes")):
            self._edits.pop(path, None)
            self._edits[path] = self._log.line

    def _call(self, call: Row) -> list[ev.Event]:
        name = string(call.get("name"))
        arguments = call.get("arguments") or call.get("input")
        if call.get("type") == "function_call":
            arguments = decoded(string(arguments))
        events: list[ev.Event] = []
        if self._with_traffic:
            events.append(ev.tool_message(ev.CALL, call_text(name, arguments), string(call.get("call_id"))))
        if string(call.get("namespace")).startswith("mcp__"):  # a server may give its tool any name
            return events
        if name == "update_plan":
            events.append(ev.Todos(unfinished(mapping(arguments).get("plan"), "step")))
        elif name == "create_goal":
            self._goals.created_by_agent(string(mapping(arguments).get("objective")))
        elif name in (_ASK, "update_goal"):
            self._log.keep()
            self._awaited[string(call.get("call_id"))] = name, mapping(arguments)
        return events

    def _result(self, result: Row) -> list[ev.Event]:
        output = text_of(result.get("output"))
        call_id = string(result.get("call_id"))
        events: list[ev.Event] = [ev.tool_message(ev.OUTPUT, output, call_id)] if self._with_traffic else []
        awaited = self._awaited.pop(call_id, None)
        if not awaited:
            return events
        self._log.keep()
        name, arguments = awaited
        outcome = mapping(decoded(output))
        if name == _ASK:
            return [*events, *_answers(mappings(arguments.get("questions")), outcome)]
        return [*events, *self._goals.updated(mapping(outcome.get("goal")))]


def _answers(questions: list[Row], outcome: Row) -> list[ev.Message]:
    answers = []
    for question in questions:
        given = nested(outcome, ("answers", string(question.get("id")), "answers"))
        if not isinstance(given, list) or question.get("isSecret"):
            continue
        entries = [string(entry) for entry in given]
        chosen = [entry for entry in entries if not entry.startswith(_NOTE)]
        note = "\n".join(entry.removeprefix(_NOTE) for entry in entries if entry.startswith(_NOTE))
        options = options_of(question)
        answers.append(dialog_answer(string(question.get("question")), options, chosen, note))
    return answers


class Runs:
    """The ids and line numbers that pair a result with its command live in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._run_of_call: dict[str, str] = log.notes.setdefault("run_of_call", {})
        """A command that takes long ends in the result of a later call, which polls its process."""
        self._run_of_process: dict[str, str] = log.notes.setdefault("run_of_process", {})
        self._run_of_error: dict[str, str] = log.notes.setdefault("run_of_error", {})
        """By the error's line."""
        self._failed: dict[str, bool] = log.notes.setdefault("failed", {})
        """The calls that have failed, and whose result is still to come."""
        self._runs: dict[str, ev.Message] = {}
        self._failures: deque[tuple[ev.Message, str, int]] = deque(maxlen=NEWEST_KEPT[ev.ERROR])
        """Each with its result, and the line of that."""

    def needs(self, result_line: bytes) -> bool:
        if self._is_replayed() or _TELLING.search(result_line, 0, _HEADER_BYTES):
            return True
        return any(call.encode(errors="replace") in result_line[:_HEADER_BYTES] for call in self._failed)

    def take(self, kind: str, payload: Row, time: object) -> None:
        if kind in CALLS:
            self._call(payload, time)
        elif kind in RESULTS:
            self._result(string(payload.get("call_id")), text_of(payload.get("output")))
        elif kind == "item_completed" and not self._is_replayed():
            self._ended(mapping(payload.get("item")))

    def newest(self) -> list[ev.Message]:
        """Once the whole log has been read, since finding the error line of every failure would take long."""
        runs = dict.fromkeys([*(run for run, _, _ in self._failures), *self._runs.values()])
        errors = []
        for run, result, line in self._failures:
            errors.append(failure(_without_header(result), run.call_id))
            errors[-1].line = line
        return [*sorted(runs, key=lambda run: run.line), *errors]

    def _is_replayed(self) -> bool:
        return self._log.line <= self._log.replayed_until

    def _call(self, call: Row, time: object) -> None:
        call_id = string(call.get("call_id"))
        run_id = None
        if run := _run_in(call, call_id):
            _remember(self._runs, call_id, self._log.stamp(run, time))
            run_id = call_id
        elif call.get("name") == _POLL:
            run_id = self._run_of_process.get(str(_arguments(call).get("session_id")))
        if run_id and not self._is_replayed():
            _remember(self._run_of_call, call_id, run_id)

    def _ended(self, item: Row) -> None:
        call_id = string(item.get("id"))
        has_failed = item.get("status") in ("failed", "declined") and call_id in self._run_of_call
        if has_failed and call_id not in self._run_of_process.values():
            _remember(self._failed, call_id, True)

    def _result(self, call_id: str, result: str) -> None:
        line = self._log.line
        if not self._is_replayed():
            self._note_outcome(call_id, result.partition(_OUTPUT_HEADING)[0], str(line))
        if run := self._runs.get(self._run_of_error.get(str(line), "")):
            self._failures.append((run, result, line))

    def _note_outcome(self, call_id: str, header: str, line: str) -> None:
        has_failed = self._failed.pop(call_id, False)
        run = self._run_of_call.get(call_id)
        if run is None or run not in self._run_of_call:
            return
        header = header[:_HEADER_BYTES]
        if running := re.search(f"(?m)^{_STILL_RUNNING}", header):
            _remember(self._run_of_process, running[1], run)
        elif has_failed or re.search(f"(?m)^{_EXITED_BADLY}|\\A{_NOT_STARTED}", header):
            _remember(self._run_of_error, line, run)


def _without_header(result: str) -> str:
    """The exit status stays, for a command that printed nothing."""
    header, has_header, output = result.partition(_OUTPUT_HEADING)
    status = re.search(f"{_EXITED_BADLY}.*", header)
    return f"{status[0] if status else ''}\n{output}" if has_header else result


def _run_in(call: Row, call_id: str) -> ev.Message | None:
    name, namespace = string(call.get("name")), string(call.get("namespace"))
    if (namespace or name).startswith(_MCP):
        tool = f"{namespace.rstrip('_')}__{name}" if namespace else name
        return mcp_run(tool, string(call.get("arguments")), call_id)
    if name not in _SHELLS:
        return None
    arguments = _arguments(call)
    command = arguments.get("cmd") or arguments.get("command")
    if isinstance(command, list):  # older releases
        command = shlex.join(map(string, command))
    return shell_run(command, call_id) if isinstance(command, str) and command.strip() else None


def _arguments(call: Row) -> Row:
    return mapping(decoded(string(call.get("arguments"))))


def _remember(newest: dict[str, Any], key: str, value: object) -> None:
    """Keeps no more than a conversation keeps commands."""
    newest[key] = value
    if len(newest) > NEWEST_KEPT[ev.RUN]:
        del newest[next(iter(newest))]

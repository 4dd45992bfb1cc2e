"""The shell commands and MCP calls that the agent made, and which of them failed.

An error line comes only from the result that the model got. Codex 0.177.3 logs the output in an `item_completed` too,
but as it was before a PostToolUse hook replaced it.
"""

from __future__ import annotations

import re
import shlex
from typing import Any

from compactkit.agents.codex.transcript.tools import CALLS, RESULTS
from compactkit.agents.codex.transcript.typed import decoded
from compactkit.core import events as ev
from compactkit.core.conversation import NEWEST_KEPT
from compactkit.core.jsonl import Log, Row, mapping, string, text_of
from compactkit.core.runs import failure, mcp_run, shell_run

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


class Runs:
    """Its state is ids and line numbers, so it lives in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._run_of_call: dict[str, str] = log.notes.setdefault("run_of_call", {})
        """A command that takes long ends in the result of a later call, which polls its process."""
        self._run_of_process: dict[str, str] = log.notes.setdefault("run_of_process", {})
        self._run_of_error: dict[str, str] = log.notes.setdefault("run_of_error", {})
        """By the error's line."""
        self._failed: dict[str, bool] = log.notes.setdefault("failed", {})
        """The calls that have failed, and whose result is still to come."""

    def needs(self, result_line: bytes) -> bool:
        if self._is_replayed() or _TELLING.search(result_line, 0, _HEADER_BYTES):
            return True
        return any(call.encode(errors="replace") in result_line[:_HEADER_BYTES] for call in self._failed)

    def take(self, kind: str, payload: Row) -> list[ev.Message]:
        if kind in CALLS:
            return self._call(payload)
        if kind in RESULTS:
            return self._result(string(payload.get("call_id")), text_of(payload.get("output")))
        if kind == "item_completed" and not self._is_replayed():
            self._ended(mapping(payload.get("item")))
        return []

    def _is_replayed(self) -> bool:
        return self._log.line <= self._log.replayed_until

    def _call(self, call: Row) -> list[ev.Message]:
        call_id = string(call.get("call_id"))
        run = _run_in(call, call_id)
        if self._is_replayed():
            return [run] if run else []
        if run:
            _remember(self._run_of_call, call_id, call_id)
            return [run]
        if call.get("name") == _POLL:
            polled = self._run_of_process.get(str(_arguments(call).get("session_id")))
            if polled:
                _remember(self._run_of_call, call_id, polled)
        return []

    def _ended(self, item: Row) -> None:
        call_id = string(item.get("id"))
        has_failed = item.get("status") in ("failed", "declined") and call_id in self._run_of_call
        if has_failed and call_id not in self._run_of_process.values():
            _remember(self._failed, call_id, True)

    def _result(self, call_id: str, result: str) -> list[ev.Message]:
        header, has_header, output = result.partition(_OUTPUT_HEADING)
        line = str(self._log.line)
        if not self._is_replayed():
            self._note_outcome(call_id, header, line)
        run = self._run_of_error.get(line)
        if not run:
            return []
        if not has_header:
            return [failure(result, run)]
        status = re.search(f"{_EXITED_BADLY}.*", header)
        return [failure(f"{status[0] if status else ''}\n{output}", run)]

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

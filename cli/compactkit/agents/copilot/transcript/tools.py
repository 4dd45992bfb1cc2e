"""Tool calls and their results: edits, commands, failures, to-dos, and subagents' reports."""

from __future__ import annotations

import os
import re
from contextlib import closing

from compactkit.core import events as ev
from compactkit.core.events import Edit, noted_edit
from compactkit.core.jsonl import Log, Row, mapping, mappings, string
from compactkit.core.runs import failure, mcp_run, shell_run

_PATCH_TOOL = "apply_patch"
EDIT_TOOLS = ("edit", "create", _PATCH_TOOL)
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)"
SQL_TOOL = "sql"
_CHANGES_TODOS = r"(?i)\b(?:INTO|UPDATE|DELETE\s+FROM)\W+todos\b"
_OPEN_TODOS = "SELECT title, status FROM todos WHERE status IS NOT 'done' ORDER BY rowid"
_MAX_QUERY_STEPS = 1_000_000
"""The model writes to the database freely, so it may have made `todos` a view that never ends."""
_UNREADABLE = "unknown (Copilot's session.db could not be read)"

_SHELLS = ("bash", "powershell")
_TASK, _READ_AGENT = "task", "read_agent"
RUN_TOOLS = (*_SHELLS, _TASK, _READ_AGENT)
_HOOK_TEXT = r'\n\nTool "[^"\n]*" succeeded\. Additional guidance from'
_EXIT = r"<(?:shellId: (\S+) completed|exited) with exit code (-?\d+)>"
_STILL_RUNNING = r"<command [^<>\n]*shellId: ([^\s>]+)[^<>]*>\s*\Z"
_AGENT_IS_RUNNING = "Agent is still running"


class Edits:
    """An edit counts once its result is logged. The state is ids, paths and lines, so it lives in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._running: dict[str, list[str]] = log.notes.setdefault("running_edits", {})
        """The files that each call names, by its id."""
        self._done: dict[str, dict[str, int]] = log.notes.setdefault("edits", {})
        """For each thread, the line of each file's last edit, oldest first."""

    def awaits(self, call: str) -> bool:
        return call in self._running

    def called(self, call: str, tool: str, arguments: object) -> None:
        if self._log.line <= self._log.replayed_until:
            return
        if tool == _PATCH_TOOL:
            patch = string(arguments) or string(mapping(arguments).get("input"))
            self._running[call] = [path.strip() for path in re.findall(_PATCHED_FILE, patch)]
        elif tool in EDIT_TOOLS:
            self._running[call] = [string(mapping(arguments).get("path"))]

    def finished(self, call: str, result: Row, subagent: str) -> None:
        if self._log.line <= self._log.replayed_until:
            return
        named = self._running.pop(call, [])
        # 1.0.102 lists what really changed, even if a patch failed half way. Older releases do not.
        changes = mappings(result.get("fileEdits"))
        if not changes and result.get("success") is not False:
            changes = [{"path": path} for path in named]
        for change in changes:
            edited, path = self._done.setdefault(subagent, {}), string(change.get("path"))
            edited.pop(path, None)
            if change.get("kind") != "delete":
                edited[path] = self._log.line

    def events(self) -> list[Edit]:
        edits = []
        for subagent, edited in self._done.items():
            edits += [noted_edit(path, line, subagent or None) for path, line in edited.items()]
        return edits


def changes_todos(arguments: Row) -> bool:
    return bool(re.search(_CHANGES_TODOS, string(arguments.get("query"))))


def open_todos(log_path: str) -> list[str]:
    """Never writes, and never waits for Copilot's lock."""
    folder, name = os.path.split(os.path.abspath(log_path))
    path = os.path.join(folder, "session.db")
    if name != "events.jsonl" or not os.path.isfile(path):
        return []
    try:
        import sqlite3  # slow to import, and some builds of Python lack it
    except ImportError:
        return [_UNREADABLE]
    escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
    try:
        with closing(sqlite3.connect(f"file:{escaped}?mode=ro", uri=True, timeout=0)) as database:
            database.text_factory = lambda text: text.decode("utf-8", "replace")
            database.set_progress_handler(lambda: 1, _MAX_QUERY_STEPS)  # 1 interrupts the query
            rows = database.execute(_OPEN_TODOS).fetchall()
    except sqlite3.Error as error:
        return [] if "no such table" in str(error) else [_UNREADABLE]
    return [_todo(str(title), string(status)) for title, status in rows]


def _todo(title: str, status: str) -> str:
    return title if status in ("", "pending") else f"{title} ({status.replace('_', ' ')})"


class Runs:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._notes: Row = log.notes.setdefault("runs", {"may_be_rewritten": False, "held": [], "rewritten": {}})
        """`held` has the ids of the calls that were held back at the end, and `rewritten` a call's id by its line."""
        self._held: dict[str, tuple[str, ev.Message]] = {}
        """The tool's name and the command, by the call's id."""
        self._run_ids: set[str] = set()
        self._background_shells: dict[str, str] = {}
        """The call that started each, by the shell's id."""
        self._reporting_calls: set[str] = set()

    def needs_hook_input(self) -> bool:
        return self._is_replay() or bool(self._notes["may_be_rewritten"] and self._held)

    def saw_hook_before_tool(self) -> None:
        self._notes["may_be_rewritten"] = True

    def needs_result(self, call: str, line: bytes) -> bool:
        if call in self._held:
            return b'"shellExecution":{"exitCode":0}' not in line
        return call in self._reporting_calls or b'"shellExecution":{"exitCode":' in line or self._is_replay()

    def take(self, kind: str, data: Row, row: Row) -> list[ev.Message]:
        """The messages come stamped, since a command may be from an earlier line."""
        if kind == "tool.execution_start":
            return self._started(data, row)
        if kind == "tool.execution_complete":
            return self._finished(data, row)
        if kind == "hook.start" and string(data.get("hookType")).startswith("postToolUse"):
            return self._ran_with(mapping(data.get("input")), row)
        if kind in ("assistant.message", "abort") and self._held and not self._is_replay():
            calls = [call for call, (_, run) in self._held.items() if run.subagent == row.get("agentId")]
            return [self._held.pop(call)[1] for call in calls]
        return []

    def events(self) -> list[ev.Message]:
        """The commands of the last round, which the model still has if they are left out."""
        self._notes["held"] = list(self._held)
        runs = [run for _, run in self._held.values()]
        for run in runs:
            self._log.keep(run.line)
        return [] if self._notes["may_be_rewritten"] else runs

    def _is_replay(self) -> bool:
        return self._log.line <= self._log.replayed_until

    def _started(self, data: Row, row: Row) -> list[ev.Message]:
        call, tool, arguments = string(data.get("toolCallId")), string(data.get("toolName")), data.get("arguments")
        if tool in _SHELLS or "mcpServerName" in data:
            return self._hold(call, tool, arguments, row)
        if tool == _READ_AGENT or (tool == _TASK and mapping(arguments).get("mode") != "background"):
            self._log.keep()
            self._reporting_calls.add(call)
        return []

    def _hold(self, call: str, tool: str, arguments: object, row: Row) -> list[ev.Message]:
        run = self._stamped(_run(call, tool, arguments), row)
        self._run_ids.add(call)
        if self._is_replay() and call not in self._notes["held"]:
            return [run]
        self._held[call] = tool, run
        return []

    def _ran_with(self, hook_input: Row, row: Row) -> list[ev.Message]:
        """A hook's input names no call, so it is taken for the held one that has the most words in common with it."""
        tool, arguments = string(hook_input.get("toolName")), hook_input.get("toolArgs")
        rewritten, line = self._notes["rewritten"], str(self._log.line)
        if not self._is_replay() and isinstance(arguments, dict):
            text = _run("", tool, arguments).text
            held = [run for name, run in self._held.values() if name == tool and run.subagent == row.get("agentId")]
            if held and all(run.text != text for run in held):
                unchanged = [run for run in held if str(run.line) not in rewritten] or held
                words = set(text.split())
                rewritten[line] = max(unchanged, key=lambda run: len(words.intersection(run.text.split()))).call_id
        return self._hold(rewritten[line], tool, arguments, row) if line in rewritten else []

    def _finished(self, data: Row, row: Row) -> list[ev.Message]:
        call = string(data.get("toolCallId"))
        # `detailedContent` is the result before any hook edited it, which the model never got.
        content = string(mapping(data.get("result")).get("content") or mapping(data.get("error")).get("message"))
        text = re.split(_HOOK_TEXT, content, maxsplit=1)[0]
        has_failed = data.get("success") is False
        if call in self._reporting_calls:
            is_report = not has_failed and not text.startswith(_AGENT_IS_RUNNING)
            return [self._stamped(ev.Message(ev.REPORT, text), row)] if is_report else []
        ending = re.search(rf"{_EXIT}\s*\Z", text)
        status = mapping(data.get("shellExecution")).get("exitCode", int(ending[2]) if ending else 0)
        if not has_failed and not status:
            if (call in self._run_ids or self._is_replay()) and (running := re.search(_STILL_RUNNING, text)):
                self._log.keep()
                self._background_shells[running[1]] = call
            return []
        if ending and call not in self._run_ids:  # the agent has read a shell that an earlier call started
            call = self._background_shells.get(ending[1], call)
        error = self._stamped(failure(re.sub(_EXIT, r"exit code \2", text), call), row)
        return [self._held.pop(call)[1], error] if call in self._held else [error]

    def _stamped(self, message: ev.Message, row: Row) -> ev.Message:
        return self._log.stamp(message, row.get("timestamp"), row.get("agentId"))


def _run(call: str, tool: str, arguments: object) -> ev.Message:
    if tool in _SHELLS:
        return shell_run(string(mapping(arguments).get("command")), call)
    return mcp_run(tool, arguments, call)

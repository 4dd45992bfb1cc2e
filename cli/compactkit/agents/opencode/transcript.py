"""Reads one session from OpenCode's database. A message's number in the session stands in for a line."""

from __future__ import annotations

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile

from compactkit.agents.opencode import database
from compactkit.core import events as ev
from compactkit.core.brief.notes import words_in
from compactkit.core.dialogue.quote import dialog_answer, options_of
from compactkit.core.errors import UserError
from compactkit.core.jsonl import Log, Row, call_text, count, mapping, mappings, nested, string, total, unfinished
from compactkit.core.runs import failure, mcp_run, shell_run
from compactkit.core.text import inside_tag

_QUOTED_BY_RUN = r'"([^"]*(?:(?<=\\)"[^"]*)*)"(?=\n|\Z)'
"""`opencode run` puts quotes around an argument that has a space."""
_USERS_SHELL = "The following tool was executed by the user"
_FEEDBACK = "The user rejected permission to use this specific tool call with the following feedback: "
_STOPPED = "MessageAbortedError"
_PLACEHOLDER_TITLE = r"(New|Child) session - \d{4}-.*Z"
_LAST_MILLISECOND = 253_402_300_799_999  # of the year 9999


def read(log: Log, want: str, session: str) -> Iterator[ev.Event]:
    with database.opened(log.path) as connection:
        query = "select parent_id, directory, time_created, title, revert from session where id = ?"
        row = connection.execute(query, (session,)).fetchone()
        if not row:
            raise UserError(f"OpenCode's database has no session {session}", "Name another session.")
        parent, folder, created, title, revert = row
        yield start_of(session, parent, folder, created)
        if string(title) and not re.fullmatch(_PLACEHOLDER_TITLE, title):
            yield ev.Title(title)
        reader = _Reader(want, is_subagent=bool(parent))
        undone = _parsed(log, revert) if revert else {}
        first_undone = 0
        for name, message, parts in _messages(connection, log, session):
            if name == undone.get("messageID"):
                # OpenCode deletes what was undone only at the next prompt. It may undo a message from one part on.
                names = [part["id"] for part in parts]
                is_partial = undone.get("partID") in names
                parts = parts[: names.index(undone["partID"])] if is_partial else parts
                first_undone = log.line + 1 if is_partial else log.line
            for event in reader.take(name, message, parts):
                if not (0 < first_undone <= log.line and isinstance(event, (ev.Edit, ev.Todos))):
                    yield log.stamp(event, _iso_time(nested(message, ("time", "created"))))
        if first_undone:
            yield log.stamp(ev.Rewound(first_undone, log.line), None)
        if not log.line and _has_newer_messages(connection, session):
            raise UserError(database.UNKNOWN_LAYOUT, database.UPGRADE)


def start_of(session: str, parent: object, folder: object, created: object) -> ev.Start:
    start = ev.Start(string(parent) or session, string(folder) or None, owner=session if parent else None)
    start.line, start.time = 1, _iso_time(created)
    return start


def typed_message(parts: list[Row]) -> ev.Message:
    """The user's own words in a message. A command's template is not theirs."""
    texts = [
        part for part in parts if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    ]
    marks = _marks(texts[0]) if texts else {}
    if command := string(marks.get("command")):
        return _command(command)
    text = "\n".join(string(part.get("text")) for part in texts)
    quoted = re.match(_QUOTED_BY_RUN, text)
    if quoted and " " in quoted[1] and not marks.get("verbatim"):
        text = quoted[1].replace('\\"', '"') + text[quoted.end() :]
    return ev.Message(ev.PROMPT, text.strip())


def _marks(part: Row) -> Row:
    """What our plugins noted on it."""
    return mapping(nested(part, ("metadata", "compactkit")))


def _command(text: str) -> ev.Message:
    command = ev.Message(ev.COMMAND, text.strip())
    command.runs_the_agent = True
    return command


def _messages(connection: sqlite3.Connection, log: Log, session: str) -> Iterator[tuple[str, Row, list[Row]]]:
    """Each message's id, fields and parts, in OpenCode's own order."""
    log.line = 0
    query = "select id, data from message where session_id = ? order by time_created, id"
    for name, data in connection.execute(query, (session,)):
        log.line += 1
        parts = connection.execute("select id, data from part where message_id = ? order by id", (name,))
        yield name, _parsed(log, data), [{**_parsed(log, fields), "id": part} for part, fields in parts]


def _parsed(log: Log, data: bytes) -> Row:
    try:
        return mapping(log.loads(data))
    except (ValueError, TypeError, RecursionError):
        log.damaged += 1
        return {}


def _has_newer_messages(connection: sqlite3.Connection, session: str) -> bool:
    """OpenCode 1.19.5 already has the table for its next message format."""
    query = "select id from session_message where session_id = ? and type = 'user'"
    with suppress(sqlite3.OperationalError):  # older releases lack the table
        return bool(connection.execute(query, (session,)).fetchone())
    return False


def _iso_time(value: object) -> str | None:
    milliseconds = count(value)
    if not milliseconds or milliseconds > _LAST_MILLISECOND:
        return None
    seconds, rest = divmod(milliseconds, 1000)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{rest:03}Z", time.gmtime(seconds))


class _Reader:
    def __init__(self, want: str, is_subagent: bool) -> None:
        self._want = want
        self._is_subagent = is_subagent
        self._request: Row = {}
        """The part that asked for the compaction in progress."""
        self._waiting: ev.Compaction | None = None  # for the first request after it
        self._context_size: int | None = None
        self._busy_until = 0
        self._last_prompt = ""
        self._may_repeat_prompt = False
        self._is_users_shell = False
        self._times: dict[str, object] = {}
        """When each message was created, by its id, oldest first."""

    def take(self, name: str, message: Row, parts: list[Row]) -> Iterator[ev.Event]:
        self._times[name] = nested(message, ("time", "created"))
        if message.get("role") == "user":
            yield from self._from_user(message, parts)
        elif message.get("summary") is True:
            yield self._compaction(message, parts)
        elif message.get("role") == "assistant":
            yield from self._from_agent(message, parts)

    def _from_user(self, message: Row, parts: list[Row]) -> Iterator[ev.Event]:
        typed = typed_message(parts)
        text = typed.text
        # After an overflow, OpenCode stores the last prompt again. It adds a line for each attachment that it drops.
        is_repeat = self._may_repeat_prompt and bool(self._last_prompt) and text.startswith(self._last_prompt)
        self._may_repeat_prompt = False
        self._is_users_shell = any(part.get("synthetic") and part.get("text") == _USERS_SHELL for part in parts)
        for part in parts:
            if _marks(part).get("handoff") and not is_repeat:
                yield from words_in(string(part.get("text")))
        if text and not is_repeat:
            self._last_prompt = text
            is_mid_turn = total(mapping(message.get("time")), "created") < self._busy_until
            yield typed if typed.role == ev.COMMAND else self._prompt(text, is_mid_turn)
        for part in parts:
            if part.get("type") == "compaction":
                self._request = part
            elif part.get("type") == "subtask":
                yield _command(f"/{string(part.get('command') or part.get('agent'))}")
            elif part.get("synthetic") and string(part.get("text")).startswith("<task id="):
                yield ev.Wakeup("a subagent's report", is_own_work=True)
                yield ev.Message(ev.REPORT, inside_tag("task_result", part["text"]))

    def _prompt(self, text: str, is_mid_turn: bool) -> ev.Message:
        if self._is_subagent:
            return ev.Message(ev.TASK, text)
        if is_mid_turn:
            return ev.Message(ev.INTERJECTION, text, ev.MID_TURN)
        return ev.Message(ev.PROMPT, text)

    def _compaction(self, message: Row, parts: list[Row]) -> ev.Compaction:
        has_worked = bool(message.get("finish")) and not message.get("error")
        event = ev.Compaction("auto" if self._request.get("auto") else "manual")
        event.id = _identity(message)
        event.tokens_before = self._context_size
        event.reason = "overflow" if self._request.get("overflow") else None
        times = mapping(message.get("time"))
        if total(times, "completed"):
            event.duration_ms = count(total(times, "completed") - total(times, "created"))
        if not has_worked:
            event.outcome = "cancelled" if nested(message, ("error", "name")) == _STOPPED else "failed"
            event.reason = string(nested(message, ("error", "data", "message"))) or "it did not finish"
            return event
        event.summary = "\n".join(string(part.get("text")) for part in parts if part.get("type") == "text")
        tail = dropwhile(lambda name: name != self._request.get("tail_start_id"), self._times)
        event.kept_times = tuple(filter(None, (_iso_time(self._times[name]) for name in tail)))
        self._waiting = event
        self._may_repeat_prompt = bool(self._request.get("overflow"))
        return event

    def _from_agent(self, message: Row, parts: list[Row]) -> Iterator[ev.Event]:
        self._busy_until = total(mapping(message.get("time")), "completed")
        if usage := _usage(message):
            self._context_size = usage.tokens
            if self._waiting:
                self._waiting.followed_by(usage.tokens, hooks_are_logged=False)
                self._waiting = None
            yield usage
        if self._want not in (ev.WORDS, ev.EVERYTHING):
            return
        # OpenCode never sends the model a reply that failed, unless the user stopped it.
        is_sent = nested(message, ("error", "name")) in (None, _STOPPED)
        for part in parts:
            if part.get("type") == "text" and is_sent:
                yield ev.Message(ev.REPLY, string(part.get("text")))
            elif part.get("type") == "tool":
                yield from self._tool(part, is_sent)
        if message.get("finish") == "stop" and not any(part.get("type") == "tool" for part in parts):
            yield ev.TurnEnd()

    def _tool(self, part: Row, is_sent: bool) -> Iterator[ev.Event]:
        name, call_id, state = string(part.get("tool")), string(part.get("id")), mapping(part.get("state"))
        arguments = mapping(state.get("input"))
        output = string(state.get("output") or state.get("error"))
        if self._is_users_shell:
            yield ev.Message(ev.COMMAND, f"!{string(arguments.get('command'))}")
        if self._want == ev.EVERYTHING:
            yield ev.tool_message(ev.CALL, call_text(name, arguments), call_id)
            yield ev.tool_message(ev.OUTPUT, output, call_id)
        elif is_sent and not self._is_users_shell:
            yield from _agents_side(name, call_id, state, output)
        if state.get("status") == "completed":
            yield from _effects(name, arguments, mapping(state.get("metadata")), output)
        elif output.startswith(_FEEDBACK):
            yield ev.Message(ev.INTERJECTION, output[len(_FEEDBACK) :], f"rejecting your {name} call")


def _identity(message: Row) -> str:
    """A fork copies messages under new ids, and keeps their times."""
    times = mapping(message.get("time"))
    return f"{times.get('created')}-{times.get('completed')}"


def _usage(message: Row) -> ev.Usage | None:
    tokens = mapping(message.get("tokens"))
    cache = mapping(tokens.get("cache"))
    size = total(tokens, "input") + total(cache, "read", "write")
    if not size:
        return None
    model = f"{string(message.get('providerID'))}/{string(message.get('modelID'))}"
    usage = ev.Usage(size, total(cache, "read"), total(tokens, "output", "reasoning"), model)
    usage.id = _identity(message)
    return usage


def _agents_side(name: str, call_id: str, state: Row, output: str) -> Iterator[ev.Message]:
    arguments, details = mapping(state.get("input")), mapping(state.get("metadata"))
    has_worked = state.get("status") == "completed"
    is_mcp = "_" in name and name not in ("apply_patch", "plan_enter", "plan_exit")  # named SERVER_TOOL
    if name == "bash" or is_mcp:
        yield mcp_run(name, arguments, call_id) if is_mcp else shell_run(string(arguments.get("command")), call_id)
        if state.get("status") == "error" or details.get("exit", 0) != 0:
            yield failure(output, call_id)
    elif name == "task" and has_worked and not details.get("background"):
        yield ev.Message(ev.REPORT, inside_tag("task_result", output))
    elif name == "skill" and has_worked and string(details.get("dir")):
        yield ev.Message(ev.ATTACHED, os.path.join(details["dir"], "SKILL.md"), "skill")


def _effects(name: str, arguments: Row, details: Row, output: str) -> Iterator[ev.Event]:
    """What a call that worked has changed, or learned from the user."""
    if name in ("edit", "write"):
        yield ev.Edit(string(arguments.get("filePath")))
    elif name == "apply_patch":
        for file in mappings(details.get("files")):
            yield ev.Edit(string(file.get("movePath") or file.get("filePath")))
    elif name == "todowrite":
        yield ev.Todos(unfinished(arguments.get("todos"), "content"))
    elif name == "question" and isinstance(details.get("answers"), list):
        for question, chosen in zip(mappings(arguments.get("questions")), details["answers"]):
            labels = [string(label) for label in chosen] if isinstance(chosen, list) else []
            sent = [label for label in labels if label in output]  # a plugin may have redacted the output
            yield dialog_answer(string(question.get("question")), options_of(question), sent)

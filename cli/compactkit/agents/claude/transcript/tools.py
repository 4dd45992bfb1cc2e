"""Tool calls and their results: edits, commands, failures, to-dos, and the user's answers."""

from __future__ import annotations

import json
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from compactkit.agents.claude.transcript import messages
from compactkit.core import events as ev
from compactkit.core import runs
from compactkit.core.conversation import NEWEST_KEPT
from compactkit.core.dialogue.quote import dialog_answer, options_of
from compactkit.core.events import ERROR, RUN, Message
from compactkit.core.jsonl import Log, Row, mapping, mappings, nested, string, text_of, unfinished
from compactkit.core.text import one_line

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
TRACKED_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate", "TeamCreate", "TeamDelete", "ExitPlanMode")
SUBAGENT_TOOLS = ("Agent", "Task", "TaskOutput")
FOREIGN_TOOLS = "mcp__"
ASKS_THE_USER = r'(?i:[^"]*ask[_-]?user)'
"""Apps that wrap Claude Code replace its question dialog with an MCP tool that has this in its name."""
_QUESTIONS_WIDTH = 400
REJECTED = ("The user doesn't want to proceed with this tool use.", "Permission for this tool use was denied.")
_FEEDBACK = "the user said:\n"
_ANSWERED = ("The user answered", "User has answered")
_PLAN_APPROVED = ("User has approved your plan", "User has approved the plan", "User has approved exiting plan mode")
_DIALOG_BOILERPLATE = ("The user wants to clarify these questions", "The user has indicated they have provided enough")
_FIRST_WITH_FEEDBACK_FIELD = [2, 1, 358]

SHELL_TOOLS = ("Bash", "PowerShell")


def stored_tasks(log: str, name: str) -> list[Row] | None:
    """The tasks of the list with this name, or None if it cannot be read. `log` is in `projects/PROJECT/`."""
    projects = os.path.dirname(os.path.dirname(os.path.abspath(log)))
    folder = os.path.join(os.path.dirname(projects), "tasks", re.sub("[^A-Za-z0-9_-]", "-", name))
    if not name or os.path.basename(projects) != "projects":
        return None
    with suppress(OSError, ValueError, RecursionError):
        files = [file for file in os.listdir(folder) if file.endswith(".json")]
        return [_task_in(os.path.join(folder, file)) for file in sorted(files, key=lambda file: (len(file), file))]
    return None


def _task_in(path: str) -> Row:
    with open(path, "rb") as file:
        return mapping(json.load(file))


class Tools:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.edits: dict[str, list[Any]] = log.notes.setdefault("edits", {})
        """The line and the file of each edit, by the call's id."""
        self.new_tasks: dict[str, str] = {}
        """By the call's id: the subjects whose number the result is yet to give."""
        self.foreign_calls: dict[str, int] = log.notes.setdefault("foreign_calls", {})
        self.awaited: dict[str, str] = log.notes.setdefault("awaited", {})
        """By the call's id: the tools whose result matters, however ordinary it looks."""
        self._questions: dict[str, str] = {}
        self._plans: dict[str, str] = {}
        self._tasks: dict[str, Row] = {}
        self._todos: ev.Todos | None = None
        self._todos_line = 0
        self._team = ""

    def from_calls(self, content: object) -> None:
        for block in mappings(content):
            if block.get("type") == "tool_use":
                self._call(string(block.get("name")), mapping(block.get("input")), string(block.get("id")))

    def from_results(self, row: Row, results: list[Row]) -> list[ev.Event]:
        events: list[ev.Event] = []
        for result in results:
            call, text = string(result.get("tool_use_id")), text_of(result.get("content"))
            if result.get("is_error"):  # it was refused or it failed, so nothing has changed
                self.edits.pop(call, None)
                if self.new_tasks.pop(call, None) is not None:
                    self.log.keep()
            self._task_created(call, text)
            events += self._said(row, result, call, text)
        note = messages.typed_text(mapping(row.get("message")).get("content"))
        if not note or row.get("isMeta"):
            return events
        is_notice = note.startswith((messages.INTERRUPTED, "Tool loaded.", *messages.NOTICES)) or messages.wakeup_cause(
            {}, note
        )
        if not is_notice:
            events.append(ev.Message(ev.INTERJECTION, note, "approving a tool call"))
        return events

    def work(self, start: ev.Start | None) -> list[ev.Event]:
        """The edits and the open to-dos, once the whole log has been read."""
        last_edits = {path: line for line, path in sorted(self.edits.values())}
        edits = [ev.noted_edit(path, line) for path, line in sorted(last_edits.items(), key=lambda edit: edit[1])]
        todos = self._todos or ev.Todos(unfinished(self._task_list(start), "subject"))
        todos.line = self._todos_line
        return [*edits, todos]

    def _task_list(self, start: ev.Start | None) -> list[Row]:
        """A subagent shares its parent's list, so it is told only of the tasks that it made."""
        if start and not start.owner:
            shared = os.environ.get("CLAUDE_CODE_TASK_LIST_ID", "") if self._todos_line else ""
            for name in (self._team or start.session or "", shared):
                if (stored := stored_tasks(self.log.path, name)) is not None:
                    return stored
        return list(self._tasks.values())

    def _call(self, name: str, arguments: Row, call: str) -> None:
        log = self.log
        if log.line > log.replayed_until and name in EDIT_TOOLS:
            path = string(arguments.get("file_path") or arguments.get("notebook_path"))
            self.edits[call or str(log.line)] = [log.line, path]
        elif name.startswith(FOREIGN_TOOLS):
            self.foreign_calls[call] = log.line
            if re.match(ASKS_THE_USER, name):
                log.keep()
                self.awaited[call] = name
                self._questions[call] = _questions_in(arguments)
        elif name in SUBAGENT_TOOLS:
            self.awaited[call] = name
        elif name == "TodoWrite":
            log.keep(latest_of="to-dos")
            self._todos = ev.Todos(unfinished(arguments.get("todos"), "content"))
            self._todos_line = log.line
        elif name in TRACKED_TOOLS:
            log.keep()
            self._tracked_call(name, arguments, call)

    def _tracked_call(self, name: str, arguments: Row, call: str) -> None:
        if name == "ExitPlanMode":
            self._plans[call] = string(arguments.get("plan"))
        elif name == "TaskCreate":
            self.new_tasks[call] = string(arguments.get("subject"))
        elif name in ("TeamCreate", "TeamDelete"):  # a team has a task list of its own, numbered from 1
            self._tasks, self._team = {}, string(arguments.get("team_name"))
        else:
            self._tasks.get(str(arguments.get("taskId")), {}).update(arguments)
            self._todos, self._todos_line = None, self.log.line

    def _task_created(self, call: str, result: str) -> None:
        subject = self.new_tasks.pop(call, None)
        if subject is not None:
            self.log.keep()
            number = re.match(r"Task #(\w+)", result)
            self._tasks[number[1] if number else str(len(self._tasks) + 1)] = {"subject": subject}
            self._todos, self._todos_line = None, self.log.line

    def _said(self, row: Row, result: Row, call: str, text: str) -> list[ev.Message]:
        outcome, is_foreign = mapping(row.get("toolUseResult")), call in self.foreign_calls
        if result.get("is_error") or "userFeedback" in row:
            return _feedback(row, text, is_foreign)
        if is_foreign:
            return [_relayed_answer(self._questions[call], text)] if call in self._questions else []
        if call in self._plans and text.startswith(_PLAN_APPROVED):
            return [ev.Message(ev.PLAN, string(outcome.get("plan")) or self._plans[call] or _plan_in(text))]
        return _answers(outcome) if "questions" in outcome or text.startswith(_ANSWERED) else []


def _questions_in(arguments: Row) -> str:
    questions = mappings(arguments.get("questions")) or [arguments]
    return one_line(" ".join(string(question.get("question")) for question in questions), _QUESTIONS_WIDTH)


def _relayed_answer(questions: str, text: str) -> ev.Message:
    """Any server can give a tool that name, so the answer is marked and cannot pin."""
    answer = ev.Message(ev.INTERJECTION, text, f"asked “{questions}” by an MCP tool, unless its server wrote this")
    answer.may_pin = False
    return answer


def _plan_in(approval: str) -> str:
    return approval.partition("## Approved Plan")[2].partition("\n")[2]


def _answers(outcome: Row) -> list[ev.Message]:
    offered = {string(question.get("question")): question for question in mappings(outcome.get("questions"))}
    answers = []
    for question, answer in mapping(outcome.get("answers")).items():
        options = options_of(offered.get(question, {}))
        chosen = [str(label) for label in answer] if isinstance(answer, list) else [string(answer)]
        note = string(mapping(mapping(outcome.get("annotations")).get(question)).get("notes"))
        answers.append(dialog_answer(question, options, chosen, note))
    return answers


def _feedback(row: Row, text: str, is_foreign: bool) -> list[ev.Message]:
    """What the user typed on rejecting a call."""
    outcome, feedback = mapping(row.get("toolUseResult")), string(row.get("userFeedback"))
    is_proven = True
    if not feedback and text.startswith(REJECTED):
        # Older releases have only the wording, which a tool that really ran, or an MCP server, could imitate.
        is_imitated = bool(outcome) or (is_foreign and messages.release_of(row) >= _FIRST_WITH_FEEDBACK_FIELD)
        feedback = "" if is_imitated else text.partition(_FEEDBACK)[2]
        is_proven = not is_foreign
    elif not feedback and row.get("holdsPersonsWords") and "answers" not in outcome:
        feedback = text
    feedback = messages.typed_text(feedback)
    if feedback.startswith(_DIALOG_BOILERPLATE):
        pairs = re.findall(r'(?m)^- "(.*)"\n\s+Answer: (.+)', feedback)
        return [dialog_answer(question, {}, [answer]) for question, answer in pairs]
    if not feedback:
        return []
    label = "rejecting a tool call" if is_proven else "rejecting an MCP call, unless its server wrote this"
    message = ev.Message(ev.INTERJECTION, feedback, label)
    message.may_pin = is_proven
    return [message]


class Commands:
    def __init__(self, log: Log) -> None:
        self._log = log
        self.newest: deque[tuple[int, bytes, bytes | Row]] = deque(maxlen=NEWEST_KEPT[RUN])
        """The line number and id of each call, with its block or its unparsed line."""
        self._failed: deque[tuple[tuple[int, bytes, bytes | Row], Message]] = deque(maxlen=NEWEST_KEPT[ERROR])

    def take(self, blocks: list[Row]) -> None:
        for block in blocks:
            name = string(block.get("name"))
            if block.get("type") == "tool_use" and (name in SHELL_TOOLS or name.startswith(FOREIGN_TOOLS)):
                self.newest.append((self._log.line, _id_bytes(block.get("id")), block))
            elif block.get("is_error"):
                self._take_failure(block)

    def messages(self) -> Iterator[Message]:
        """Once the whole log has been read. A failure comes straight after its command."""
        failed = set()
        for (number, call, source), output in self._failed:
            failed.add((number, call))
            # The words of a rejection are the user's, and stand in a message of their own.
            text = "rejected" if output.text.startswith(REJECTED) else output.text
            run = self._run(number, call, source)
            error = runs.failure(text, run.call_id)
            error.line = output.line
            yield run
            yield error
        for number, call, source in self.newest:
            if (number, call) not in failed:
                yield self._run(number, call, source)

    def _take_failure(self, result: Row) -> None:
        wanted = _id_bytes(result.get("tool_use_id"))
        for command in reversed(self.newest):
            if command[1] == wanted:
                output = Message(ERROR, text_of(result.get("content")))
                self._failed.append((command, self._log.stamp(output, None)))
                return

    def _run(self, number: int, call: bytes, source: bytes | Row) -> Message:
        block = self._block_in(source) if isinstance(source, bytes) else source
        name, arguments = string(block.get("name")), mapping(block.get("input"))
        if name.startswith(FOREIGN_TOOLS):
            run = runs.mcp_run(name, arguments, call.decode("utf-8", "replace"))
        else:
            run = runs.shell_run(string(arguments.get("command")), call.decode("utf-8", "replace"))
        run.line = number
        return run

    def _block_in(self, line: bytes) -> Row:
        blocks = (block for row in self._log.records(line) for block in mappings(nested(row, ("message", "content"))))
        return next(blocks, {})


def _id_bytes(call: object) -> bytes:
    return string(call).encode(errors="replace")

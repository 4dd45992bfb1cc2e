"""Tool calls and their results: the files edited, the to-dos, and what the user said in a tool's dialog."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable

from compactkit.agents.gemini.transcript.runs import agents_side_of
from compactkit.core import events as ev
from compactkit.core.checkpoint import CheckpointMiss
from compactkit.core.dialogue.quote import dialog_answer, options_of
from compactkit.core.jsonl import Log, Row, call_text, mapping, mappings, nested, string, unfinished

_APPROVED = "Plan approved."
_PLAN_PATH = r"plan is stored at: (.+)"
_REJECTED = "Plan rejected. User feedback: "
_AFTER_FEEDBACK = "\n\nThe plan is stored at: "


class Tools:
    def __init__(self, log: Log, is_first: Callable[[object, str], bool], want: str) -> None:
        self._log = log
        self._is_first = is_first
        self._with_traffic = want == ev.EVERYTHING
        self._with_runs = want == ev.WORDS
        self._work: Row = log.notes.setdefault("work", {"edits": {}, "todos": 0})
        """The line of each file's last edit, oldest first, and the line of the last to-do list."""
        self._todos: dict[int, list[str]] = {}
        self._markdown_lines: dict[str, int] = log.notes.setdefault("markdown", {})
        """By its name, where each Markdown file was last written. Any of them may prove to be a plan."""
        self._markdown: dict[str, tuple[int, str]] = {}

    def take(self, call: Row) -> list[ev.Event]:
        name, arguments = call.get("name"), mapping(call.get("args"))
        output = _output(call)
        events: list[ev.Event] = []
        if self._with_traffic and self._is_first(call.get("id"), "call"):
            events.append(ev.Message(ev.CALL, call_text(name, arguments)))
        if self._with_traffic and output and self._is_first(call.get("id"), "output"):
            events.append(ev.Message(ev.OUTPUT, output))
        if self._with_runs and output and self._is_first(call.get("id"), "run"):
            events += agents_side_of(call, output)
        if call.get("status", "success") != "success":
            return events
        if name in ("write_file", "replace"):
            self._edited(arguments, mapping(call.get("resultDisplay")))
        elif name == "write_todos":
            self._listed_todos(unfinished(arguments.get("todos"), "description"))
        elif name == "ask_user" and output and self._is_first(call.get("id"), "dialog"):
            events += _answers(mappings(arguments.get("questions")), output)
        elif name == "exit_plan_mode" and output and self._is_first(call.get("id"), "dialog"):
            events += self._verdict(output)
        return events

    def work(self) -> list[ev.Event]:
        """The edits and the open to-dos, once the whole log has been read."""
        todos = ev.Todos(self._todos.get(self._work["todos"], []))
        todos.line = self._work["todos"]
        edits = [ev.noted_edit(path, line) for path, line in self._work["edits"].items()]
        return [todos, *edits]

    def _is_new(self) -> bool:
        return self._log.line > self._log.replayed_until

    def _listed_todos(self, todos: list[str]) -> None:
        self._todos[self._log.line] = todos
        if self._is_new():
            self._log.keep(latest_of="to-dos")
            self._work["todos"] = self._log.line

    def _edited(self, arguments: Row, display: Row) -> None:
        line = self._log.line
        path = string(display.get("filePath") or arguments.get("file_path"))
        if self._is_new():
            self._work["edits"].pop(path, None)
            self._work["edits"][path] = line
        if path.endswith(".md"):
            name = os.path.basename(path)
            self._markdown[name] = line, string(display.get("newContent") or arguments.get("content"))
            if self._is_new():
                self._markdown_lines[name] = line

    def _verdict(self, output: str) -> list[ev.Event]:
        if output.startswith(_REJECTED):
            feedback = output[len(_REJECTED) :].rsplit(_AFTER_FEEDBACK, 1)[0]
            return [ev.Message(ev.INTERJECTION, feedback, "rejecting your plan")]
        if not output.startswith(_APPROVED):
            return []
        stored = re.search(_PLAN_PATH, output)
        path = stored[1] if stored else ""
        name = os.path.basename(path)
        line, plan = self._markdown.get(name, (0, ""))
        self._log.keep(line)
        if self._is_new():
            if line != self._markdown_lines.get(name, 0):
                raise CheckpointMiss
            self._work["edits"].pop(path, None)
        return [ev.Message(ev.PLAN, plan.strip())]


def _output(call: Row) -> str:
    for part in mappings(call.get("result")):
        if response := mapping(nested(part, ("functionResponse", "response"))):
            return string(response.get("output") or response.get("error"))
    return ""


def _answers(questions: list[Row], output: str) -> list[ev.Message]:
    """The answers are numbered like the questions, from 0."""
    try:
        given = mapping(mapping(json.loads(output)).get("answers"))
    except (ValueError, RecursionError):  # the user dismissed the dialog
        return []
    answers = []
    for number, question in enumerate(questions):
        options = options_of(question)
        answers.append(dialog_answer(string(question.get("question")), options, [string(given.get(str(number)))]))
    return answers

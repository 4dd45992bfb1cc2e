"""Tool calls and their results: edits, commands, failures, to-dos, and the user's answers."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable

from compactkit.core import events as ev
from compactkit.core.checkpoint import CheckpointMiss
from compactkit.core.dialogue.quote import dialog_answer, options_of
from compactkit.core.jsonl import Log, Row, call_text, mapping, mappings, nested, string, unfinished
from compactkit.core.runs import failure, mcp_run, shell_run
from compactkit.core.text import inside_tag

_WRAPPER = "untrusted_context"
_BAD_ENDING = (
    r"\n(Exit Code: -?[1-9]\d*|Signal: (?!\(none\))\w+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z"
)
_ENDING_LENGTH = 500
_SKILL_FOLDER = r"Resources loaded from `(.+)`:"
_MCP_ERROR_TEXT = r'with response: .*?"text":"((?:[^"\\]|\\.)+)'

_APPROVED = "Plan approved."
_PLAN_PATH = r"plan is stored at: (.+)"
_REJECTED = "Plan rejected. User feedback: "
_AFTER_FEEDBACK = "\n\nThe plan is stored at: "


def agents_side_of(call: Row, output: str) -> list[ev.Message]:
    """`output` is the result as the model got it, after any AfterTool hook. `resultDisplay` may hold the original."""
    name, arguments, call_id = string(call.get("name")), mapping(call.get("args")), string(call.get("id"))
    has_worked = call.get("status", "success") == "success"
    if name == "run_shell_command":
        error = _shell_error(output) if has_worked else output
        run = shell_run(string(arguments.get("command")), call_id)
        return [run, failure(error, call_id)] if error else [run]
    if name.startswith("mcp_"):
        run = mcp_run(name, arguments, call_id)
        return [run] if has_worked else [run, failure(_mcp_error(output), call_id)]
    if name == "invoke_agent" and has_worked:
        report = inside_tag(_WRAPPER, output)
        return [ev.Message(ev.REPORT, report.partition("\nResult:\n")[2] or report)]
    if name == "activate_skill" and has_worked:
        folder = re.search(_SKILL_FOLDER, string(call.get("resultDisplay")))
        if folder and folder[1] in output:
            return [ev.Message(ev.ATTACHED, os.path.join(folder[1], "SKILL.md"), "skill")]
    return []


def _shell_error(output: str) -> str:
    """Gemini CLI 0.72.0 logs a command as a success whatever its exit status, which it adds after the output."""
    if "\nExit Code: " not in output and "\nSignal: " not in output:
        return ""
    text = inside_tag(_WRAPPER, output.partition("\n\n<hook_context>")[0]).strip()
    ending = re.compile(_BAD_ENDING).search(text, max(0, len(text) - _ENDING_LENGTH))
    if not ending:
        return ""
    printed = text[: ending.start()].partition("Output: ")[2].removesuffix("\nError: (none)")
    return ending[1] if printed in ("", "(empty)") else printed


def _mcp_error(output: str) -> str:
    """The server's own words come after a copy of the call."""
    words = re.search(_MCP_ERROR_TEXT, output)
    return words[1].replace("\\n", "\n") if words else output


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

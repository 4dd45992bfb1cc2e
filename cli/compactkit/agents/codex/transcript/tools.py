"""Tool calls and their results: the files edited, the to-dos, and the user's answers to the agent's questions."""

from __future__ import annotations

from compactkit.agents.codex.transcript.goals import Goals
from compactkit.agents.codex.transcript.typed import decoded
from compactkit.core import events as ev
from compactkit.core.dialogue.quote import dialog_answer, options_of
from compactkit.core.jsonl import Log, Row, call_text, mapping, mappings, nested, string, text_of, unfinished

CALLS = ("function_call", "custom_tool_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
_ASK = "request_user_input"
_NOTE = "user_note: "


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

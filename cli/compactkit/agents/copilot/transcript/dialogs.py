"""What the user chose in the dialogs of `ask_user` and `exit_plan_mode`.

1.0.102 logs the choice as `human_response.recorded`, and again in the tool's result. The record is clearer, but only
the result goes to the model, and a hook may have edited it. So the record is used if the result holds what was typed.
"""

from __future__ import annotations

from compactkit.core import events as ev
from compactkit.core.dialogue.quote import dialog_answer, plan_title
from compactkit.core.jsonl import Log, Row, mapping, mappings, string

_ASK, _PLAN = "ask_user", "exit_plan_mode"
DIALOG_TOOLS = (_ASK, _PLAN)
_ANSWERED = ("User selected: ", "User responded: ")
_APPROVED, _APPROVED_FOR_LATER = "Plan approved!", "without automatic execution"
_FEEDBACK_OPENING, _FEEDBACK_CLOSING = "Plan not approved. User feedback:", "\n\nPlease update the plan"


class Dialogs:
    """A checkpoint replays both ends of every dialog, since the question's words may not go into the notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._open: dict[str, tuple[str, Row]] = {}
        """The tool's name and arguments, by the call's id."""
        self._responses: dict[str, Row] = {}

    def awaits(self, call: str) -> bool:
        return call in self._open

    def opened(self, call: str, tool: str, arguments: Row) -> None:
        if tool in DIALOG_TOOLS:
            self._log.keep()
            self._open[call] = tool, arguments

    def responded(self, call: str, response: Row) -> list[ev.Message]:
        """Typed words wait for the result. A plain choice holds nothing that the model has not seen."""
        self._log.keep()
        if not any(_typed_in(response)) and (said := _from_response(response)):
            self._open.pop(call, None)
            return said
        self._responses[call] = response
        self._open.setdefault(call, ("", {}))
        return []

    def from_result(self, call: str, text: str) -> list[ev.Message]:
        if call not in self._open:
            return []
        self._log.keep()
        tool, arguments = self._open.pop(call)
        response = self._responses.pop(call, {})
        if all(words.strip() in text for words in _typed_in(response)) and (said := _from_response(response)):
            return said
        if tool == _ASK and text.startswith(_ANSWERED):
            question = string(arguments.get("question") or arguments.get("message"))
            return [dialog_answer(question, {}, [text.partition(": ")[2]])]
        if tool == _PLAN and text.startswith(_APPROVED):
            return [_approval(string(arguments.get("summary")), is_for_later=_APPROVED_FOR_LATER in text)]
        if tool == _PLAN and text.startswith(_FEEDBACK_OPENING):
            return _plan_feedback(text.removeprefix(_FEEDBACK_OPENING).rsplit(_FEEDBACK_CLOSING, 1)[0])
        return []


def _typed_in(response: Row) -> list[str]:
    """The texts that the user wrote, as opposed to choices that the model offered."""
    fields = mapping(mapping(response.get("requestedSchema")).get("properties"))
    typed = [string(response.get("feedback"))]
    for name, value in mapping(response.get("content")).items():
        offered = _labels(mapping(fields.get(name)))
        items = value if isinstance(value, list) else [value]
        typed += [str(item) for item in items if type(item) in (str, int) and str(item) not in offered]
    return typed


def _from_response(response: Row) -> list[ev.Message]:
    if response.get("responseKind") == _ASK:
        return _form_answers(response)
    if response.get("responseKind") != _PLAN:
        return []
    said = []
    if response.get("approved") is True:
        plan = string(response.get("planContent")) or string(response.get("summary"))
        said.append(_approval(plan, is_for_later=response.get("selectedAction") == "exit_only"))
    return said + _plan_feedback(string(response.get("feedback")))


def _approval(plan: str, is_for_later: bool) -> ev.Message:
    if is_for_later:  # the log calls it approved, but the user has told the agent to wait
        return dialog_answer(f"Accept the plan? {plan_title(plan)}", {}, ["Exit plan mode without running the plan"])
    return ev.Message(ev.PLAN, plan)


def _plan_feedback(feedback: str) -> list[ev.Message]:
    text = feedback.strip()
    return [ev.Message(ev.INTERJECTION, text, "asking for changes to your plan")] if text else []


def _form_answers(response: Row) -> list[ev.Message]:
    """One answer for each field of the form."""
    fields = mapping(mapping(response.get("requestedSchema")).get("properties"))
    values = mapping(response.get("content"))
    answers = []
    for name, value in values.items():
        field = mapping(fields.get(name))
        title = string(field.get("title")) or (name if len(values) > 1 else "")
        # The title goes first, so that it is not cut off a long message.
        parts = (f"[{title}]" if title else "", string(response.get("message")), string(field.get("description")))
        labels = _labels(field)
        chosen = [_as_shown(item, labels) for item in (value if isinstance(value, list) else [value])]
        answers.append(dialog_answer(" ".join(filter(None, parts)), {}, chosen))
    return answers


def _labels(field: Row) -> dict[str, str]:
    """What the dialog shows for each value."""
    options = mappings(field.get("oneOf")) + mappings(mapping(field.get("items")).get("anyOf"))
    labels = {string(option.get("const")): string(option.get("title")) for option in options}
    values, names = field.get("enum"), field.get("enumNames")
    if isinstance(values, list) and isinstance(names, list):
        labels.update(zip(map(string, values), map(string, names)))
    return labels


def _as_shown(value: object, labels: dict[str, str]) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "" if value is None else labels.get(str(value)) or str(value)

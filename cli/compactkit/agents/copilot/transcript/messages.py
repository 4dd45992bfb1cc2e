"""Who said what in a Copilot log: prompts, replies, choices in dialogs, and who began a turn."""

from __future__ import annotations

import re

from compactkit.core import events as ev
from compactkit.core.brief.notes import TITLE, words_in
from compactkit.core.dialogue.quote import dialog_answer, plan_title
from compactkit.core.events import Event, TurnEnd, Wakeup
from compactkit.core.jsonl import Log, Row, mapping, mappings, string

NOTICE_OPENING = "<system_"
_OBJECTIVE_LABEL = "Autopilot objective: "
_REWRITES = ("modifiedPrompt", "modifiedTransformedPrompt")
_TIMESTAMP = re.compile(r"<current_datetime>[^<]*</current_datetime>")
_REMINDER = "<system_reminder>"
_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_REWRITTEN_ARGUMENTS = "(with arguments that a hook rewrote)"

_NOTIFICATION, _SCHEDULE, _OTHER = "a notification", "a scheduled prompt", "Copilot"
_SAME_REQUEST_SOURCES = ("autopilot", "session-memory-rollover")
# A hook gets a prompt's text without its source. These are the words of 1.0.102.
_AUTOPILOT_OPENING = "You have not yet marked the task as complete"
_SCHEDULE_OPENING = "[Scheduled prompt #"

_ASK, _PLAN = "ask_user", "exit_plan_mode"
DIALOG_TOOLS = (_ASK, _PLAN)
_ANSWERED = ("User selected: ", "User responded: ")
_APPROVED, _APPROVED_FOR_LATER = "Plan approved!", "without automatic execution"
_FEEDBACK_OPENING, _FEEDBACK_CLOSING = "Plan not approved. User feedback:", "\n\nPlease update the plan"


class Prompt(ev.Message):
    """A `user.message`. Copilot may keep these beside a summary, and never keeps an answer in a dialog."""


class Messages:
    def __init__(self, log: Log, subagent: str) -> None:
        self._log, self._subagent = log, subagent
        self._handoff_note = ""
        self._has_rewriting_hook = False
        self.stop_reason = ""
        """What an `agentStop` hook last said to keep the agent working. It is then logged like a typed prompt."""

    def take(self, kind: str, data: Row) -> list[ev.Message]:
        text = string(data.get("content"))
        if kind == "assistant.message" and text:
            return [ev.Message(ev.REPLY, text)]
        if kind == "user.message" and text and text != self.stop_reason:
            return self._from_prompt(text, data)
        if kind == "hook.end":
            return self._from_hook(data.get("hookType"), mapping(data.get("output")))
        return []

    def _from_prompt(self, typed: str, data: Row) -> list[ev.Message]:
        """`content` is what was typed. A hook may have taken words out of it, and the model must not get those."""
        sent = string(data.get("transformedContent"))
        if self._subagent:
            return [Prompt(ev.TASK, self._as_sent(typed, sent))]
        if data.get("source") == "autopilot-objective" and typed.startswith(_OBJECTIVE_LABEL):
            return [self._command("/autopilot", typed.removeprefix(_OBJECTIVE_LABEL), sent)]
        if not is_from_user(data):
            return []
        if data.get("delivery") == "steering":
            return [Prompt(ev.INTERJECTION, self._as_sent(typed, sent), ev.MID_TURN)]
        if command := _command_in(typed, sent):
            return [self._command(*command, sent)]
        about = "in plan mode" if data.get("agentMode") == "plan" else None
        return [Prompt(ev.PROMPT, self._as_sent(typed, sent), about)]

    def _as_sent(self, typed: str, sent: str) -> str:
        if not sent or typed.strip() in sent:
            return typed
        words = _TIMESTAMP.sub("", sent).partition(_REMINDER)[0].strip()
        if self._has_rewriting_hook or (words and not _is_label(typed, words)):
            return words
        return typed

    def _command(self, name: str, arguments: str, sent: str) -> Prompt:
        arguments = arguments.strip()
        if self._has_rewriting_hook and arguments not in sent:
            arguments = _REWRITTEN_ARGUMENTS
        command = Prompt(ev.COMMAND, f"{name} {arguments}".strip())
        command.runs_the_agent = True
        return command

    def _from_hook(self, hook: object, output: Row) -> list[ev.Message]:
        if not self._has_rewriting_hook and any(key in output for key in _REWRITES):
            self._has_rewriting_hook = True
            self._log.keep()
        if hook in ("agentStop", "subagentStop") and string(output.get("reason")):
            self.stop_reason = output["reason"]
            self._log.keep(latest_of=f"stop reason {self._subagent}")
        elif hook == "sessionStart":
            _, title, rest = string(output.get("additionalContext")).partition(TITLE)
            if title and title + rest != self._handoff_note:  # a restart sends it again, which makes it no newer
                self._handoff_note = title + rest
                return list(words_in(self._handoff_note))
        return []


def attached(kind: str, data: Row) -> list[ev.Message]:
    """The skill that was loaded, or the images that came with a prompt. A compaction drops both."""
    if kind == "skill.invoked":
        return [ev.Message(ev.ATTACHED, string(data.get("path")), "skill")]
    paths = (string(attachment.get("path")) for attachment in mappings(data.get("attachments")))
    return [ev.Message(ev.ATTACHED, path, "image") for path in paths if path.lower().endswith(_IMAGE_ENDINGS)]


def is_from_user(data: Row) -> bool:
    is_notice = string(data.get("content")).startswith(NOTICE_OPENING)
    return data.get("source") in (None, "user") and not is_notice and not data.get("isAutopilotContinuation")


def _command_in(text: str, sent: str) -> tuple[str, str] | None:
    """Its name and arguments. Only the text that was sent tells a command from a prompt that begins like one."""
    skill = re.match(r"/\S+", text)
    if skill and f'The user explicitly invoked the "{skill[0]}" skill' in sent:
        return skill[0], text[skill.end() :]
    built_in = re.match(r"(\w+)(?:: |$)", text)  # `/review the parser` is logged as "Review: the parser"
    if built_in and f"via the /{built_in[1].lower()} command" in sent and text not in sent:
        return f"/{built_in[1].lower()}", text[built_in.end() :]
    return None


def _is_label(text: str, sent: str) -> bool:
    """Whether it stands for a template of Copilot's own, as "/init" and "Fleet deployed: ARGUMENTS" do."""
    _, has_arguments, arguments = text.partition(": ")
    return arguments in sent if has_arguments else bool(re.fullmatch(r"/[\w-]+", text))


class Turns:
    """Its state is line numbers and a few fixed words, so it lives in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._state: Row = log.notes.setdefault("turns", {"ended_at": 0, "woke_at": 0, "cause": ""})

    def take(self, kind: str, data: Row) -> None:
        line = self._log.line
        if line <= self._log.replayed_until:
            return
        if kind == "assistant.message":
            self._state["ended_at"] = 0 if data.get("toolRequests") else line
        elif kind == "abort" or (kind == "session.task_complete" and data.get("success") is not False):
            self._state["ended_at"] = line
        elif kind == "system.notification":
            self._wake_if_idle(_NOTIFICATION)
        elif kind == "user.message":
            self._prompted(data)

    def events(self, next_prompt: str | None, stop_reason: str) -> list[Event]:
        """`next_prompt` changes no notes, since the log will hold it by the next reading."""
        ended_at, woke_at, cause = self._state["ended_at"], self._state["woke_at"], self._state["cause"]
        if next_prompt is not None:
            was_idle, ended_at = bool(ended_at), 0
            if next_prompt.startswith(_SCHEDULE_OPENING):
                woke_at, cause = self._log.line, _SCHEDULE
            elif next_prompt.startswith(NOTICE_OPENING):
                if was_idle:
                    woke_at, cause = self._log.line, _NOTIFICATION
            elif not _resumes_the_request(next_prompt, stop_reason):
                ended_at = self._log.line
        end, wakeup = TurnEnd(), Wakeup(cause)
        end.line, wakeup.line = ended_at, woke_at
        return [event for event in (end, wakeup) if event.line]

    def _prompted(self, data: Row) -> None:
        source, text = string(data.get("source")), string(data.get("content"))
        if source.startswith("schedule-") and data.get("delivery") != "steering":
            self._wake(_SCHEDULE)
        elif is_from_user(data) or data.get("isAutopilotContinuation") or source.startswith(_SAME_REQUEST_SOURCES):
            self._state["ended_at"] = 0
        else:
            self._wake_if_idle(_NOTIFICATION if text.startswith("<system_notification") else _OTHER)

    def _wake_if_idle(self, cause: str) -> None:
        if self._state["ended_at"]:
            self._wake(cause)

    def _wake(self, cause: str) -> None:
        self._state.update(ended_at=0, woke_at=self._log.line, cause=cause)


def _resumes_the_request(prompt: str, stop_reason: str) -> bool:
    return prompt.startswith(_AUTOPILOT_OPENING) or (bool(prompt) and prompt == stop_reason)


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

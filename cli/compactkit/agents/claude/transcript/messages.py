"""The user's prompts and commands, and the messages that they queued while the agent worked."""

from __future__ import annotations

from compactkit.agents.claude.transcript import typed
from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, mapping, mappings, string
from compactkit.core.text import is_command

_LAST_WITHOUT_QUEUED_COMMANDS = [2, 1, 92]
_PLAN_OPENING = "Implement the following plan:"
_PLAN_CLOSING = "If you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "User feedback on this plan:"
_LEAD = "team-lead"
_NEVER_RUN_THE_AGENT = ("/compact", "/clear")


class Messages:
    def __init__(self, log: Log) -> None:
        self.log = log
        self._version = self._interface = ""
        self._logs_queued_commands = False
        self._queue: list[str] = []
        self._dequeued = ""
        self._last: ev.Message | None = None
        self._was_interrupted = False

    def from_user_row(self, row: Row, text: str, in_subagent: bool) -> list[ev.Event]:
        """For a row that is not a tool's result. `text` is what was typed in it."""
        self._note_version(row)
        if text.startswith(typed.INTERRUPTED):
            self.log.keep()
            self._was_interrupted = True
            return []
        if text.startswith(typed.COMMAND_OUTPUT):
            self.command_ran_locally()
        if row.get("isMeta") or row.get("rowSource") == "hook" or text.startswith(typed.NOTICES):
            return []
        return self._after_resend(self._messages(row, text, in_subagent))

    def command_ran_locally(self) -> None:
        """Claude Code answered the last command itself. Only `/plan TEXT` then goes on to the model."""
        last = self._last
        if last and last.runs_the_agent and not last.text.startswith("/plan "):
            self.log.keep()
            last.runs_the_agent = False

    def from_attachment(self, attachment: Row, in_subagent: bool) -> list[ev.Event]:
        kind = attachment.get("type")
        if kind == "goal_status":
            return [ev.Goal("" if attachment.get("met") else string(attachment.get("condition")).strip())]
        if kind != "queued_command" or attachment.get("commandMode", "prompt") != "prompt" or attachment.get("isMeta"):
            return []
        text = typed.typed_text(attachment.get("prompt"))
        return [] if text == self._dequeued else self._mid_turn(attachment, text, in_subagent)

    def from_queue_operation(self, row: Row) -> list[ev.Event]:
        """Older releases log a message sent mid-turn only as `enqueue`, and then `remove` when the model gets it."""
        if self._logs_queued_commands:
            return []
        self.log.keep()
        operation, text = row.get("operation"), typed.typed_text(row.get("content"))
        if operation == "enqueue":
            self._queue.append(text)
        elif operation == "popAll":  # the user took them back to edit
            self._queue.clear()
        elif self._queue:
            text = self._queue.pop(self._queue.index(text) if text and text in self._queue else 0)
            if operation == "remove" and not is_command(text):
                self._dequeued = text
                return self._mid_turn(row, text, in_subagent=False)
        return []

    def interjected(self) -> None:
        self._last = None

    def _note_version(self, row: Row) -> None:
        version, interface = string(row.get("version")), string(row.get("entrypoint"))
        if version and (version, interface) != (self._version, self._interface):
            self.log.keep()
            self._version, self._interface = version, interface
            self._logs_queued_commands = typed.release_of(row) > _LAST_WITHOUT_QUEUED_COMMANDS

    def _mid_turn(self, record: Row, text: str, in_subagent: bool) -> list[ev.Event]:
        if not text or text.startswith((*typed.NOTICES, *typed.COMMAND_TAGS)) or typed.wakeup_cause(record, text):
            return []
        self.interjected()
        if in_subagent:
            return [ev.Message(ev.TASK, text)]
        text = typed.without_preamble({"entrypoint": self._interface}, text)
        return [ev.Message(ev.INTERJECTION, text, ev.MID_TURN)] if text else []

    def _messages(self, row: Row, text: str, in_subagent: bool) -> list[ev.Message]:
        if text.startswith(typed.COMMAND_TAGS):
            is_from_plugin = mapping(row.get("origin")).get("kind") == "plugin"
            return [] if is_from_plugin else [_command(typed.command_line(text))]
        if text.startswith("<teammate-message"):
            return _teammates_tasks(row, text, in_subagent)
        if in_subagent:
            return [ev.Message(ev.TASK, text)] if text and not text.startswith("<task-notification") else []
        # Claude Code marks this prompt as automatic, though the user's approval led to it.
        if text.startswith(_PLAN_OPENING) and "planContent" in row:
            return _approved_plan(row, text)
        if typed.wakeup_cause(row, text):
            return []
        text = typed.without_preamble(row, text)
        # Newer releases tag every command, and say where a prompt came from.
        if text and "promptSource" not in row and is_command(text):
            return [_command(text)]
        if text.startswith(_PLAN_OPENING) and _PLAN_CLOSING in text:
            return _approved_plan(row, text)
        if text:
            return [ev.Message(ev.PROMPT, text)]
        blocks = mappings(mapping(row.get("message")).get("content"))
        return [_command("[image]")] if any(block.get("type") == "image" for block in blocks) else []

    def _after_resend(self, messages: list[ev.Message]) -> list[ev.Event]:
        """A prompt that was interrupted and sent again with more words counts once."""
        if not messages:
            return []
        events: list[ev.Event] = [*messages]
        last, new = self._last, messages[0]
        if self._was_interrupted and last and last.role == new.role == ev.PROMPT and _repeats(new.text, last.text):
            events.append(ev.Rewound(last.line, self.log.line - 1))
        self._last = messages[-1]
        self._was_interrupted = False
        self._dequeued = ""
        return events


def _repeats(new: str, old: str) -> bool:
    """In "now fix it" the letters of "no" are not the word."""
    return new.startswith(old) and not new[len(old) : len(old) + 1].isalnum()


def _command(line: str) -> ev.Message:
    command = ev.Message(ev.COMMAND, line)
    command.runs_the_agent = not line.startswith("!") and line.partition(" ")[0] not in _NEVER_RUN_THE_AGENT
    return command


def _approved_plan(row: Row, text: str) -> list[ev.Message]:
    """Approving with "clear context" starts a session whose first prompt Claude Code writes from the model's plan."""
    plan, _, closing = text[len(_PLAN_OPENING) :].partition(_PLAN_CLOSING)
    messages = [ev.Message(ev.PLAN, string(row.get("planContent")) or plan.strip())]
    if feedback := closing.partition(_PLAN_FEEDBACK)[2].strip():
        messages.append(ev.Message(ev.INTERJECTION, feedback, "on your plan"))
    return messages


def _teammates_tasks(row: Row, text: str, in_subagent: bool) -> list[ev.Message]:
    """A teammate is told what to do by the team's lead. For the lead, the same tag brings only reports."""
    is_teammate = in_subagent or row.get("parentUuid", "") is None or row.get("agentName") not in (None, _LEAD)
    tasks = []
    for attributes, body in typed.teammates_messages(text):
        if is_teammate or f'"{_LEAD}"' in attributes:
            tasks.append(ev.Message(ev.TASK, body, None if in_subagent else "from a teammate, not the user"))
    return tasks

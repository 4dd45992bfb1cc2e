"""Who said what in a Claude Code transcript: the user's own words, subagents' reports, and who began a turn."""

from __future__ import annotations

import re

from compactkit.core import events as ev
from compactkit.core.brief.pins import as_pasted
from compactkit.core.events import ATTACHED, REPORT, Event, Message, TurnEnd, Wakeup
from compactkit.core.jsonl import Log, Row, mapping, mappings, string, text_of
from compactkit.core.text import inside_tag, is_command

INTERRUPTED = "[Request interrupted by user"
STOP_HOOK = "Stop hook feedback:"
COMMAND_TAGS = ("<command-name>", "<command-message>", "<command-args>", "<bash-input>")
COMMAND_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
NOTICES = (
    *("<local-command-", "<bash-std", "<user-prompt-submit-hook>", "Caveat: The messages below", STOP_HOOK),
    *("This session is being continued from a previous", "Operation stopped by hook", "Operation blocked by hook"),
    *("UserPromptSubmit operation blocked by hook", "The user just ran /insights"),
)
_WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "session-start-hook")
OWN_WORK = ("a background task", "a teammate's message")
"""The causes of a turn that go back to work which the agent itself set going."""
_WAKEUP_TAGS = {
    "<task-notification": OWN_WORK[0],
    "<teammate-message": OWN_WORK[1],
    "<scheduled-task": "a scheduled task",
    "<channel ": "a message on a channel",
}
_EVENT_TAG = r"(?s)<([a-z]+(?:-[a-z]+)*-(?:event|notification|message|activity))\b[^>]*>.*</\1>"
"""Hosts add their own, such as `<ci-monitor-event>`, and may mark them as the human's."""
_PREAMBLE_TAG = r"<((?!user)[a-zA-Z]+(?:[-_][a-zA-Z]+)+|system)(?: [^<>\n]*)?>"
"""An app names its tags with several words. People's `<task>` and HTML's `<div>` have one."""
_OWN_INTERFACES = ("cli", "sdk-cli", "claude-vscode", "claude-desktop")
_HUMAN_ORIGINS = (None, "human", "cli")
_PEOPLES_TURNS = (None, "human", "sdk")

_LAST_WITHOUT_QUEUED_COMMANDS = [2, 1, 92]
_PLAN_OPENING = "Implement the following plan:"
_PLAN_CLOSING = "If you need specific details from before exiting plan mode"
_PLANNING_LOG = r"read the full transcript at: (.+?\.jsonl)"
_PLAN_FEEDBACK = "User feedback on this plan:"
_LEAD = "team-lead"
_NEVER_RUN_THE_AGENT = ("/compact", "/clear")

_WORKING, _FINISHED, _UNKNOWN = "working", "finished", "unknown"
_AFTER_A_TURN = ("turn_duration", "stop_hook_summary")
_PART_OF_THE_USERS_TURN = ("Continue from where you left off", "Base directory for this skill")

_STILL_RUNNING = ("Async agent launched", "Spawned successfully")
_FOOTER = r"\n(?:agentId: \w+ \(|<usage>)"
_IMAGE = r"(?m)^\[Image:? source: (.+?)(?:, original \d+x\d+.*)?\]$"


def typed_text(content: object) -> str:
    """The text, less what the editor and hooks wrapped around it."""
    if not isinstance(content, str):
        blocks = (typed_text(string(block["text"])) for block in mappings(content) if "text" in block)
        return "\n".join(filter(None, blocks))
    text = content.strip()
    if "</" not in text:
        return text
    for tag in _WRAPPERS:
        text = _without_wrappers(text, f"<{tag}>", f"</{tag}>")
    if "<pasted_content" in text:
        text = _without_paste_tags(text)
    if text.startswith("<user-memory-input>"):  # a line that began with `#`, up to 2.0
        return inside_tag("user-memory-input", text)
    return text


def _without_paste_tags(text: str) -> str:
    """Where the closing tags have ids, only the one with a paste's own id ends it, whatever the paste holds."""
    own_id = r"\1" if "</pasted_content " in text else ""
    paste = rf"(?s)(?<!`)<pasted_content\b([^<>\n]*)>\n?(.*?)(?:\n?</pasted_content{own_id}>|\Z)"
    return re.sub(paste, lambda match: as_pasted(match[2]), text).strip()


def _without_wrappers(text: str, opening: str, closing: str) -> str:
    """Only those at either end: one in the middle is something that the user quoted."""
    start, end = 0, len(text)
    while text.startswith(opening, start) and text.find(closing, start) >= 0:
        start = text.index(closing, start) + len(closing)
        while text.startswith("\n", start):
            start += 1
    while text.endswith(closing, start, end) and text.rfind(opening, start, end) >= 0:
        end = text.rindex(opening, start, end)
        while text.endswith("\n", start, end):
            end -= 1
    return text[start:end].strip()


def without_preamble(record: Row, text: str) -> str:
    """An app that wraps Claude Code puts its own orders in tags before the user's text.

    With no app in between, or no text after it, a tagged block is the user's own unless it is named as the system's.
    """
    if not text.startswith("<"):
        return text
    is_direct = record.get("promptSource") == "typed" or record.get("entrypoint") in _OWN_INTERFACES
    opening, start = re.compile(rf"\s*{_PREAMBLE_TAG}"), 0
    while tag := opening.match(text, start):
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        may_be_users = is_direct or end + len(closing) == len(text)
        if end < 0 or (may_be_users and not tag[1].lower().startswith("system")):
            break
        start = end + len(closing)
    return text[start:].lstrip()


def teammates_messages(text: str) -> list[tuple[str, str]]:
    """The attributes and the words of each, less notices of status."""
    found = re.findall(r"(?s)<teammate-message([^>]*)>(.*?)(?:</teammate-message>|\Z)", text)
    bodies = ((attributes, body.strip()) for attributes, body in found)
    return [(sender, body) for sender, body in bodies if not body.startswith('{"type":') or "task_assignment" in body]


def wakeup_cause(record: Row, text: str) -> str | None:
    """What began the turn, if the record shows that no person did."""
    if text.startswith('{"task_id":'):  # how early 2.1 queued a task's notice
        return _WAKEUP_TAGS["<task-notification"]
    if text.startswith("<"):
        for tag, cause in _WAKEUP_TAGS.items():
            if text.startswith(tag):
                return cause
        if re.fullmatch(_EVENT_TAG, text):
            return "an automatic notice"
    if "wakeupSource" in record or record.get("turnOrigin") == "scheduled":
        return "a scheduled wake-up"
    if mapping(record.get("origin")).get("kind") not in _HUMAN_ORIGINS:
        return "an automatic notice"
    if record.get("isMeta") and record.get("turnOrigin") not in _PEOPLES_TURNS:
        return "an automatic notice"
    return None


def command_line(text: str) -> str:
    """A command's tags as the line that the user typed."""
    if text.startswith("<bash-input>"):
        return f"!{inside_tag('bash-input', text)}"
    name_tag = "command-name" if "<command-name>" in text else "command-message"
    name = inside_tag(name_tag, text.partition("<command-args>")[0])
    arguments = inside_tag("command-args", text) if "<command-args>" in text else ""
    return f"/{name.lstrip('/')} {arguments.removesuffix('</command-args>')}".strip()


def release_of(row: Row) -> list[int]:
    return [int(part) for part in re.findall("[0-9]{1,9}", string(row.get("version")))]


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
        if text.startswith(INTERRUPTED):
            self.log.keep()
            self._was_interrupted = True
            return []
        if text.startswith(COMMAND_OUTPUT):
            self.command_ran_locally()
        if row.get("isMeta") or row.get("rowSource") == "hook" or text.startswith(NOTICES):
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
        text = typed_text(attachment.get("prompt"))
        return [] if text == self._dequeued else self._mid_turn(attachment, text, in_subagent)

    def from_queue_operation(self, row: Row) -> list[ev.Event]:
        """Older releases log a message sent mid-turn only as `enqueue`, and then `remove` when the model gets it."""
        if self._logs_queued_commands:
            return []
        self.log.keep()
        operation, text = row.get("operation"), typed_text(row.get("content"))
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
            self._logs_queued_commands = release_of(row) > _LAST_WITHOUT_QUEUED_COMMANDS

    def _mid_turn(self, record: Row, text: str, in_subagent: bool) -> list[ev.Event]:
        if not text or text.startswith((*NOTICES, *COMMAND_TAGS)) or wakeup_cause(record, text):
            return []
        self.interjected()
        if in_subagent:
            return [ev.Message(ev.TASK, text)]
        text = without_preamble({"entrypoint": self._interface}, text)
        return [ev.Message(ev.INTERJECTION, text, ev.MID_TURN)] if text else []

    def _messages(self, row: Row, text: str, in_subagent: bool) -> list[ev.Message]:
        if text.startswith(COMMAND_TAGS):
            is_from_plugin = mapping(row.get("origin")).get("kind") == "plugin"
            return [] if is_from_plugin else [_command(command_line(text))]
        if text.startswith("<teammate-message"):
            return _teammates_tasks(row, text, in_subagent)
        if in_subagent:
            return [ev.Message(ev.TASK, text)] if text and not text.startswith("<task-notification") else []
        # Claude Code marks this prompt as automatic, though the user's approval led to it.
        if text.startswith(_PLAN_OPENING) and "planContent" in row:
            return _approved_plan(row, text)
        if wakeup_cause(row, text):
            return []
        text = without_preamble(row, text)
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


def planning_log(row: Row) -> str:
    """The path that an approved plan's prompt names. The model wrote the plan, so only the words after it count."""
    text = typed_text(mapping(row.get("message")).get("content"))
    named = re.search(_PLANNING_LOG, text.rpartition(_PLAN_CLOSING)[2])
    return named[1] if named else ""


def _teammates_tasks(row: Row, text: str, in_subagent: bool) -> list[ev.Message]:
    """A teammate is told what to do by the team's lead. For the lead, the same tag brings only reports."""
    is_teammate = in_subagent or row.get("parentUuid", "") is None or row.get("agentName") not in (None, _LEAD)
    tasks = []
    for attributes, body in teammates_messages(text):
        if is_teammate or f'"{_LEAD}"' in attributes:
            tasks.append(ev.Message(ev.TASK, body, None if in_subagent else "from a teammate, not the user"))
    return tasks


class Turns:
    """Its state is line numbers and a few fixed words, so it lives in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._state: Row = log.notes.setdefault("turns", {"line": 0, "status": _WORKING, "woke_at": 0, "cause": ""})

    def replied(self, line: int, row: Row) -> None:
        if line <= self._state["line"]:
            return
        message = mapping(row.get("message"))
        blocks = mappings(message.get("content"))
        stop_reason = message.get("stop_reason", "end_turn")
        if stop_reason == "tool_use" or any(block.get("type") == "tool_use" for block in blocks):
            self._set(line, _WORKING)
        else:  # some releases log each block before the reason is known
            self._set(line, _FINISHED if stop_reason else _UNKNOWN)

    def user_spoke(self) -> None:
        self._set(self._log.line, _WORKING)

    def command_given(self) -> None:
        """A local command leaves the turn as it was. The `isMeta` rows after any command are its own text."""
        self._state["command_at"] = self._log.line

    def other_user_row(self, row: Row, text: str) -> None:
        """A `user` row that holds no message of the user's."""
        line = self._log.line
        cause = wakeup_cause(row, text)
        if text.startswith(INTERRUPTED):
            self._set(line, _FINISHED)
        elif text.startswith(STOP_HOOK):  # the hook sent the agent back to the same request
            self._set(line, _WORKING)
        elif cause or (row.get("isMeta") and self._is_idle() and _asks_for_a_turn(text)):
            self._set(line, _WORKING)
            self._state.update(woke_at=line, cause=cause or "Claude Code")

    def system_row(self, row: Row) -> None:
        if self._state["status"] != _UNKNOWN:
            return
        if row.get("subtype") in _AFTER_A_TURN:
            self._state["status"] = _FINISHED
        elif row.get("subtype") == "compact_boundary":  # an automatic one comes only before a request
            is_automatic = mapping(row.get("compactMetadata")).get("trigger") == "auto"
            self._state["status"] = _WORKING if is_automatic else _FINISHED

    def events(self) -> list[Event]:
        events: list[Event] = []
        if self._state["woke_at"]:
            events.append(Wakeup(self._state["cause"], self._state["cause"] in OWN_WORK))
            events[-1].line = self._state["woke_at"]
        if self._state["status"] != _WORKING:
            events.append(TurnEnd(certain=self._state["status"] == _FINISHED))
            events[-1].line = self._state["line"]
        return events

    def _is_idle(self) -> bool:
        return bool(self._state["status"] == _FINISHED and self._state["line"] > self._state.get("command_at", 0))

    def _set(self, line: int, status: str) -> None:
        self._state.update(line=line, status=status)


def _asks_for_a_turn(text: str) -> bool:
    return bool(text) and not text.startswith((*NOTICES, *_PART_OF_THE_USERS_TURN))


def from_result(row: Row, result: Row) -> list[Message]:
    """For the result of a call that starts a subagent, or that waits for one."""
    outcome, text = mapping(row.get("toolUseResult")), text_of(result.get("content"))
    if "retrieval_status" in outcome or text.startswith("<retrieval_status>"):
        is_finished_agent = "<task_type>local_agent<" in text and "<status>completed<" in text and "<output>" in text
        return [Message(REPORT, inside_tag("output", text))] if is_finished_agent else []
    if result.get("is_error") or outcome.get("status", "completed") != "completed" or text.startswith(_STILL_RUNNING):
        return []
    return [Message(REPORT, text_of(outcome.get("content")) or re.split(_FOOTER, text, maxsplit=1)[0])]


def from_notice(record: Row, text: str) -> list[Message]:
    """For a row or a queued message that holds none of the user's words."""
    if text.startswith("<task-notification") and "<result>" in text:
        return [Message(REPORT, inside_tag("result", text))]
    if text.startswith("<teammate-message"):
        return [Message(REPORT, body) for _, body in teammates_messages(text)]
    if record.get("isMeta") and text.startswith("[Image"):
        return [Message(ATTACHED, string(path), "image") for path in re.findall(_IMAGE, text)]
    return []

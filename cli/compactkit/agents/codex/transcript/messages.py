"""Who said what in a Codex rollout: the user's own words and goals, replies, reports, and who began a turn."""

from __future__ import annotations

import json
import os
import re

from compactkit.core import events as ev
from compactkit.core.dialogue.quote import dialog_answer
from compactkit.core.events import Event, TurnEnd, Wakeup
from compactkit.core.jsonl import Log, Row, mapping, mappings, nested, string, text_of, total
from compactkit.core.text import inside_tag

_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:"
_CONTEXT_OPENING = r"#{1,2} [^\n]*:\r?\n|<[a-z]+[-_][\w-]+[ >]|The attached pasted text"
"""The app has dozens of headings, such as `# Selected text:`, so they are known by their form."""
_EDITOR_CONTEXT = "# Context from my IDE setup"
_APP_BLOCK = r"(?s)<(in-app-browser-context|external_codex_apps_open_page)\b.*?(?:</\1>|\Z)"
_IMAGE_TAG = r"<image\b[^\n]*>|</image>"
_IMAGE_CAPTION = "The next image "
_INJECTED = r"# AGENTS\.md instructions|Another language model started to solve|<(?:skill|[a-z]+_\w+)[ >]"

TURN_ENDS = ("task_complete", "turn_aborted")

_APPROVAL = "Implement the plan."
_APPROVAL_IN_NEW_THREAD = r"Read the approved plan at .*/(attachments/[\w-]+/approved-plan\.md) and implement it\."
_MAX_PLAN_FILE = 1 << 20
# These three come from the app and from other releases, and are untested with them.
_APPROVAL_WITH_PLAN = r"PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*"
_ANSWERS_TAG = "send_user_message_question_reply"
_SCHEDULED = "<heartbeat>"
_ENCRYPTED = "gAAAA"

_CLEARED = '<codex_internal_context source="user_goal">\nUser cleared the goal.'

_SKILL = r"<skill>\n<name>.*</name>\n<path>(.+)</path>"
_NOTIFICATION = "subagent_notification"


def typed_text(content: object) -> str:
    """The text of a user's message, with the comments that they attached, and without the context around it."""
    parts = [content] if isinstance(content, str) else [string(part.get("text")) for part in mappings(content)]
    typed = []
    had_context = False
    for part in map(str.strip, parts):
        is_caption = had_context and part.startswith(_IMAGE_CAPTION)
        if is_caption or re.fullmatch(_IMAGE_TAG, part):
            continue
        text = _without_context(part)
        had_context |= text != part
        typed.append(text)
    return "\n".join(filter(None, typed))


def carried_over(compacted: Row) -> list[str]:
    """What the user typed, of all that a compaction put in the new history."""
    summary = string(compacted.get("message")).strip()
    texts = []
    for item in mappings(compacted.get("replacement_history")):
        if item.get("role") != "user":
            continue
        text = typed_text(item.get("content"))
        kinds = content_kinds(item)
        if kinds and kinds != ["unknown"]:
            is_typed = "user.text" in kinds
        else:
            is_typed = text != summary and not re.match(_INJECTED, text)
        if text and is_typed:
            texts.append(text)
    return texts


def content_kinds(message: Row) -> list[object]:
    """Where each part of a message came from. Older releases do not say."""
    kinds = nested(message, ("internal_chat_message_metadata_passthrough", "content_item_kinds"))
    return kinds if isinstance(kinds, list) else []


def decoded(text: str) -> object:
    """The JSON value in the text, or else the text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _without_context(text: str) -> str:
    if not re.match(_CONTEXT_OPENING, text):
        return text
    # The last heading counts, since selected text may hold one too.
    *context, request = re.split(_REQUEST_HEADING, text)
    if context:
        return "\n".join([*_comments("".join(context)), request.strip()]).strip()
    if text.startswith(_EDITOR_CONTEXT):
        return ""
    return re.sub(_APP_BLOCK, "", text).strip()


def _comments(context: str) -> list[str]:
    """What the user wrote on a diff, a web page or a passage of the agent's reply."""
    comments = []
    for section in re.split(r"(?m)^(?=# )", re.sub(_APP_BLOCK, "", context)):
        if section.startswith(("# Diff comments:", "# Browser comments:")):
            entries = re.split(r"(?m)^## (?:User Comment|Comment|Requested annotation) ", section)
            comments += [entry.partition("\nComment:\n")[2] for entry in entries]
        elif section.startswith("# Response annotations:"):
            annotations = mappings(decoded(inside_tag("response-annotations", section)))
            comments += [string(annotation.get("annotation")) for annotation in annotations]
    return [comment.strip() for comment in comments if comment.strip()]


def trigger_of(turn: Row) -> object:
    """From a `task_started` record. /compact has none, and neither has any turn of an older release."""
    return mapping(turn.get("turn_attribution")).get("turn_trigger")


class Turns:
    """Its state is line numbers, flags and fixed words, so it lives in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        initial = {
            "is_open": False,
            "has_request": False,
            "goal_is_latest_request": False,
            "ended_at": 0,
            "woke_at": 0,
            "cause": "",
            "interjections": [],
        }
        self._state: Row = log.notes.setdefault("turns", initial)
        self._replayed_interjections = set(self._state["interjections"])

    def take(self, kind: str, payload: Row) -> None:
        if kind == "task_started":
            self._started(for_goal=trigger_of(payload) == "goal")
        elif kind in TURN_ENDS:
            self._update(is_open=False, has_request=False, ended_at=self._log.line)

    def user_spoke(self) -> bool:
        """Returns whether the message was steered into a turn that already had a request."""
        line = self._log.line
        if line <= self._log.replayed_until:
            return line in self._replayed_interjections
        if self._state["has_request"]:
            self._state["interjections"].append(line)
            return True
        self._update(has_request=self._state["is_open"], goal_is_latest_request=False)
        return False

    def goal_set(self) -> None:
        self._update(has_request=self._state["is_open"], goal_is_latest_request=True)

    def opened_earlier(self) -> None:
        """The log has lost the start of the turn."""
        self._update(is_open=True)

    def woken_by(self, cause: str) -> None:
        self._update(woke_at=self._log.line, cause=cause)

    def events(self) -> list[Event]:
        end, wakeup = TurnEnd(), Wakeup(self._state["cause"])
        end.line, wakeup.line = self._state["ended_at"], self._state["woke_at"]
        return [event for event in (end, wakeup) if event.line]

    def _started(self, for_goal: bool) -> None:
        if self._state["is_open"]:  # Codex was killed during the turn before
            self._update(ended_at=self._log.line)
        self._update(is_open=True, has_request=for_goal and self._state["goal_is_latest_request"])
        if for_goal:
            self.woken_by("the goal")

    def _update(self, **changes: object) -> None:
        if self._log.line > self._log.replayed_until:
            self._state.update(changes)


class Messages:
    def __init__(self, log: Log, turns: Turns, home: str) -> None:
        self.in_subagent = False
        self._log = log
        self._turns = turns
        self._home = home
        self._has_history = False
        self._message_lines: list[int] = []
        self._open_plans: list[tuple[int, str]] = [(0, "")]
        """From each of these lines on, the plan that awaits approval. A rollback returns to an earlier entry."""

    def continue_from(self, parent: Messages) -> None:
        self._has_history = parent._has_history
        self._open_plans = [(0, parent._open_plan)]

    @property
    def _open_plan(self) -> str:
        return self._open_plans[-1][1]

    def take(self, kind: str, payload: Row) -> list[ev.Event]:
        item = mapping(payload.get("item")) if kind == "item_completed" else {}
        content = item.get("content") or payload.get("message")
        if kind == "user_message" or item.get("type") == "UserMessage":
            return self._from_user(typed_text(content))
        if kind == "agent_message" and "recipient" in payload:
            task = payload_of(payload.get("content"), "NEW_TASK")
            return [ev.Message(ev.TASK, task)] if task and self.in_subagent else []
        if kind == "agent_message" or item.get("type") == "AgentMessage":
            return [ev.Message(ev.REPLY, text_of(content))]
        if item.get("type") == "Plan":
            return self._proposed(string(item.get("text")).strip())
        if kind == "thread_rolled_back":
            return self._rolled_back(total(payload, "num_turns"))
        if kind == "compacted" and not self._has_history and not self.in_subagent:
            return self._recovered(carried_over(payload))
        return []

    def _from_user(self, text: str) -> list[ev.Event]:
        self._log.keep()  # a rollback counts it, even if it has no words
        self._has_history = True
        self._message_lines.append(self._log.line)
        if self.in_subagent:
            return [ev.Message(ev.TASK, text)]
        if text.startswith(_SCHEDULED):
            self._turns.woken_by("a scheduled task")
            return []
        return self._messages_in(text, is_mid_turn=self._turns.user_spoke())

    def _messages_in(self, text: str, is_mid_turn: bool) -> list[ev.Event]:
        if plan := self._plan_approved_by(text):
            self._open_plans.append((self._log.line, ""))
            return [ev.Message(ev.PLAN, plan)]
        if text.startswith(f"<{_ANSWERS_TAG}>") and (answers := _answers(text)):
            return answers
        if is_mid_turn:
            return [ev.Message(ev.INTERJECTION, text, ev.MID_TURN)]
        return [ev.Message(ev.PROMPT, text)]

    def _proposed(self, plan: str) -> list[ev.Event]:
        self._log.keep()
        self._open_plans.append((self._log.line, plan))
        return [ev.Message(ev.REPLY, plan)]

    def _plan_approved_by(self, text: str) -> str:
        if text == _APPROVAL:
            return self._open_plan
        if opening := re.match(_APPROVAL_WITH_PLAN, text):
            return text[opening.end() :].strip()
        if attachment := re.fullmatch(_APPROVAL_IN_NEW_THREAD, text):
            return _read_plan(os.path.join(self._home, attachment[1]))
        return ""

    def _rolled_back(self, turns: int) -> list[ev.Event]:
        if not turns or not self._message_lines:
            return []
        first = self._message_lines[-turns:][0]
        del self._message_lines[-turns:]
        self._open_plans = [(line, plan) for line, plan in self._open_plans if line < first]
        return [ev.Rewound(first, self._log.line)]

    def _recovered(self, texts: list[str]) -> list[ev.Event]:
        """Users have found rollouts rewritten to begin at a compaction, which is then all that holds their prompts."""
        if texts:
            self._has_history = True
            self._turns.opened_earlier()
        prompts = (text for text in texts if not text.startswith(_SCHEDULED))
        return [message for text in prompts for message in self._messages_in(text, is_mid_turn=False)]


def _answers(text: str) -> list[ev.Event]:
    """To questions that the agent asked without waiting."""
    entries = mappings(decoded(inside_tag(_ANSWERS_TAG, text)))
    return [dialog_answer(string(entry.get("question")), {}, [string(entry.get("answer"))]) for entry in entries]


def payload_of(content: object, message_type: str) -> str:
    """Of a message from another agent. Empty if it is of another type."""
    text = text_of(content)
    if not text.startswith(f"Message Type: {message_type}"):
        return ""
    # With a custom provider, the "encrypted" payload is plain text.
    parts = (string(part.get("encrypted_content")) for part in mappings(content))
    plain = "".join(part for part in parts if not part.startswith(_ENCRYPTED))
    return text.partition("Payload:\n")[2] + plain


def _read_plan(path: str) -> str:
    if not os.path.isfile(path) or os.path.islink(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_MAX_PLAN_FILE).strip()
    except OSError:
        return ""


class Goals:
    """Every line that changes its state is kept for the checkpoint."""

    def __init__(self, log: Log, turns: Turns) -> None:
        self._log = log
        self._turns = turns
        self._users_objective = ""
        self._agents_objective = ""
        self._is_active = False

    def take(self, kind: str, payload: Row) -> list[ev.Event]:
        if kind == "thread_goal_updated":
            return self.updated(mapping(payload.get("goal")))
        is_users_message = kind == "message" and payload.get("role") == "user"
        if is_users_message and text_of(payload.get("content")).startswith(_CLEARED):
            return self._ended()
        return []

    def created_by_agent(self, objective: str) -> None:
        """Its wording is the agent's, so it never counts as the user's goal."""
        self._log.keep()
        self._agents_objective = objective.strip()

    def updated(self, goal: Row) -> list[ev.Event]:
        objective = string(goal.get("objective")).strip()
        if not objective or objective == self._agents_objective:
            return []
        if goal.get("status") == "complete":
            return self._ended()
        is_active = goal.get("status", "active") == "active"
        is_new = objective != self._users_objective
        if not is_new and is_active == self._is_active:
            return []
        self._log.keep()
        self._users_objective, self._is_active = objective, is_active
        events: list[ev.Event] = [ev.Goal(objective if is_active else "")]
        if is_new:
            self._turns.goal_set()
            command = ev.Message(ev.COMMAND, f"/goal {objective}")
            command.runs_the_agent = True
            events.append(command)
        return events

    def _ended(self) -> list[ev.Event]:
        self._log.keep()
        self._users_objective = self._agents_objective = ""
        self._is_active = False
        return [ev.Goal("")]


def additions_in(kind: str, payload: Row) -> list[ev.Message]:
    if kind == "message" and payload.get("role") == "user":
        return _injected(text_of(payload.get("content")))
    if kind == "agent_message" and "recipient" in payload:  # multi-agent v2
        return [ev.Message(ev.REPORT, payload_of(payload.get("content"), "FINAL_ANSWER"))]
    if kind == "item_completed" and nested(payload, ("item", "type")) == "UserMessage":
        parts = mappings(payload["item"].get("content"))
        return _images([part.get("path") for part in parts if part.get("type") == "local_image"])
    if kind == "user_message":  # older releases
        return _images(payload.get("local_images"))
    return []


def _injected(text: str) -> list[ev.Message]:
    if skill := re.match(_SKILL, text):
        return [ev.Message(ev.ATTACHED, skill[1], "skill")]
    if text.startswith(f"<{_NOTIFICATION}>"):  # multi-agent v1
        notification = mapping(decoded(inside_tag(_NOTIFICATION, text)))
        return [ev.Message(ev.REPORT, string(nested(notification, ("status", "completed"))))]
    return []


def _images(paths: object) -> list[ev.Message]:
    return [ev.Message(ev.ATTACHED, string(path), "image") for path in paths] if isinstance(paths, list) else []

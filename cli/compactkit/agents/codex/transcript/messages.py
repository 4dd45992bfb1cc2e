"""The user's messages, the agent's replies, and the plans that the user approved."""

from __future__ import annotations

import os
import re

from compactkit.agents.codex.transcript import typed
from compactkit.agents.codex.transcript.turns import Turns
from compactkit.core import events as ev
from compactkit.core.dialogue.quote import dialog_answer
from compactkit.core.jsonl import Log, Row, mapping, mappings, string, text_of, total
from compactkit.core.text import inside_tag

_APPROVAL = "Implement the plan."
_APPROVAL_IN_NEW_THREAD = r"Read the approved plan at .*/(attachments/[\w-]+/approved-plan\.md) and implement it\."
_MAX_PLAN_FILE = 1 << 20
# These three come from the app and from other releases, and are untested with them.
_APPROVAL_WITH_PLAN = r"PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*"
_ANSWERS_TAG = "send_user_message_question_reply"
_SCHEDULED = "<heartbeat>"
_ENCRYPTED = "gAAAA"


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
            return self._from_user(typed.typed_text(content))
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
            return self._recovered(typed.carried_over(payload))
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
    entries = mappings(typed.decoded(inside_tag(_ANSWERS_TAG, text)))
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

"""Finds what the agent is working on now, and says how open it is."""

from __future__ import annotations

from compactkit.core.brief.pins import Pins
from compactkit.core.conversation import Conversation
from compactkit.core.dialogue import wording
from compactkit.core.events import COMMAND, INTERJECTION, PLAN, TASK, Message

IN_PROGRESS, LATEST, ASSIGNED = "The request in progress", "The latest request", "Your task"
UNASKED = "This turn"
_DO_NOT_REDO = "do not redo what is finished"
_PLAN_APPROVED = "The user approved your plan, so carry it out. That ends any earlier request to plan only."


class CurrentTask:
    def __init__(self, conversation: Conversation, messages: list[Message]) -> None:
        """`messages` are the user's, less those that were forgotten."""
        self._conversation = conversation
        self._messages = messages
        self.start = 0 if conversation.is_subagent else self._find_start()
        """The index of the message that set the task. With no such message, the number of messages."""
        self.message = messages[self.start] if self.start < len(messages) else None
        self.title = self._find_title()
        self.note = self._find_note()
        """What the model should know of the task besides the user's words."""

    def _is_in_open_turn(self, message: Message) -> bool:
        """A fork's inherited messages are from turns that are over."""
        end, wakeup = self._conversation.turn_end, self._conversation.wakeup
        return not message.file and message.line > wakeup.line and (message.line > end.line or not end.certain)

    def _find_start(self) -> int:
        for index in reversed(range(len(self._messages))):
            message = self._messages[index]
            if message.role == INTERJECTION:
                continue
            if self._sets_a_task(message):
                return index
            # What was said while a command ran belongs to that, and not to the prompt before it.
            following = self._messages[index + 1 : index + 2]
            if message.runs_the_agent and following and following[0].role == INTERJECTION:
                return index + 1
        return len(self._messages)

    def _sets_a_task(self, message: Message) -> bool:
        if message.role in (TASK, PLAN):
            return True
        if message.role == COMMAND:
            return message.text.startswith("/") and (message.runs_the_agent or self._is_active_goal(message))
        if message.answers:  # "continue" leaves the task as it was, whatever it answers
            return not wording.says_go_on(message.text) and not wording.is_only_thanks(message.text)
        text = Pins().take(message).strip()
        return not wording.is_bare(text) and not text[: len("forget:")].lower().startswith(("unpin", "forget:"))

    def _is_active_goal(self, message: Message) -> bool:
        goal = self._conversation.goal.text
        return bool(goal) and message.text == f"/goal {goal}"

    def _find_title(self) -> str:
        if self.start == len(self._messages):
            return UNASKED
        first = self._messages[self.start]
        if first.role == TASK:
            return ASSIGNED
        if self._is_active_goal(first):
            return IN_PROGRESS
        wakeup, end = self._conversation.wakeup, self._conversation.turn_end
        since = [later for later in self._messages[self.start + 1 :] if later.role != COMMAND or later.runs_the_agent]
        last = since[-1] if since else first
        if wakeup.line > max(end.line, 0 if last.file else last.line):
            if wakeup.is_own_work:
                return f"{LATEST} (background work that you started has reported back: {_DO_NOT_REDO})"
            return f"{LATEST} (its turn is over. The user did not ask for this turn: {wakeup.cause} began it)"
        later_turns = [message for message in since if message.role != INTERJECTION]
        if not self._is_in_open_turn(last) or (later_turns and later_turns[-1].role == COMMAND):
            return f"{LATEST} (its turn is over: do not redo it unless asked)"
        if any(turn.role != COMMAND and not wording.says_go_on(turn.text) for turn in later_turns):
            return f"{LATEST} (you have replied to it: {_DO_NOT_REDO})"
        if end.line > last.line:
            return f"{LATEST} (the log does not show whether you have finished it: {_DO_NOT_REDO})"
        return IN_PROGRESS

    def _find_note(self) -> str:
        wakeup = self._conversation.wakeup
        if self.title == UNASKED and not wakeup.is_own_work and wakeup.line > self._conversation.turn_end.line:
            return f"The user did not ask for it: {wakeup.cause} began it."
        is_plan = self.title == IN_PROGRESS and self._messages[self.start].role == PLAN
        return _PLAN_APPROVED if is_plan else ""

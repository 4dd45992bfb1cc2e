"""Sorts a conversation into pins, history and the current task, and leaves out what says nothing. It never rewords."""

from __future__ import annotations

from collections.abc import Iterator

from compactkit.core import events as ev
from compactkit.core.brief.agents_side import LAST_FEW
from compactkit.core.brief.pins import Pins
from compactkit.core.conversation import Conversation
from compactkit.core.dialogue import wording
from compactkit.core.dialogue.quote import plan_title
from compactkit.core.events import COMMAND, INTERJECTION, PLAN, TASK, Message

IN_PROGRESS, LATEST, ASSIGNED = "The request in progress", "The latest request", "Your task"
UNASKED = "This turn"
_DO_NOT_REDO = "do not redo what is finished"
_PLAN_APPROVED = "The user approved your plan, so carry it out. That ends any earlier request to plan only."

_LEAST_PROSE_WORDS = 3
_LEAST_UNSPACED_PROSE = 6
"""Characters, for scripts that put no spaces between words."""
_LEAST_REMARK = 120
"""A shorter remark in an earlier turn only announces the next step."""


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


class SortedMessages:
    def __init__(self, conversation: Conversation) -> None:
        pins = Pins()
        texts = {message: pins.take(message).strip() for message in conversation.both_sides}
        logged_pins = dict(pins.by_text)
        if conversation.next_prompt:
            pins.take(conversation.next_prompt)
        self.pins = [pin for text, pin in logged_pins.items() if text in pins.by_text]
        remembered = list(_without_forgotten(conversation.both_sides, pins.forgotten))
        forgotten = set(conversation.both_sides).difference(remembered)
        self.last_forgotten_line = max((message.line for message in forgotten if not message.file), default=0)
        self.task = CurrentTask(conversation, [message for message in remembered if is_users(message)])
        self.plan = ""
        """The text of the last plan that the user approved, which is the agent's."""
        self.original: dict[Message, Message] = {}
        """For each message to show, the one in the conversation."""
        self.current: set[Message] = set()
        """The message that set the current task, and all since."""
        is_current = False
        for message in remembered:
            is_current = is_current or message is self.task.message
            if shown := self._as_shown(message, texts[message]):
                self.original[shown] = message
                if is_current:
                    self.current.add(shown)
        # The approved plan has a section of its own.
        others = [message for message in self.original if message.role != ev.REPLY or message.text != self.plan]
        self.in_order = _without_noise(others, self.current)
        self.essential = _essential(self.in_order, self.current)
        """The user's messages that stand without the agent's: no bare "ok", and each repeat only once."""
        goal = conversation.goal.text
        self.goal = "" if self.task.message and goal in self.task.message.text else goal
        """The active goal, unless it is the request itself."""

    def _as_shown(self, message: Message, text: str) -> Message | None:
        """`text` is the message without its pin lines."""
        if not is_users(message):
            return message
        if message.role == ev.PLAN:
            self.plan = message.text
            return _approval(message)
        if message.role == ev.COMMAND:
            return _command(message, text, sets_task=message is self.task.message)
        return message.with_text(text) if text else None


def is_users(message: Message) -> bool:
    return message.role not in ev.AGENTS_SIDE


def _without_forgotten(messages: list[Message], forgotten: set[Message]) -> Iterator[Message]:
    """What the agent said and ran in reply to a forgotten message goes with it."""
    is_reply = False
    for message in messages:
        if is_users(message):
            is_reply = message in forgotten
        if not is_reply and message not in forgotten:
            yield message


def _approval(plan: Message) -> Message:
    approval = plan.with_text("")
    title = plan_title(plan.text)
    approval.about = f"approving your plan “{title}”" if title else "approving your plan"
    approval.answers = True
    return approval


def _command(message: Message, arguments: str, sets_task: bool) -> Message | None:
    """Prose after a slash command is kept. Otherwise only the name of one that set the agent to work is."""
    if not message.text.startswith("/"):
        return None
    name = message.text.partition(" ")[0]
    is_unspaced_prose = not arguments.isascii() and len(arguments) >= _LEAST_UNSPACED_PROSE
    if sets_task or is_unspaced_prose or len(arguments.split(maxsplit=_LEAST_PROSE_WORDS)) >= _LEAST_PROSE_WORDS:
        return message.with_text(f"{name} {arguments}".strip())
    return message.with_text(name) if message.runs_the_agent else None


def _without_noise(messages: list[Message], current: set[Message]) -> list[Message]:
    """Of earlier turns, drops short remarks and commands that simply worked. A repeat stands where it is last."""
    runs = [message for message in messages if message.role == ev.RUN]
    failed = {run.text for run in runs if run.about}
    wanted = {*current, *runs[-LAST_FEW:], *(run for run in runs if run.text in failed)}
    last_of = {(message.text, message.about): message for message in messages if message.role in (ev.RUN, ev.ATTACHED)}

    def is_noise(message: Message) -> bool:
        if message.role == ev.REMARK:
            return message not in current and len(message.text) < _LEAST_REMARK
        if message.role in (ev.RUN, ev.ATTACHED):
            is_repeated = last_of[message.text, message.about] is not message
            return is_repeated or (message.role == ev.RUN and message not in wanted)
        return False

    kept = [message for message in messages if not is_noise(message)]
    # Some logs record the approval of a plan twice.
    return [one for one, after in zip(kept, [*kept[1:], None]) if not (after and one.role == after.role == ev.PLAN)]


def _essential(messages: list[Message], current: set[Message]) -> list[Message]:
    """The last time that something was said is the one that counts, since later words win."""
    seen = set()
    kept = []
    for message in filter(is_users, reversed(messages)):
        meaning = message.text, message.about if message.answers else None
        is_bare = message.role != ev.TASK and not message.answers and wording.is_bare(message.text)
        is_bare |= message.role == ev.COMMAND and " " not in message.text and message not in current
        # The same refusal refuses something else each time.
        if wording.holds_refusal(message.text) or not (is_bare or meaning in seen):
            kept.append(message)
        seen.add(meaning)
    return kept[::-1]

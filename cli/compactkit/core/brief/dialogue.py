"""Writes the conversation in order, with each speaker marked. The user's words get room first."""

from __future__ import annotations

from binascii import crc32
from collections.abc import Callable, Collection
from functools import cached_property

from compactkit.core import events as ev
from compactkit.core.brief import agents_side, page, users_side
from compactkit.core.brief.agents_side import Note
from compactkit.core.brief.messages import LATEST, SortedMessages, is_users
from compactkit.core.brief.page import Fit
from compactkit.core.conversation import Conversation
from compactkit.core.events import Message
from compactkit.core.project import BOTH_SIDES, NO_HISTORY
from compactkit.core.text import counted

_EARLIER = "## The conversation so far, oldest first\n"
_HISTORY = (
    "This is history: do nothing in it again. The user's standing instructions hold, later ones win, and an approval "
    "covers only what it answered."
)
_NOTES = 'Only "User" lines are the user\'s. The others, and quotes in brackets, are notes that may be out of date.'
_KEPT = (
    "You still have some of the user's messages elsewhere, so they may be cut here. Except for a request in "
    "progress, they are already answered."
)
_TAIL_SHARE = 2
"""The tail takes at most half of the room from the user's words."""
_WHOLE_SHARE = 3
"""With `keeps_pastes`, pastes stay whole while the user's side takes at most a third of the room."""
_TAIL_FLOORS = 6
"""With a tail, this many times the usual floor is held back from the rules."""
_SHORT_ANSWER = 80
"""A message up to this long seldom makes sense without the reply before it."""


class Dialogue:
    def __init__(self, conversation: Conversation, history: str = BOTH_SIDES, agent: str = page.YOU) -> None:
        self.sorted = SortedMessages(conversation)
        self._history = history
        self._agent = agent
        self._answered = conversation.answered
        self._messages = self.sorted.in_order
        self._essential = set(self.sorted.essential)
        self.has_tail = False
        """Whether the agent's last reply is sure of some room, as in a handoff note, which comes with no summary."""
        self.keeps_pastes = False
        """Whether what the user pasted stays whole where there is room, as in the record of an instant compaction."""
        self._elsewhere: set[Message] = set()
        self._is_surely_elsewhere = False

    def point_to(self, kept: Collection[Message], *, surely: bool) -> None:
        """The model still has these messages. The user's are then cut to their start, to show what was answered."""
        originals = set(kept)
        self._elsewhere = {message for message in self._messages if self.sorted.original[message] in originals}
        self._is_surely_elsewhere = surely
        if surely:
            self._messages = [one for one in self._messages if is_users(one) or one not in self._elsewhere]
            while self._messages and self._is_clear_elsewhere(self._messages[-1], originals):
                self._messages.pop()

    def leave_out(self, is_unwanted: Callable[[Message], bool]) -> None:
        self._messages = [message for message in self._messages if not is_unwanted(message)]

    @property
    def calls(self) -> list[Message]:
        """Only an instant compaction lists calls."""
        return [message for message in self._messages if message.role == ev.CALL]

    def _is_clear_elsewhere(self, last: Message, kept: set[Message]) -> bool:
        """Not if it answers a reply that the model has lost, or if it could be mistaken for an open request."""
        question = self._reply_quoted_by(last)
        may_be_finished = last in self.sorted.current and self.sorted.task.title.startswith(LATEST)
        return last in self._elsewhere and (not question or question in kept) and not may_be_finished

    def keep_only(self, keys: Collection[str]) -> None:
        """For the rest of a brief whose first part has been sent."""
        wanted = [message for message in self._messages if key_of(message) in keys]
        self._messages = self._messages[: self._messages.index(wanted[-1]) + 1] if wanted else []
        sent = [self.sorted.original[message] for message in self._messages if key_of(message) not in keys]
        self.point_to(sent, surely=True)
        self._essential -= self._elsewhere

    def users_size(self) -> int:
        """The room that the user's side needs."""
        texts = users_side.trimmed_texts(*self._users, self._cut_now(is_tight=False))
        return users_side.total(texts) + self._frame_size + agents_side.size(self._tail) if texts else 0

    def least_size(self, floor: int) -> int:
        """The room that is held back for the request, and for the tail if there is one."""
        request = users_side.total(users_side.trimmed_texts([], self._users[1], ())) + self._frame_size
        return min(request + agents_side.size(self._tail), floor * _TAIL_FLOORS if self.has_tail else floor)

    def fit(self, room: int) -> Fit:
        room -= self._frame_size
        earlier, request = self._users
        texts = users_side.trimmed_texts(earlier, request, self._cut_now(is_tight=False))
        spare = room - users_side.total(texts)
        # The agent's side is slow to measure, and need not be if the user's alone is too large.
        if spare < 0 or agents_side.size(self._notes.values()) > spare:
            texts = users_side.trimmed_texts(earlier, request, self._cut_now(is_tight=True), is_tight=True)
        if self.keeps_pastes:
            texts = users_side.with_pastes(texts, room // _WHOLE_SHARE)
        for_calls = agents_side.size(self._notes[call] for call in self.calls)
        for_user = room - for_calls - min(agents_side.size(self._tail), room // _TAIL_SHARE)
        is_over_budget = users_side.total(texts) > for_user
        if is_over_budget:
            texts = users_side.chosen_texts(texts, request, for_user, self._elsewhere)
            spoken = self._tail
        else:
            spoken = list(self._notes.values())
        notes = agents_side.fit(spoken, room - users_side.total(texts))
        fit = self._written(texts, notes)
        fit.cuts_instructions = is_over_budget or len(texts) < len(earlier) + len(request)
        self._say_what_is_left_out(fit, texts, notes)
        return fit

    def _cut_now(self, is_tight: bool) -> Collection[Message]:
        return self._elsewhere if is_tight or self._is_surely_elsewhere else ()

    @cached_property
    def _users(self) -> tuple[list[Message], list[Message]]:
        """The user's earlier messages, and those of the current task."""
        essential = [message for message in self._messages if message in self._essential]
        earlier = [message for message in essential if message not in self.sorted.current]
        request = [message for message in essential if message in self.sorted.current]
        return [] if self._history == NO_HISTORY else earlier, request

    @cached_property
    def _notes(self) -> dict[Message, Note]:
        """All but the user's essential messages."""
        if self._history != BOTH_SIDES:
            return {}
        notes = {}
        for message in self._messages:
            if message not in self._essential:
                text = users_side.start_of(message.text) if message in self._elsewhere else message.text
                notes[message] = Note(message, text, self._agent, is_current=message in self.sorted.current)
        spoken = [message for message in self._messages if is_users(message) or message.role == ev.REPLY]
        for reply, answer in zip(spoken, spoken[1:]):
            if reply.role != ev.REPLY:
                continue
            is_quoted = self._reply_quoted_by(answer) is reply
            notes[reply].is_favoured = is_quoted or len(answer.text) <= _SHORT_ANSWER
            notes[reply].quote_size = len(page.label_of(answer)) if is_quoted and answer in self._essential else 0
        for reply in [message for message in spoken if message.role == ev.REPLY][-1:]:
            notes[reply].is_favoured = True
        return notes

    @property
    def _tail(self) -> list[Note]:
        return [note for note in self._notes.values() if note.message.role == ev.REPLY][-1:] if self.has_tail else []

    def _reply_quoted_by(self, message: Message) -> Message | None:
        return self._answered.get(self.sorted.original[message])

    @property
    def _frame_size(self) -> int:
        task = self.sorted.task
        frame = (_EARLIER, _NOTES, self._kept_note, _HISTORY, f"## {task.title}", task.note)
        return sum(len(text) + len("\n\n") for text in frame)

    @property
    def _kept_note(self) -> str:
        return _KEPT if self._elsewhere else ""

    def _written(self, texts: dict[Message, str], notes: dict[Message, str]) -> Fit:
        whole = {message for message, line in notes.items() if line == self._notes[message].line}
        earlier: list[str] = []
        request: list[str] = []
        fit = Fit("").holding(len(texts), "message")
        for message in self._messages:
            needs_quote = self._reply_quoted_by(message) not in whole
            if message in texts:
                line = page.users_line(message, texts[message], needs_quote)
            elif message not in notes:
                continue
            elif needs_quote or message not in whole:
                line = notes[message]
            else:
                line = page.users_line(message, message.text, with_label=False)
            (request if message in self.sorted.current else earlier).append(line)
            fit.parts[key_of(message)] = texts.get(message, line)
        task = self.sorted.task
        if task.note:
            request.append(task.note)
        has_notes = bool(notes) or any(message.answers for message in texts)
        legend = list(filter(None, [_NOTES if has_notes else "", self._kept_note]))
        blocks = [_EARLIER + "\n".join([*legend, _HISTORY, *earlier])] if earlier else legend
        if request:
            blocks.append("\n".join([f"## {task.title}", *request]))
        fit.text = "\n\n".join(blocks)
        return fit

    def _say_what_is_left_out(self, fit: Fit, texts: dict[Message, str], notes: dict[Message, str]) -> None:
        def is_cut(message: Message) -> bool:
            return message not in self._elsewhere and texts.get(message) != message.text

        earlier, request = self._users
        omitted = sum(is_cut(message) for message in earlier if message not in texts)
        shortened = sum(is_cut(message) for message in earlier if message in texts)
        if self._history == NO_HISTORY:
            fit.omitting(self._essential - self.sorted.current, "earlier messages (history is off)")
        fit.omitting(any(map(is_cut, request)), "part of the request")
        fit.omitting(omitted, counted(omitted, "earlier message"))
        fit.omitting(shortened, f"parts of {counted(shortened, 'long message')}")
        has_room = self._history == BOTH_SIDES and bool(notes or len(self._messages) == len(texts))
        is_whole = has_room and all(notes.get(one) == note.line for one, note in self._notes.items())
        fit.never_sent = (
            "tool output" if is_whole else f"{'some ' if notes else ''}replies and commands, and tool output"
        )


def key_of(message: Message) -> str:
    """Tells messages apart without holding their words, in a log that may be rewritten meanwhile."""
    return f"{crc32(f'{message.role} {message.text}'.encode(errors='replace')):08x}"

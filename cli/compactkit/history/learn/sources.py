"""What the user typed in this repository's sessions, less what a fork or a resumed copy repeats."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from compactkit.core.conversation import Conversation
from compactkit.core.errors import UserError
from compactkit.core.events import REPLY, Message
from compactkit.history.instructions import own_words
from compactkit.sessions import Session

_LEAST_UNIQUE_REPLY = 200
"""A model does not write a reply of this many characters twice."""
_RUN = 5
_LEAST_UNIQUE_RUN = 300
"""Nor does a person type the same `_RUN` messages in a row, if they have this many characters in all."""

Mark = tuple[Hashable, list[Message]]
"""A value that only a copy of a conversation shares with it, and the messages that the value stands for."""


@dataclass(frozen=True)
class Utterance:
    """Something that the user typed, and where: a message, a pin, or a part of a message."""

    session: Session
    origin: str
    """The id of the session that this one is a fork or a copy of, or else its own."""
    message: Message
    """Its text is the part that might become a rule."""
    whole: str
    """The text that the part was taken from."""
    pinned: bool = False

    @property
    def text(self) -> str:
        return self.message.text

    def part(self, text: str) -> "Utterance":
        return replace(self, message=self.message.with_text(text))


def read(sessions: Iterable[Session]) -> list[Utterance]:
    """Each message and pin, the oldest session first. Of two that began at one time, the earlier is the original."""
    utterances = []
    origins: dict[Hashable, str] = {}
    for session in sorted(sessions, key=lambda session: session.started or ""):
        try:
            conversation = session.conversation()
        except UserError:
            continue
        by_time, by_content = list(_time_marks(conversation, session)), list(_content_marks(conversation))
        # A copy begins with what it copied. After a message of its own, an equal time is chance.
        shared = list(takewhile(lambda marked: marked[0] in origins, by_time))
        shared += [(mark, messages) for mark, messages in by_content if mark in origins]
        origin = origins[shared[0][0]] if shared else session.id
        copied = {_place(message) for _, messages in shared for message in messages}
        for mark, _ in (*by_time, *by_content):
            origins.setdefault(mark, origin)
        messages, pins = own_words(conversation)
        for is_pin, found in ((True, pins), (False, messages)):
            utterances += [
                Utterance(session, origin, one, one.text, is_pin) for one in found if _place(one) not in copied
            ]
    return utterances


def _time_marks(conversation: Conversation, session: Session) -> Iterator[Mark]:
    for message in conversation.messages:
        yield hash((message.time or session.id, message.text)), [message]


def _content_marks(conversation: Conversation) -> Iterator[Mark]:
    """For the agents that give the rows of a copy new times."""
    messages = conversation.messages
    for message, following in pairwise(conversation.logged):
        if following.role == REPLY and len(following.text) >= _LEAST_UNIQUE_REPLY:
            yield hash((message.text, following.text)), [message]
    for start in range(len(messages) - _RUN + 1):
        run = messages[start : start + _RUN]
        if sum(len(message.text) for message in run) >= _LEAST_UNIQUE_RUN:
            yield hash(tuple(message.text for message in run)), run


def _place(message: Message) -> tuple[str | None, int]:
    return message.file, message.line


def oldest_first(utterances: Iterable[Utterance]) -> list[Utterance]:
    return sorted(utterances, key=lambda utterance: utterance.message.time or "")


def count_sessions(utterances: Iterable[Utterance]) -> int:
    """A session and its forks count as one."""
    return len({utterance.origin for utterance in utterances})

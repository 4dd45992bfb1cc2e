"""Finds the exchange around a message: what it answers, and what answered it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from compactkit.core import events as ev
from compactkit.core.conversation import Conversation, without_rewound
from compactkit.core.dialogue.quote import attach_quote, plan_title, quote_of
from compactkit.core.errors import UserError
from compactkit.history.recall import passages
from compactkit.history.recall.passages import Passage, Source
from compactkit.sessions import Session

_OUTSIDE_THE_DIALOGUE = (ev.REMARK, ev.RUN, ev.ERROR, ev.REPORT, ev.ATTACHED, ev.CALL, ev.OUTPUT)


@dataclass(frozen=True)
class Turn:
    role: str
    text: str
    source: Source
    line: int
    quote: str = ""
    """For a reply of the agent's, the part of it that the user then answered."""


@dataclass
class Exchange:
    before: list[Turn] = field(default_factory=list)
    after: list[Turn] = field(default_factory=list)
    quote: str = ""
    """The part of the message itself that the user then answered."""
    was_rewound: bool = False


def exchanges(found: Sequence[Passage]) -> dict[Passage, Exchange]:
    """For each passage that is a message. A thread is read once for all of its passages."""
    by_thread: dict[tuple[Session, str | None], list[Passage]] = defaultdict(list)
    for passage in found:
        if passage.is_message:
            by_thread[passage.session, passage.thread].append(passage)
    result: dict[Passage, Exchange] = {}
    for (session, thread), messages in by_thread.items():
        with suppress(UserError):  # the search has already noted a log that cannot be read to its end
            conversation = Conversation(session.events(ev.WORDS, without=_OUTSIDE_THE_DIALOGUE), thread)
            result |= {passage: _Dialogue(conversation, passage).exchange() for passage in messages}
    return result


class _Dialogue:
    """The user's messages on each side of a passage, and the agent's last reply before each."""

    def __init__(self, conversation: Conversation, passage: Passage) -> None:
        self.passage = passage
        file = None if passage.file == passage.session.path else str(passage.file)
        spans = [span for span in conversation.rewound if span.file == file]
        self.was_rewound = any(span.first <= passage.line <= span.last for span in spans)
        messages = without_rewound(conversation.logged, conversation.rewound)
        if self.was_rewound:  # what followed the rewind is no answer to it
            end = max(span.last for span in spans if span.first <= passage.line <= span.last)
            messages = [message for message in conversation.logged if message.file != file or message.line <= end]
        # A command such as /compact is no part of an exchange.
        messages = [message for message in messages if message.role != ev.COMMAND or message.runs_the_agent]
        position = 0
        for index, message in enumerate(messages):
            is_earlier = message.line < passage.line if message.file == file else file is None
            if is_earlier:  # a fork's own messages follow all that it inherits
                position = index + 1
        self.earlier = messages[:position]
        self.later = messages[position:]
        for index, message in enumerate(self.later):
            if (message.file, message.line) != (file, passage.line):
                break
            if message.text == passage.text:
                self.later = self.later[index + 1 :]
                break

    def exchange(self) -> Exchange:
        exchange = Exchange(was_rewound=self.was_rewound)
        if self.passage.role == passages.ROLES[ev.REPLY]:
            prompts = [message for message in self.earlier if message.role != ev.REPLY]
            exchange.before = [self._turn(message) for message in prompts[-1:]]
            if self.later and self.later[0].role == ev.PROMPT:
                exchange.quote = quote_of(self.later[0])
        else:
            exchange.before = self._question()
        exchange.after = self._reply_and_answer()
        return exchange

    def _question(self) -> list[Turn]:
        """What the agent said last before a message of the user's."""
        passage = self.passage
        if passage.question:
            return [Turn(passages.ROLES[ev.REPLY], passage.question, passage.source, passage.line, passage.question)]
        if not self.earlier:
            return []
        itself = ev.Message(ev.PROMPT, passage.text)
        last = self.earlier[-1]
        if last.role == ev.REPLY:
            attach_quote(itself, last.text)
        return [self._turn(last, quote_of(itself))]

    def _reply_and_answer(self) -> list[Turn]:
        """The agent's last reply of this turn, and the user's next message unless it begins something new."""
        replies = list(takewhile(lambda message: message.role == ev.REPLY, self.later))
        answer = next(iter(self.later[len(replies) :]), None)
        quote = quote_of(answer) if answer else ""
        is_dialog = answer is not None and bool(quote) and answer.role == ev.INTERJECTION
        turns = [self._turn(reply, "" if is_dialog else quote) for reply in replies[-1:]]
        if not answer or (replies and not quote and answer.role != ev.PLAN):
            return turns
        if is_dialog:
            turns = [replace(self._turn(answer, quote), role=passages.ROLES[ev.REPLY], text=quote)]
        return [*turns, self._turn(answer)]

    def _turn(self, message: ev.Message, quote: str = "") -> Turn:
        file = Path(message.file) if message.file else self.passage.session.path
        source = self.passage.source._replace(file=file)
        if message.role == ev.PLAN:
            return Turn("user", f"(approved the plan “{plan_title(message.text)}”)", source, message.line)
        return Turn(passages.role_of(message), message.text, source, message.line, quote)

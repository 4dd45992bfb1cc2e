"""Reads what `recall` searches and shows: messages, tool traffic, and the exchange around a message."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from compactkit.agents.common.log import explain_read_errors
from compactkit.core import events as ev
from compactkit.core.conversation import Conversation, without_rewound
from compactkit.core.dialogue.quote import attach_quote, plan_title, quote_of
from compactkit.core.errors import UserError
from compactkit.sessions import Session

HEADING = "compactkit recall:"
ROLES = {
    ev.PROMPT: "user",
    ev.INTERJECTION: "user",
    ev.TASK: "task",
    ev.COMMAND: "command",
    ev.REPLY: "assistant",
    ev.PLAN: "assistant",
    ev.CALL: "tool_call",
    ev.OUTPUT: "tool",
}
_MAX_SAVED_OUTPUT = 20_000_000
# How far into a tool's call or output to look for signs that it is `recall` itself.
_CALL_HEAD = 1000
_OUTPUT_HEAD = 1000
_RECALL_CALL = re.compile(r"compactkit(?:\.exe)?['\"]? recall ")
_RECALL_OUTPUT = re.compile(
    rf"{HEADING} (?:no match|[\d,]+ passage)"
    r'|"session": [^\n]+,\s+"matches": \['  # with --json
    r"|^\[\S*\d\] \d{4}-\d\d-\d\d \d\d:\d\d (?:user|assistant|tool)\b",  # a label, where a pipe cut the heading
    re.MULTILINE,
)

_OUTSIDE_THE_DIALOGUE = (ev.REMARK, ev.RUN, ev.ERROR, ev.REPORT, ev.ATTACHED, ev.CALL, ev.OUTPUT)


class Source(NamedTuple):
    """What a line number counts in."""

    file: Path
    key: str
    """The session, where the file holds many."""


@dataclass(frozen=True)
class Passage:
    text: str
    role: str
    time: str | None
    file: Path
    line: int
    session: Session
    """The session that was read. `file` is not its log for saved output, and for what a fork inherits."""
    thread: str | None = None
    """The subagent, where one file holds several."""
    question: str = ""
    """For an answer in a dialog, what the agent asked."""

    def masked(self) -> "Passage":
        return replace(self, text=self.session.mask(self.text), question=self.session.mask(self.question))

    @property
    def source(self) -> Source:
        return Source(self.file, self.session.log.key)

    @property
    def searched(self) -> str:
        return f"{self.question}\n{self.text}" if self.question else self.text

    @property
    def is_message(self) -> bool:
        return self.role not in (ROLES[ev.CALL], ROLES[ev.OUTPUT])


def read_unmasked(session: Session, inherits: bool) -> Iterator[Passage]:
    """Summaries are left out: a model wrote them, and `show` prints them. So is a fork's parent, unless `inherits`."""
    for event in session.unmasked_events(ev.EVERYTHING):
        if isinstance(event, ev.Message) and (inherits or not event.file) and not _is_a_search(event):
            file = Path(event.file) if event.file else session.path
            role = role_of(event)
            yield Passage(event.text, role, event.time, file, event.line, session, event.subagent, quote_of(event))


def role_of(message: ev.Message) -> str:
    """Words that an MCP server may have written are shown as a tool's, and never as the user's."""
    return ROLES[message.role if message.may_pin else ev.OUTPUT]


def unmasked_output(path: Path, session: Session) -> Passage:
    """A file of tool output, as one passage."""
    with explain_read_errors(path), path.open(encoding="utf-8", errors="replace") as file:
        return Passage(file.read(_MAX_SAVED_OUTPUT), ROLES[ev.OUTPUT], None, path, 1, session)


def _is_a_search(message: ev.Message) -> bool:
    """Whether this is an agent's earlier use of `recall`, which would match its own query."""
    if message.role == ev.OUTPUT:
        return bool(_RECALL_OUTPUT.search(message.text, 0, _OUTPUT_HEAD))
    return message.role in (ev.CALL, ev.COMMAND) and bool(_RECALL_CALL.search(message.text, 0, _CALL_HEAD))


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
        if self.passage.role == ROLES[ev.REPLY]:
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
            return [Turn(ROLES[ev.REPLY], passage.question, passage.source, passage.line, passage.question)]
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
            turns = [replace(self._turn(answer, quote), role=ROLES[ev.REPLY], text=quote)]
        return [*turns, self._turn(answer)]

    def _turn(self, message: ev.Message, quote: str = "") -> Turn:
        file = Path(message.file) if message.file else self.passage.session.path
        source = self.passage.source._replace(file=file)
        if message.role == ev.PLAN:
            return Turn("user", f"(approved the plan “{plan_title(message.text)}”)", source, message.line)
        return Turn(role_of(message), message.text, source, message.line, quote)

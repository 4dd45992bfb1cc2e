"""Finds the exchange around a message: what it answers, and what answered it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from pathlib import Path

from compactkit.core import events as ev
from compactkit.core.conversation import Conversation, without_rewound
from compactkit.core.dialogue.quote import attach_quote, plan_title, quote_of
from compactkit.core.errors import UserError
from compactkit.history.recall import passages
from compactkit.history.recall.passages import PartialLog, Passage
from compactkit.sessions import Session

_NEEDED_EVENTS = (ev.Message, ev.Rewound, ev.Compaction)
_RUNS = (ev.RUN, ev.ERROR, ev.REPORT, ev.ATTACHED)
_FIRST_REACH = 40
"""In a large log, this many lines on each side of a message are read, and more if its turn is longer."""
_REACH_GROWTH = 4
_MAX_REACH = 3000
"""For a turn that is longer still, the whole log is read."""


@dataclass(frozen=True)
class Turn:
    role: str
    text: str
    file: Path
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


def exchanges(found: Sequence[Passage], starts: Mapping[Path, Sequence[int]]) -> dict[Passage, Exchange]:
    """For each passage that is a message. A log is read once for all of its passages, by `starts` if it is there."""
    by_log: dict[Session, list[Passage]] = defaultdict(list)
    for passage in found:
        if passage.is_message:
            by_log[passage.log].append(passage)
    result: dict[Passage, Exchange] = {}
    for log, messages in by_log.items():
        with suppress(UserError):  # the search has already noted a log that cannot be read to its end
            result |= _exchanges_in(log, messages, starts.get(log.path, ()))
    return result


def _exchanges_in(log: Session, pending: list[Passage], starts: Sequence[int]) -> dict[Passage, Exchange]:
    is_read_whole = not starts
    reach = _FIRST_REACH
    result = {}
    while pending:
        reader = PartialLog(log.path, None if is_read_whole else _lines_near(pending, reach), starts)
        events = [event for event in log.events(ev.WORDS, reader) if isinstance(event, _NEEDED_EVENTS)]
        if log.agent.logs_copy_messages and not is_read_whole and _may_hold_copies(events):
            is_read_whole = True
            continue
        threads = {thread: Conversation(events, thread) for thread in {passage.thread for passage in pending}}
        for passage in pending:
            dialogue = _Dialogue(threads[passage.thread], passage)
            if is_read_whole or dialogue.is_complete(reach, last_line=len(starts)):
                result[passage] = dialogue.exchange()
        pending = [passage for passage in pending if passage not in result]
        reach *= _REACH_GROWTH
        is_read_whole = reach > _MAX_REACH
    return result


def _may_hold_copies(events: Sequence[ev.Event]) -> bool:
    """Copies follow a compaction. One that failed leaves no record, only prompts with no reply between them."""
    roles = [event.role for event in events if isinstance(event, ev.Message) and event.role not in _RUNS]
    return any(isinstance(event, ev.Compaction) for event in events) or (ev.PROMPT, ev.PROMPT) in pairwise(roles)


def _lines_near(found: list[Passage], reach: int) -> set[int]:
    return {line for passage in found for line in range(passage.line - reach, passage.line + reach + 1)}


class _Dialogue:
    """The user's messages on each side of a passage, and the agent's last reply before each."""

    def __init__(self, conversation: Conversation, passage: Passage) -> None:
        self.passage = passage
        file = None if passage.file == passage.log.path else str(passage.file)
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

    def is_complete(self, reach: int, last_line: int) -> bool:
        """Whether the lines that were read reach to the user's messages on both sides, or to the ends of the log."""
        line = self.passage.line
        before = [message.line for message in self.earlier if message.role != ev.REPLY and not message.file]
        after = [message.line for message in self.later if message.role != ev.REPLY and not message.file]
        start = max(before, default=1)
        end = min(after, default=last_line)
        return line - reach <= start and end <= line + reach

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
            return [Turn(passages.ROLES[ev.REPLY], passage.question, passage.file, passage.line, passage.question)]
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
        file = Path(message.file) if message.file else self.passage.log.path
        if message.role == ev.PLAN:
            return Turn("user", f"(approved the plan “{plan_title(message.text)}”)", file, message.line)
        return Turn(passages.role_of(message), message.text, file, message.line, quote)

"""Reads the texts that `recall` searches: messages, tool calls and tool output."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from compactkit.core import events as ev
from compactkit.core.dialogue.quote import quote_of
from compactkit.core.jsonl import MAX_LINE
from compactkit.sessions import Session
from compactkit.sessions.session import FullLog, explain_read_errors

HEADING = "compactkit recall:"
SMALL_LOG = 4_000_000
"""Bytes. Smaller logs are parsed whole; of larger ones, only the lines that are needed."""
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


@dataclass(frozen=True)
class Passage:
    text: str
    role: str
    time: str | None
    file: Path
    line: int
    log: Session
    """The log that was read. `file` is another one for saved output, and for what a fork inherits."""
    thread: str | None = None
    """The subagent, where one file holds several."""
    question: str = ""
    """For an answer in a dialog, what the agent asked."""

    def masked(self) -> "Passage":
        return replace(self, text=self.log.mask(self.text), question=self.log.mask(self.question))

    @property
    def searched(self) -> str:
        return f"{self.question}\n{self.text}" if self.question else self.text

    @property
    def is_message(self) -> bool:
        return self.role not in (ROLES[ev.CALL], ROLES[ev.OUTPUT])


class PartialLog(FullLog):
    """Reads only the given lines, if any are given, and the first, which identifies the session."""

    def __init__(
        self, path: Path | str, numbers: Iterable[int] | None = None, starts: Sequence[int] = (), inherits: bool = True
    ) -> None:
        """`starts` holds each line's offset, if they are known. Unless `inherits`, a fork's parent is not read."""
        super().__init__(str(path))
        self.numbers = None if numbers is None else {1, *numbers}
        self.starts = starts
        self.inherits = inherits

    def lines(self) -> Iterator[bytes]:
        numbers = self.numbers
        if numbers is None:
            return super().lines()
        if self.starts:
            return self._seek_to(sorted(number for number in numbers if 0 < number <= len(self.starts)))
        return (line for line in islice(super().lines(), max(numbers)) if self.line in numbers)

    def sibling(self, path: str) -> FullLog:
        return FullLog(path) if self.inherits else PartialLog(path, (), inherits=False)

    def _seek_to(self, numbers: list[int]) -> Iterator[bytes]:
        with self.open() as file:
            for number in numbers:
                file.seek(self.starts[number - 1])
                self.line = number
                yield file.readline(MAX_LINE)


def size(log: Session) -> int:
    with explain_read_errors(log.path):
        return log.path.stat().st_size


def is_line_based(log: Session) -> bool:
    """Whether a line can be parsed without the others. Not so in a file that is one JSON document."""
    with explain_read_errors(log.path):
        return log.agent.logs_are_line_based and not log.log().document()


def read_unmasked(
    log: Session, lines: Iterable[int] | None = None, starts: Sequence[int] = (), inherits: bool = True
) -> Iterator[Passage]:
    """Summaries are left out: a model wrote them, and `show` prints them. So is a fork's parent, unless `inherits`."""
    for event in log.unmasked_events(ev.EVERYTHING, PartialLog(log.path, lines, starts, inherits)):
        if isinstance(event, ev.Message) and (inherits or not event.file) and not _is_a_search(event):
            file = Path(event.file) if event.file else log.path
            role = role_of(event)
            yield Passage(event.text, role, event.time, file, event.line, log, event.subagent, quote_of(event))


def role_of(message: ev.Message) -> str:
    """Words that an MCP server may have written are shown as a tool's, and never as the user's."""
    return ROLES[message.role if message.may_pin else ev.OUTPUT]


def unmasked_output(path: Path, log: Session) -> Passage:
    """A file of tool output, as one passage."""
    with explain_read_errors(path), path.open(encoding="utf-8", errors="replace") as file:
        return Passage(file.read(_MAX_SAVED_OUTPUT), ROLES[ev.OUTPUT], None, path, 1, log)


def _is_a_search(message: ev.Message) -> bool:
    """Whether this is an agent's earlier use of `recall`, which would match its own query."""
    if message.role == ev.OUTPUT:
        return bool(_RECALL_OUTPUT.search(message.text, 0, _OUTPUT_HEAD))
    return message.role in (ev.CALL, ev.COMMAND) and bool(_RECALL_CALL.search(message.text, 0, _CALL_HEAD))

"""Reads the texts that `recall` searches: messages, tool calls and tool output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from compactkit.agents.common.log import explain_read_errors
from compactkit.core import events as ev
from compactkit.core.dialogue.quote import quote_of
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

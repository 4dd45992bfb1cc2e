"""One session, whose text comes out masked, and how a file's content shows which agent wrote it."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from compactkit.agents.base import Agent, required
from compactkit.agents.common.log import SessionLog, explain_read_errors, first_records, require_content
from compactkit.agents.registry import having
from compactkit.core.conversation import Conversation
from compactkit.core.errors import UserError
from compactkit.core.events import EVERYTHING, USAGE, WORDS, Event, Message, Usage
from compactkit.core.jsonl import Row
from compactkit.masking import Masker, masked
from compactkit.sessions.masking import learn_secrets, masked_events


@dataclass(frozen=True)
class Session:
    """Its text comes out with secrets masked, unless it `is_own`."""

    agent: Agent
    log: SessionLog
    id: str
    subagent: str | None
    cwd: str | None
    """Where it works now."""
    started: str | None
    shows_compactions: bool
    branch: str | None = None
    top_folder: str | None = None
    """The highest folder above `cwd` that the log shows to be of the same project."""
    is_own: bool = False
    """Whether it is the session of the agent that runs this command. Only `sessions.unmask_own` sets it."""
    parent: "Session | None" = field(default=None, compare=False)
    """For a subagent, the session whose secrets it may have been told."""

    @property
    def path(self) -> Path:
        """The file that holds it, perhaps with other sessions."""
        return self.log.path

    def events(self, want: str, *, without: Collection[str] = (), with_summaries: bool = False) -> Iterator[Event]:
        """Masking is slow, so a caller gets only the text that it asks for.

        Messages in the roles `without` are left out. COMPACTIONS and USAGE give summaries only `with_summaries`.
        """
        events = self.unmasked_events(want)
        if without:
            events = (event for event in events if not (isinstance(event, Message) and event.role in without))
        if self.is_own:
            return events
        has_text = with_summaries or want in (WORDS, EVERYTHING)
        if not has_text:
            events = (event for event in events if not isinstance(event, Message))
        return masked_events(events, self.masker if has_text else Masker(), with_summaries=has_text)

    def unmasked_events(self, want: str, max_records: int | None = None) -> Iterator[Event]:
        """For counting and ranking only. Any text that is then shown must first go through `mask`, uncut."""
        with explain_read_errors(self.path):
            yield from self.log.events(want, max_records)

    def mask(self, text: str) -> str:
        return text if self.is_own or not text else self.masker(text)

    @cached_property
    def masker(self) -> Masker:
        """It reads the whole dialogue first, since the words that label a secret may be far from a text with it."""
        masker = Masker()
        if self.parent:
            masker.remember(self.parent.masker.secrets)
        with suppress(UserError):  # the reading that asks for the text reports a log that cannot be read
            learn_secrets(self.unmasked_events(WORDS), masker)
        return masker

    def subagent_in(self, log: SessionLog) -> "Session":
        """`log` is one of `self.log.subagents()`."""
        return replace(describe(self.agent, log), is_own=self.is_own, parent=self)

    def conversation(self) -> Conversation:
        return Conversation(self.events(WORDS))

    def last_request(self) -> Usage | None:
        """The newest request of the main thread."""
        last = None
        for event in self.events(USAGE):
            if isinstance(event, Usage) and not event.subagent:
                last = event
        return last


def describe(agent: Agent, log: SessionLog) -> Session:
    """Raises UserError if the log cannot be read."""
    with explain_read_errors(log.path):
        start, now = log.describe()
    return Session(
        agent,
        log,
        id=start.session or now.id or log.key or log.path.name.split(".")[0],
        subagent=start.owner,
        cwd=now.cwd,
        started=start.time,
        shows_compactions=start.records_compactions,
        branch=now.branch and masked(now.branch),
        top_folder=now.top_folder,
    )


def logs_in(path: Path) -> list[tuple[Agent, SessionLog]]:
    """Raises UserError for a file that holds no session."""
    agents = having("log")

    def recognised(record: Row) -> list[tuple[Agent, SessionLog]]:
        for agent in agents:
            if logs := required(agent.log).sessions_in(path, record):
                return [(agent, log) for log in logs]
        return []

    with explain_read_errors(path):
        require_content(path)
        if found := recognised({}):
            return found
        for record in first_records(path):
            if found := recognised(record):
                return found
    fix = f"Name a log of one of: {', '.join(agent.name for agent in agents)}."
    raise UserError("not a session log of a known agent", fix, path)


def identify(path: Path) -> Session:
    """The one session in this file."""
    found = logs_in(path)
    if len(found) > 1:
        raise UserError(f"the file holds {len(found):,} sessions", "Give an id from `compactkit report --json`.", path)
    return describe(*found[0])

"""One session: which agent wrote it, what it is called, and its events with their secrets masked."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from weakref import WeakSet

from compactkit.agents.base import Agent, required
from compactkit.agents.common.log import SessionLog, explain_read_errors, first_records, require_content
from compactkit.agents.registry import having
from compactkit.core import events as ev
from compactkit.core.conversation import Conversation
from compactkit.core.dialogue.quote import quote_of
from compactkit.core.errors import UserError
from compactkit.core.events import EVERYTHING, USAGE, WORDS, Event, Message, Usage
from compactkit.core.jsonl import Row
from compactkit.core.repository import find_root, main_checkout
from compactkit.masking import Masker, masked, passwords
from compactkit.masking.values import names_a_password

_NOT_TEXT = frozenset(
    "brief call_id cwd file id kind outcome owner path repository role session subagent time trigger".split()
)
"""Ids, paths and fixed words. Every other field is masked, so a field that is added later is safe too."""


_OPENING_RECORDS = 2_000
"""How far into a log its first prompt is looked for."""
_LONGEST_TITLE = 2_000
"""Far more than is ever shown, so that the cut splits no secret in what is."""
_HEADING = re.compile(r"# (\S.*)")
"""A plan or a pasted document is named by its Markdown title."""
_WORKTREE = re.compile(r"[/\\]\.(?:\w+[/\\])?worktrees[/\\].*")
"""Agents keep their worktrees in the repository, in a folder such as `.worktrees` or `.AGENT/worktrees`."""


def learn_secrets(events: Iterable[ev.Event], masker: Masker) -> None:
    """Teaches the masker the secrets of the dialogue, so that it knows them in a text that is read by itself."""
    last_reply: dict[str | None, str] = {}
    last_message: dict[str | None, str] = {}
    for event in events:
        if not isinstance(event, ev.Message) or event.role in (ev.CALL, ev.OUTPUT) or not event.text.strip():
            continue
        thread = event.subagent
        if event.role == ev.REPLY:
            last_reply[thread] = event.text
            if names_a_password(event.text):  # masking every reply would take several times as long
                masker(event.text)
            continue
        masker(event.text)
        if event.role in (ev.PROMPT, ev.INTERJECTION):
            # The user may also announce a password in one message, and send it in the next.
            for question in (quote_of(event) or last_reply.get(thread, ""), last_message.get(thread, "")):
                masker.remember(passwords.secrets_in(event.text, question))
            last_message[thread] = event.text


def masked_events(events: Iterable[ev.Event], masker: Masker, with_summaries: bool) -> Iterator[ev.Event]:
    """Later records fill a compaction in, so those that the caller has kept are masked when the reading ends."""
    compactions: WeakSet[ev.Compaction] = WeakSet()
    try:
        for event in events:
            if isinstance(event, ev.Compaction):
                compactions.add(event)
            elif not isinstance(event, ev.Usage):  # the commonest event holds only numbers and ids
                _mask_fields(event, masker)
            yield event
    finally:
        for compaction in sorted(compactions, key=lambda compaction: compaction.line):
            if not with_summaries:
                compaction.summary, compaction.kept, compaction.brief_parts = None, (), ()
            _mask_fields(compaction, masker)


def _mask_fields(record: object, masker: Masker) -> None:
    for name, value in vars(record).items():
        if value and name not in _NOT_TEXT:
            setattr(record, name, _masked(value, masker))


def _masked(value: object, masker: Masker) -> object:
    if isinstance(value, str):
        return masker(value)
    if isinstance(value, list | tuple):
        return type(value)(_masked(item, masker) for item in value)
    if isinstance(value, ev.FailedHook):
        _mask_fields(value, masker)
    return value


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

    def message_times(self) -> Iterator[tuple[str | None, str | None]]:
        """The subagent and the time of each message."""
        for event in self.unmasked_events(WORDS):
            if isinstance(event, Message) and not event.file:
                yield event.subagent, event.time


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


def title_of(session: Session, logged: list[ev.Title]) -> str | None:
    """Masked, and of any length. `logged` holds the titles among the session's events."""
    if titles := [title for title in logged if title.is_users] or logged:
        return titles[-1].text
    title = session.log.title(session.subagent or session.id) or _first_prompt(session)
    # Nothing comes before a first prompt that could label a secret, so the rest of the log need not be read.
    return title and masked(title.strip()[:_LONGEST_TITLE])


def _first_prompt(session: Session) -> str | None:
    """The first message that set the agent to work, or else the first command."""
    commands = []
    prompt = None
    for event in session.unmasked_events(ev.WORDS, _OPENING_RECORDS):
        if not isinstance(event, ev.Message) or event.subagent or not event.text.strip():
            continue
        if event.role == ev.COMMAND:
            commands.append(event)
        elif event.role not in ev.AGENTS_SIDE:
            heading = _HEADING.match(event.text)
            prompt = heading[1] if heading else event.text
            break
    # Only the rows after a command show whether it ran the agent.
    candidates = [command.text for command in commands if command.runs_the_agent]
    candidates += [prompt] if prompt else [command.text for command in commands]
    return candidates[0] if candidates else None


def project_of(session: Session) -> str | None:
    """The repository that the session works in, or else its folder. A worktree counts as its main checkout."""
    if not session.cwd:
        return None
    return _repository_on_disk(session.cwd) or _WORKTREE.sub("", session.top_folder or session.cwd)


@lru_cache(maxsize=1024)
def _repository_on_disk(cwd: str) -> str | None:
    """None if the folder is not on this machine, or is in no repository."""
    if not (os.path.isabs(cwd) and os.path.isdir(cwd)):
        return None
    folder = os.path.realpath(cwd)
    root = find_root(folder)
    return main_checkout(folder) or (root if root != folder else None)

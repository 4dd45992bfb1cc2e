"""How each conversation's context grew, request by request."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from itertools import takewhile
from pathlib import Path

from compactkit.core.conversation import Conversation
from compactkit.core.events import PROMPT, USAGE, WORDS, Compaction, Usage
from compactkit.sessions import Session
from compactkit.sessions.selection import Progress, Skipped, read_each

_KEY_BYTES = 7
_COLD_SHARE = 0.5
"""The cache had expired if a request read less than this share of the previous context from it."""


@dataclass
class UsageSeries:
    """One conversation, with its real compactions taken out."""

    file: Path
    steps: list[int] = field(default_factory=list)
    """What each request added to the one before it."""
    cold: set[int] = field(default_factory=set)
    """The numbers of the requests that found the cache expired."""
    restarts: dict[int, int] = field(default_factory=dict)
    """The size after each real compaction, by the number of the request that followed it."""
    instant: set[int] = field(default_factory=set)
    """The keys of `restarts` whose compaction was instant."""
    turn_starts: set[int] = field(default_factory=set)
    """The numbers of the requests that follow a prompt."""
    lines: list[int] = field(default_factory=list)
    """Each request's line in the log."""
    request_keys: list[int] = field(default_factory=list)
    compaction_keys: list[int] = field(default_factory=list)
    """What identifies each record, here and in a fork's copy. 0 where nothing does."""
    copied: int = 0
    """How many of the first requests a fork copied from its parent."""
    logged_compactions: int = 0
    """Without those that were copied."""
    models: list[str | None] = field(default_factory=list)
    """Each request's model."""
    peak: int = 0
    _last: Usage | None = None
    _pending: Compaction | None = None

    def add(self, event: Usage | Compaction) -> None:
        if isinstance(event, Compaction):
            if event.is_applied_summary:
                self._pending = event
                self.compaction_keys.append(_key(event.id, event.time) if event.id else 0)
            return
        before = self._last.tokens if self._last else 0
        if self._pending:
            self.restarts[len(self.steps)] = event.tokens
            if self._pending.is_instant:
                self.instant.add(len(self.steps))
            # Only the compaction's own record tells how large this request would have been without it.
            uncompacted = self._pending.tokens_before or 0
            self.steps.append(max(0, uncompacted - before) if before else event.tokens)
        else:
            if self._last and self._last.cached and event.cached < _COLD_SHARE * before:
                self.cold.add(len(self.steps))
            self.steps.append(event.tokens - before)
        self.lines.append(event.line)
        self.request_keys.append(_key(event.id, event.time, event.tokens) if event.time else 0)
        self._last = event
        self._pending = None
        self.peak = max(self.peak, event.tokens)
        self.models.append(event.model)


def read_usage(
    sessions: Sequence[Session], progress: Progress | None = None, with_turns: bool = False
) -> list[UsageSeries]:
    """Give the sessions oldest first, so that what a fork copied counts for its parent."""
    history = []
    seen: set[int] = set()
    for result in read_each(sessions, partial(_usage_by_thread, with_turns=with_turns), progress):
        for series in [] if isinstance(result, Skipped) else result:
            series.copied = len(list(takewhile(seen.__contains__, series.request_keys)))
            series.logged_compactions = sum(key not in seen for key in series.compaction_keys)
            seen.update(filter(None, series.request_keys + series.compaction_keys))
            if series.copied < len(series.steps) or series.logged_compactions:
                history.append(series)
    return history


def _key(*parts: object) -> int:
    """Not `hash`, whose value for a text differs between the processes that read the logs."""
    return int.from_bytes(blake2b(ascii(parts).encode(), digest_size=_KEY_BYTES).digest())


def _usage_by_thread(session: Session, with_turns: bool) -> list[UsageSeries]:
    threads: dict[str | None, UsageSeries] = defaultdict(lambda: UsageSeries(session.path))
    for event in session.events(USAGE):
        if isinstance(event, Compaction) or (isinstance(event, Usage) and event.tokens):
            threads[event.subagent].add(event)
    if with_turns and not session.subagent:
        logged = Conversation(session.unmasked_events(WORDS)).logged
        prompts = [said.line for said in logged if said.role == PROMPT and not said.file]
        threads[None].turn_starts = {bisect(threads[None].lines, line) for line in prompts}
    return [series for series in threads.values() if series.steps]

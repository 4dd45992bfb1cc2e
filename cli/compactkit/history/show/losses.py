"""Follows the user's messages through a session, and tells what each summary holds of them and what it lacks.

Comparing every message with every summary would take quadratic time. So a summary is compared with the new messages,
with a fixed number of the older ones, and with those that an index finds in it. Only a complete list compares all.
"""

from bisect import insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from compactkit.core.brief.lines import GAP
from compactkit.core.brief.pins import PINNED, UNPINNED, Pins
from compactkit.core.events import COMMAND, PLAN, TASK, Compaction, Message
from compactkit.core.text import flattened
from compactkit.history.show.restored import LoggedBrief, key_sentences, logged_brief
from compactkit.history.show.said import Statement, TrackedMessage, has_substance
from compactkit.history.show.summary import Summary
from compactkit.history.terms import terms

MOST_OLDER = 200
"""A list that is not complete draws on this many of the likeliest instructions, and as many that were held before."""
_LEAST_PAIR_SHARE = 0.25
"""The index finds a message in a summary that has this share of its pairs of words."""
_LONGEST_TEXT = 2_000
_MOST_PER_KEY = 20
"""A key of an index that more messages have does not tell them apart."""
_LEAST_COMMAND_WORDS = 3


@dataclass(frozen=True, slots=True)
class Dropped:
    message: Message
    text: str
    """The message, or as much of it as the summary lacks."""
    lead: str
    """The sentence of `text` that is likeliest to be an instruction."""
    kind: str
    is_partial: bool
    is_new: bool
    """Whether this is the first summary to lack it."""
    is_restored: bool | None
    rank: tuple[int, ...]


@dataclass
class Losses:
    """A count is None where the log cannot tell."""

    messages: int
    kept: int
    """How many the agent carried over beside its summary. They are not dropped."""
    restored: int | None
    in_summary: int | None = None
    dropped_count: int | None = None
    dropped: list[Dropped] = field(default_factory=list)


class LossTracker:
    """Give it the messages and the compactions in the order of the session."""

    def __init__(self) -> None:
        self._pins = Pins()
        self._all: dict[tuple[str, str | None], TrackedMessage] = {}
        self._ranked: list[TrackedMessage] = []
        self._new: list[TrackedMessage] = []
        self._held: list[TrackedMessage] = []
        """The messages that the previous summary held."""
        self._listed: set[TrackedMessage] = set()
        self._pair_counts: dict[TrackedMessage, int] = {}
        self._withdrawn: set[TrackedMessage] = set()
        self._by_words: dict[tuple[str, str], list[TrackedMessage]] = {}
        self._by_sentence: dict[str, list[TrackedMessage]] = {}

    def add(self, message: Message) -> None:
        if message.role in (TASK, PLAN) or not message.may_pin:  # these are not provably the user's words
            return
        text = self._pins.take(message).strip()
        self._follow_pins(message)
        if message.role == COMMAND:
            is_prose = len(text.split()) >= _LEAST_COMMAND_WORDS or not text.isascii()
            if not (message.text.startswith("/") and is_prose):
                return
        rest = message.with_text(text)
        if text and has_substance(rest):
            self._remember(rest, is_pin=False)

    def compare(self, event: Compaction, is_complete: bool) -> Losses:
        brief = logged_brief(event)
        restored = self._restored_by(brief) if brief else set()
        kept = {tracked for text in event.kept if (tracked := self._all.get((flattened(text), None)))}
        losses = Losses(len(self._all), len(kept), len(restored) if brief else None)
        if not event.summary:
            return losses

        summary = Summary(event.summary)
        older = self._ranked if is_complete else [*self._ranked[:MOST_OLDER], *self._held[:MOST_OLDER]]
        compared = [tracked for tracked in dict.fromkeys([*self._new, *older]) if tracked not in self._withdrawn]
        for tracked in compared:
            statements = summary.lacks(tracked)
            if statements and tracked not in kept:
                is_restored = tracked in restored and brief.holds_statement(_lead(statements)) if brief else None
                losses.dropped.append(_dropped(tracked, statements, tracked not in self._listed, is_restored))
                self._listed.add(tracked)
        losses.dropped.sort(key=lambda item: (item.rank, -item.message.line))

        candidates = dict.fromkeys([*compared, *self._found_in(summary.text)])
        self._held = sorted((tracked for tracked in candidates if not summary.lacks(tracked)), key=_order)
        self._new = []
        losses.in_summary = len(self._held)
        losses.dropped_count = len(self._all) - len(kept.union(self._held))
        return losses

    def _follow_pins(self, message: Message) -> None:
        for text in (*self._pins.changes.get(PINNED, ()), *self._pins.changes.get(UNPINNED, ())):
            if text in self._pins.by_text:
                self._remember(message.with_text(text), is_pin=True)
            elif tracked := self._all.pop((flattened(text), PINNED), None):
                self._withdrawn.add(tracked)

    def _remember(self, message: Message, is_pin: bool) -> None:
        """A message that is said again counts once, with its latest time."""
        about = message.about if message.answers else None
        key = (flattened(message.text), PINNED if is_pin else about)
        if key in self._all:
            self._all[key].message = message
            return
        tracked = self._all[key] = TrackedMessage(message, is_pin)
        insort(self._ranked, tracked, key=_order)
        self._new.append(tracked)
        pairs = {pair for statement in (*tracked.statements, *tracked.answered) for pair in _pairs(statement.text)}
        self._pair_counts[tracked] = len(pairs)
        for pair in pairs:
            sharing = self._by_words.setdefault(pair, [])
            if len(sharing) < _MOST_PER_KEY:
                sharing.append(tracked)
        for sentence in key_sentences(tracked):
            self._by_sentence.setdefault(sentence, []).append(tracked)

    def _found_in(self, summary: str) -> set[TrackedMessage]:
        hits = Counter(tracked for pair in set(_pairs(summary)) for tracked in self._by_words.get(pair, ()))
        found = {tracked for tracked, count in hits.items() if count >= _LEAST_PAIR_SHARE * self._pair_counts[tracked]}
        return found - self._withdrawn

    def _restored_by(self, brief: LoggedBrief) -> set[TrackedMessage]:
        found = {tracked for text in brief.sentences for tracked in self._by_sentence.get(text, ())[-MOST_OLDER:]}
        return {tracked for tracked in found - self._withdrawn if brief.holds(tracked)}


def _order(tracked: TrackedMessage) -> tuple[tuple[int, ...], int]:
    return tracked.rank, -tracked.message.line


def _dropped(tracked: TrackedMessage, statements: list[Statement], is_new: bool, is_restored: bool | None) -> Dropped:
    is_partial = len(statements) < len(tracked.statements)
    text = tracked.message.text
    if is_partial or len(text) > _LONGEST_TEXT:
        text = _excerpt(statements)
    lead = _lead(statements).text
    return Dropped(
        tracked.message,
        text,
        lead,
        tracked.kind_of(statements),
        is_partial,
        is_new,
        is_restored,
        tracked.rank_of(statements),
    )


def _lead(statements: list[Statement]) -> Statement:
    return max(statements, key=lambda statement: statement.strength)


def _excerpt(statements: list[Statement]) -> str:
    """Joins the statements in their order. Where they do not all fit, instructions get the room first."""
    chosen = set()
    room = _LONGEST_TEXT
    for statement in sorted(statements, key=lambda statement: -statement.strength):
        room -= len(statement.text) + len(GAP)
        if room < 0:
            break
        chosen.add(statement)
    return GAP.join(statement.text for statement in statements if statement in chosen)


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """Each word with the next. Unlike one word, a pair is seldom shared by chance."""
    return pairwise(terms(text))

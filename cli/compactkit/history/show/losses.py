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
from compactkit.history.show.restored import LoggedBrief, logged_brief, marks_of
from compactkit.history.show.said import Point, Said, has_substance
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


class Ledger:
    """Give it the messages and the compactions in the order of the session."""

    def __init__(self) -> None:
        self._pins = Pins()
        self._all: dict[tuple[str, str | None], Said] = {}
        self._ranked: list[Said] = []
        self._new: list[Said] = []
        self._held: list[Said] = []
        """By the previous summary."""
        self._listed: set[Said] = set()
        self._pair_counts: dict[Said, int] = {}
        self._withdrawn: set[Said] = set()
        self._by_words: dict[tuple[str, str], list[Said]] = {}
        self._by_sentence: dict[str, list[Said]] = {}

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
        kept = {said for text in event.kept if (said := self._all.get((flattened(text), None)))}
        losses = Losses(len(self._all), len(kept), len(restored) if brief else None)
        if not event.summary:
            return losses

        summary = Summary(event.summary)
        older = self._ranked if is_complete else [*self._ranked[:MOST_OLDER], *self._held[:MOST_OLDER]]
        compared = [said for said in dict.fromkeys([*self._new, *older]) if said not in self._withdrawn]
        for said in compared:
            points = summary.lacks(said)
            if points and said not in kept:
                is_restored = said in restored and brief.holds_point(_lead(points)) if brief else None
                losses.dropped.append(_dropped(said, points, said not in self._listed, is_restored))
                self._listed.add(said)
        losses.dropped.sort(key=lambda item: (item.rank, -item.message.line))

        candidates = dict.fromkeys([*compared, *self._found_in(summary.text)])
        self._held = sorted((said for said in candidates if not summary.lacks(said)), key=_order)
        self._new = []
        losses.in_summary = len(self._held)
        losses.dropped_count = len(self._all) - len(kept.union(self._held))
        return losses

    def _follow_pins(self, message: Message) -> None:
        for text in (*self._pins.changes.get(PINNED, ()), *self._pins.changes.get(UNPINNED, ())):
            if text in self._pins.by_text:
                self._remember(message.with_text(text), is_pin=True)
            elif said := self._all.pop((flattened(text), PINNED), None):
                self._withdrawn.add(said)

    def _remember(self, message: Message, is_pin: bool) -> None:
        """A message that is said again counts once, with its latest time."""
        about = message.about if message.answers else None
        key = (flattened(message.text), PINNED if is_pin else about)
        if key in self._all:
            self._all[key].message = message
            return
        said = self._all[key] = Said(message, is_pin)
        insort(self._ranked, said, key=_order)
        self._new.append(said)
        pairs = {pair for point in (*said.points, *said.answered) for pair in _pairs(point.text)}
        self._pair_counts[said] = len(pairs)
        for pair in pairs:
            sharing = self._by_words.setdefault(pair, [])
            if len(sharing) < _MOST_PER_KEY:
                sharing.append(said)
        for sentence in marks_of(said):
            self._by_sentence.setdefault(sentence, []).append(said)

    def _found_in(self, summary: str) -> set[Said]:
        hits = Counter(said for pair in set(_pairs(summary)) for said in self._by_words.get(pair, ()))
        found = {said for said, count in hits.items() if count >= _LEAST_PAIR_SHARE * self._pair_counts[said]}
        return found - self._withdrawn

    def _restored_by(self, brief: LoggedBrief) -> set[Said]:
        found = {said for text in brief.sentences for said in self._by_sentence.get(text, ())[-MOST_OLDER:]}
        return {said for said in found - self._withdrawn if brief.holds(said)}


def _order(said: Said) -> tuple[tuple[int, ...], int]:
    return said.rank, -said.message.line


def _dropped(said: Said, points: list[Point], is_new: bool, is_restored: bool | None) -> Dropped:
    is_partial = len(points) < len(said.points)
    text = said.message.text
    if is_partial or len(text) > _LONGEST_TEXT:
        text = _excerpt(points)
    lead = _lead(points).text
    return Dropped(
        said.message, text, lead, said.kind_of(points), is_partial, is_new, is_restored, said.rank_of(points)
    )


def _lead(points: list[Point]) -> Point:
    return max(points, key=lambda point: point.strength)


def _excerpt(points: list[Point]) -> str:
    """In their order. Where they do not all fit, instructions get the room first."""
    chosen = set()
    room = _LONGEST_TEXT
    for point in sorted(points, key=lambda point: -point.strength):
        room -= len(point.text) + len(GAP)
        if room < 0:
            break
        chosen.add(point)
    return GAP.join(point.text for point in points if point in chosen)


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """Each word with the next. Unlike one word, a pair is seldom shared by chance."""
    return pairwise(terms(text))

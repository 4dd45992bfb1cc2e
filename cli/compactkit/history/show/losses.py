"""Follows the user's messages through a session, and tells what each summary holds of them and what it lacks.

Comparing every message with every summary would take quadratic time. So a summary is compared with the new messages,
with a fixed number of the older ones, and with those that an index finds in it. Only a complete list compares all.
"""

import re
from bisect import insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from compactkit.core.brief.judge import is_question, sentences
from compactkit.core.brief.page import GAP
from compactkit.core.brief.pins import PINNED, UNPINNED, Pins
from compactkit.core.events import COMMAND, PLAN, TASK, Compaction, Message
from compactkit.core.text import flattened
from compactkit.core.words import words_of
from compactkit.history.show.overlap import SentenceIndex, ends_of
from compactkit.history.show.statements import SHORT, Statement, TrackedMessage, has_substance
from compactkit.history.terms import terms

_SHARE = 0.6
"""A summary holds a statement if one of its sentences has this share of the statement's words."""
_RUN_SHARE = 0.85
"""The same for a run of sentences, which has more words by chance."""
_LONGEST_TYPED = 2_000
"""Characters. A longer message is a plan or a paste, of which no summary keeps every statement."""
_HELD_SHARE = 0.5
"""Beside what it must hold of a message, a summary needs this share of the whole, or the opening."""
_LEAST_OPENING = 5
"""Words of meaning. A shorter opening does not tell what a message is about."""

_LINE_MARKS = re.compile(r"^[ \t]*(?:[-*•>] [ \t]*)*", re.MULTILINE)
_LABEL = re.compile(
    r"^(?:(?:User|Task) ?)?(?:\((?:\w+ \w+: “.{0,1000}?”|[^()\n]{1,80})\))?:? (?:[-*•>] )?", re.MULTILINE
)
"""What the brief puts before a message: its speaker, and the question that it answers."""
_NOT_SENT = ("missing", "failed")

MOST_OLDER = 200
"""A list that is not complete draws on this many of the likeliest instructions, and as many that were held before."""
_LEAST_PAIR_SHARE = 0.25
"""The index finds a message in a summary that has this share of its pairs of words."""
_LONGEST_TEXT = 2_000
_MOST_PER_KEY = 20
"""A key of an index that more messages have does not tell them apart."""
_LEAST_COMMAND_WORDS = 3


class Summary:
    def __init__(self, text: str) -> None:
        self.text = ends_of(text)
        self._lacking: dict[TrackedMessage, list[Statement]] = {}
        self._index = SentenceIndex([self.text])
        self._plain = _plain(self.text)

    def lacks(self, tracked: TrackedMessage) -> list[Statement]:
        """The statements that are missing, or none if the summary holds the message."""
        if tracked not in self._lacking:
            self._lacking[tracked] = self._lacks(tracked)
        return self._lacking[tracked]

    def _lacks(self, tracked: TrackedMessage) -> list[Statement]:
        if tracked.answered:  # a summary that quotes "yes" has not kept what was decided
            return [] if any(map(self._holds, tracked.answered)) else tracked.statements
        missing = [statement for statement in tracked.statements if not self._holds(statement)]
        is_typed = len(tracked.message.text) <= _LONGEST_TYPED
        if any(statement.strength or (is_typed and _is_assertion(statement)) for statement in missing):
            return missing
        opening = tracked.statements[0]
        has_opening = opening not in missing and len(opening.words) >= _LEAST_OPENING
        has_most = _size(missing) <= (1 - _HELD_SHARE) * _size(tracked.statements)
        return [] if has_opening or has_most else missing

    def _holds(self, statement: Statement) -> bool:
        if len(statement.words) <= 1:  # one word would be found by chance
            return _plain(statement.text) in self._plain
        return self._index.contain(statement.text, frozenset(statement.words), _SHARE, _RUN_SHARE)


def _is_assertion(statement: Statement) -> bool:
    """It may be a rule whatever its wording, as "prices are in cents" is."""
    return len(statement.words) > 1 and not is_question(statement.text)


def _size(statements: list[Statement]) -> int:
    return sum(len(statement.text) for statement in statements)


def _plain(text: str) -> str:
    return f" {' '.join(words_of(text))} "


class LoggedBrief:
    def __init__(self, text: str) -> None:
        text = _LINE_MARKS.sub("", text.replace(GAP, "\n"))
        self.sentences = {*_flat_sentences(text), *_flat_sentences(_LABEL.sub("", text))}
        self._flat = flattened(text)

    def holds(self, tracked: TrackedMessage) -> bool:
        """All of a short message. The brief may cut a long one down to its opening or its instructions."""
        found = [sentence in self.sentences for sentence in key_sentences(tracked)]
        found += map(self.holds_statement, tracked.answered[:1])
        return all(found) if len(tracked.message.text) <= SHORT else any(found)

    def holds_statement(self, statement: Statement) -> bool:
        return flattened(_LINE_MARKS.sub("", statement.text)) in self._flat


class Record(Summary):
    """An instant compaction's record quotes messages as a brief does, and may be longer than any summary."""

    def __init__(self, text: str, quotes: LoggedBrief) -> None:
        super().__init__(text)
        self._quotes = quotes

    def _lacks(self, tracked: TrackedMessage) -> list[Statement]:
        is_quoted_whole = len(tracked.message.text) <= SHORT and self._quotes.holds(tracked)
        return [] if is_quoted_whole else super()._lacks(tracked)

    def _holds(self, statement: Statement) -> bool:
        return (len(statement.words) > 1 and self._quotes.holds_statement(statement)) or super()._holds(statement)


def logged_brief(event: Compaction) -> LoggedBrief | None:
    """None where the log cannot tell what reached the model, as after a brief that the agent cut."""
    if event.brief in _NOT_SENT:
        return LoggedBrief("")
    if event.brief == "delivered" and event.brief_parts:
        return LoggedBrief("\n".join(event.brief_parts))
    return None


def key_sentences(tracked: TrackedMessage) -> list[str]:
    """The sentences by which a message is recognised in a brief."""
    text = tracked.message.text
    if len(text) <= SHORT:
        return _flat_sentences(_LINE_MARKS.sub("", text))
    strongest = max(tracked.statements, key=lambda statement: statement.strength)
    opening = _flat_sentences(_LINE_MARKS.sub("", text[:SHORT]))[:1]
    return [*opening, flattened(_LINE_MARKS.sub("", strongest.text))]


def _flat_sentences(text: str) -> list[str]:
    return [flattened(sentence) for sentence in sentences(text)]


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
        self._by_time: dict[str | None, list[TrackedMessage]] = {}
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
        kept |= {tracked for time in event.kept_times for tracked in self._by_time.get(time, ())} - self._withdrawn
        losses = Losses(len(self._all), len(kept), len(restored) if brief else None)
        if not event.summary:
            return losses

        summary = Record(event.summary, brief) if event.is_instant and brief else Summary(event.summary)
        older = self._ranked if is_complete else [*self._ranked[:MOST_OLDER], *self._held[:MOST_OLDER]]
        compared = [tracked for tracked in dict.fromkeys([*self._new, *older]) if tracked not in self._withdrawn]
        for tracked in compared:
            statements = summary.lacks(tracked)
            if statements and tracked not in kept:
                is_restored = tracked in restored and brief.holds_statement(_lead(statements)) if brief else None
                losses.dropped.append(_dropped(tracked, statements, tracked not in self._listed, is_restored))
                self._listed.add(tracked)
        losses.dropped.sort(key=lambda item: (item.rank, -item.message.line))

        candidates = dict.fromkeys([*compared, *self._found_in(summary.text), *(restored if event.is_instant else ())])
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
        known = self._all.get(key)
        tracked = self._all[key] = known or TrackedMessage(message, is_pin)
        tracked.message = message
        self._by_time.setdefault(message.time, []).append(tracked)
        if known:
            return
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

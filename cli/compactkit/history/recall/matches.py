"""Lays out what `recall` found, with the exchange around each message, within a budget."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from compactkit.core.platform import shell_word
from compactkit.core.text import one_line, printable
from compactkit.history.recall.query import excerpt, parse
from compactkit.history.recall.reading import Exchange, Passage, Source, Turn
from compactkit.history.recall.search import Results
from compactkit.model.times import local_time
from compactkit.sessions import Session

_SHOWN_ABOVE = "(shown above)"
_QUOTE_JOINT = " … "
_SENTENCE_END = re.compile(r"(?<=\D[.?!:]) ")


class _Size(NamedTuple):
    """In characters."""

    match: int
    turn: int
    """For each message around it."""


_SIZES = (_Size(360, 240), _Size(260, 110), _Size(160, 60), _Size(160, 0), _Size(40, 0))
"""A match gets the first size that fits."""
_LEADING_MATCHES = 2
"""Only these may have the largest size, and only the first may go without its exchange."""
_SIZES_WITH_EXCHANGE = 3

_Key = tuple[Source, int, str]
"""Tells one message from another: its source, line and text."""


@dataclass
class Match:
    passage: Passage
    text: str
    before: list[Turn] = field(default_factory=list)
    after: list[Turn] = field(default_factory=list)
    was_rewound: bool = False
    is_in_an_exchange: bool = False
    """Whether it is already shown, beside a better match."""


class Layout:
    def __init__(self, searched: Sequence[Session], names_sessions: bool = False) -> None:
        self._searched = searched
        self._ids = Counter(_own_id(session).lower() for session in searched)
        self._names_sessions = names_sessions

    def command(self, passage: Passage) -> str:
        """The command that prints the passage whole."""
        session = self._session_of(passage)
        name = _own_id(session)
        if self._ids[name.lower()] != 1 or not re.fullmatch(r"\w[\w-]*", name):
            name = shell_word(session.log.key or str(session.path))
        place = _place(passage.source, passage.line, session)
        return f"compactkit recall --session {name} --open {shell_word(place)}"

    def lines(self, match: Match) -> list[tuple[str, bool]]:
        """Each line of the match's block, and whether it is a label."""
        if match.is_in_an_exchange:
            return []
        passage = match.passage
        session = self._session_of(passage)

        def turn_line(turn: Turn) -> tuple[str, bool]:
            return f"  [{_place(turn.source, turn.line, session)}] {turn.role}: {turn.text}", False

        title = f" {session.agent.name} session: {self.command(passage)}" if self._names_sessions else ""
        label = f"[{_place(passage.source, passage.line, session)}] {local_time(passage.time)} {passage.role}"
        if match.was_rewound:
            label += " (later rewound)"
        before, after = map(turn_line, match.before), map(turn_line, match.after)
        return [(f"\n---{title}", False), *before, (label, True), (match.text, False), *after]

    def length(self, match: Match) -> int:
        return sum(len(printable(line)) + 1 for line, _ in self.lines(match))

    def _session_of(self, passage: Passage) -> Session:
        if self._names_sessions:
            return passage.session
        return self._searched[0]


def uncut(passage: Passage) -> Match:
    question = Turn("assistant", passage.question, passage.source, passage.line)
    return Match(passage, passage.text, before=[question] if passage.question else [])


def fit(results: Results, query: str, layout: Layout, room: int) -> list[Match]:
    """As many of the best matches as fit, and always the first."""
    cutter = _Cutter(results.passages, query)
    matches: list[Match] = []
    seen: set[tuple[str, ...]] = set()
    blocks = 0
    for passage in results.passages:
        if _key(passage) in cutter.shown:
            matches.append(Match(passage, cutter.match_text(passage, _SIZES[0]), is_in_an_exchange=True))
            continue
        exchange = results.exchanges.get(passage, Exchange())
        # Some agents give a fork's copies new times, so that only their words show them to be copies.
        words = (passage.text, *(turn.text for turn in exchange.before + exchange.after))
        if words in seen:
            continue
        seen.add(words)
        for size in _sizes(passage, blocks):
            match = cutter.cut(passage, exchange, size)
            if layout.length(match) <= room:
                break
        room -= layout.length(match)
        if room < 0 and matches:
            break
        matches.append(match)
        blocks += 1
        cutter.shown.add(_key(passage))
        if size.turn:
            cutter.shown.update(map(_key, exchange.before + exchange.after))
    return matches


def _sizes(passage: Passage, blocks_before: int) -> Sequence[_Size]:
    if not blocks_before:
        return _SIZES
    may_be_large = blocks_before < _LEADING_MATCHES or not passage.is_message
    return _SIZES[0 if may_be_large else 1 : _SIZES_WITH_EXCHANGE]


class _Cutter:
    def __init__(self, found: Sequence[Passage], query: str) -> None:
        self.shown: set[_Key] = set()
        self._found = set(map(_key, found))
        self._terms = parse(query)

    def cut(self, passage: Passage, exchange: Exchange, size: _Size) -> Match:
        match = Match(passage, self.match_text(passage, size), was_rewound=exchange.was_rewound)
        if not size.turn:
            return match
        before, after = exchange.before, exchange.after
        # Of what is already shown, only the question to an answer and the answer to a question get a pointer.
        if passage.role == "assistant":
            before = [turn for turn in before if _key(turn) not in self.shown]
        if after and after[0].role == "assistant" and self.shown.issuperset(map(_key, after)):
            after = []
        match.before = [self._cut_turn(turn, size, keeps_end=turn.role == "assistant") for turn in before]
        match.after = [self._cut_turn(turn, size, keeps_end=False) for turn in after]
        if rest := _not_in(match.text, exchange.quote):
            continued = Turn(passage.role, f"…{_shortened(rest, size.match).lstrip('…')}", passage.source, passage.line)
            match.after.insert(0, continued)
        return match

    def match_text(self, passage: Passage, size: _Size) -> str:
        return excerpt(passage.text, self._terms, size.match)

    def _cut_turn(self, turn: Turn, size: _Size, keeps_end: bool) -> Turn:
        """On one line, so that nothing in it can pass for another speaker's."""
        flat = " ".join(turn.text.split())
        if _key(turn) in self.shown:
            text = _SHOWN_ABOVE
        elif len(flat) <= size.turn:
            text = flat
        elif _key(turn) in self._found:
            text = excerpt(flat, self._terms, size.match)
            if rest := _not_in(text, turn.quote):
                text = f"{text} {_shortened(rest, size.match)}"
        elif turn.quote:
            text = _shortened(turn.quote, size.match)
        elif keeps_end:  # a question stands at the end
            text = f"…{flat[-size.turn :].lstrip()}"
        else:
            text = one_line(flat, size.turn)
        return replace(turn, text=text)


def _shortened(quote: str, length: int) -> str:
    """Cuts the middle, since the chosen option may be at the start and the question is at the end."""
    if len(quote) <= length:
        return quote
    return quote[: length // 2].rstrip() + _QUOTE_JOINT + quote[-length // 2 :].lstrip()


def _not_in(shown: str, quote: str) -> str:
    """The sentences of the quote that `shown` lacks."""
    flat = " ".join(shown.split())
    pieces = []
    for piece in quote.split(_QUOTE_JOINT):
        sentences = [sentence for sentence in _SENTENCE_END.split(piece) if sentence.strip("…") not in flat]
        pieces.append(" ".join(sentences))
    return _QUOTE_JOINT.join(filter(None, pieces))


def _key(message: Passage | Turn) -> _Key:
    return message.source, message.line, message.text


def _own_id(session: Session) -> str:
    return session.subagent or session.id


def _place(source: Source, line: int, session: Session) -> str:
    """What `--open` takes."""
    if source == (session.path, session.log.key):
        return str(line)
    is_in_sessions_folder = source.file.is_relative_to(session.path.with_suffix(""))
    name = source.key or (source.file.name if is_in_sessions_folder else source.file)
    return f"{name}:{line}"

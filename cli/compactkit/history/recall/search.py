"""Searches and ranks whole sessions, with their subagents and the tool output that they saved."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from compactkit import sessions
from compactkit.core.brief.notes import TITLE as HANDOFF_TITLE
from compactkit.core.errors import UserError
from compactkit.core.events import MARKER
from compactkit.history.recall import query as queries
from compactkit.history.recall import reading
from compactkit.history.recall.query import closest_terms
from compactkit.history.recall.reading import Exchange, Passage, exchanges
from compactkit.sessions import Session
from compactkit.sessions.selection import Progress, Skipped, read_each, skipping

_ROLE_WEIGHTS = {"user": 1.7, "command": 1.3, "assistant": 1.35}
"""Tool traffic and the tasks of subagents have the weight 1."""
_ECHO_WEIGHT = 0.4
_ECHO_SIGNS = (MARKER, HANDOFF_TITLE, "This session is being continued from a previous conversation")
"""A brief, a handoff note and a pasted summary only repeat what was said elsewhere."""
_ECHO_HEAD = 2000
_DISTANT_TERM_WEIGHT = 0.4
"""What a term counts for when it stands far from the others."""
_NARRATION_WEIGHT = 0.75
_NEAR_LINES = 30
_MIN_RERANKED = 40
_MAX_COPIES = 3
"""Of one message that was really sent in many sessions."""
_MAX_HELD_CHARACTERS = 10_000_000
_CHARACTERS_PER_PASSAGE = 500
"""Stands for the memory that a passage takes besides its text."""


class Ranking:
    """Takes unmasked passages, and gives masked ones. Masking is slow, so only those that lead are masked."""

    def __init__(self, query: str, limit: int) -> None:
        self.query = query
        self.terms = queries.parse(query)
        self.limit = limit
        self._copies: dict[str, list[Passage]] = {}
        """By their text."""
        self._masked: set[Passage] = set()
        self._room = _MAX_HELD_CHARACTERS
        self._added = 0
        self._added_with_term = [0] * len(self.terms)

    def add(self, passage: Passage) -> None:
        text = passage.searched
        if text in self._copies:
            self._add_copy(self._copies[text], passage)
            return
        self._added += 1
        lowered = text.lower()
        held_terms = [index for index, term in enumerate(self.terms) if term.text in lowered]
        if not held_terms:
            return
        for index in held_terms:
            self._added_with_term[index] += 1
        self._copies[text] = [passage]
        self._room -= len(text) + _CHARACTERS_PER_PASSAGE
        if self._room < 0:
            self._copies = {best: self._copies[best] for best in self._best_texts()}
            self._masked.clear()
            self._room = _MAX_HELD_CHARACTERS

    def add_all(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            self.add(passage)

    def best(self) -> list[Passage]:
        passages = [passage for text in self._best_texts() for passage in reversed(self._copies[text])]
        return passages[: self.limit]

    def _add_copy(self, copies: list[Passage], passage: Passage) -> None:
        """A fork's copy has the time of its original. With another time and session, a message was sent again."""
        first = copies[0]
        was_sent_again = all(copy.time != passage.time and copy.session != passage.session for copy in copies)
        if _weight(passage) > _weight(first):  # as when a tool printed it before the user pasted it
            copies[:] = [passage]
        elif passage.is_message and passage.role == first.role and was_sent_again:
            copies.append(passage)
            del copies[1 : 1 - _MAX_COPIES]  # the first and the newest stay

    def _best_texts(self) -> list[str]:
        """A text that masking changes is ranked again, so that a search for a secret finds nothing."""
        count = self.limit
        texts = self._ranked(count)
        while not self._are_masked(texts[: self.limit]) and self._mask(texts):
            count *= 2  # where every match is a secret, this keeps the rounds few
            texts = self._ranked(count)
        return texts[: self.limit]

    def _are_masked(self, texts: list[str]) -> bool:
        return all(self._masked.issuperset(self._copies[text]) for text in texts)

    def _mask(self, texts: list[str]) -> bool:
        """Puts the masked passages in place of these. Returns whether any differs."""
        has_changed = False
        for text in texts:
            copies = self._copies[text]
            masked = [copy if copy in self._masked else copy.masked() for copy in copies]
            self._masked.update(masked)
            if masked == copies:
                continue
            has_changed = True
            del self._copies[text]
            for passage in masked:
                if passage.searched in self._copies:
                    self._add_copy(self._copies[passage.searched], passage)
                else:
                    self._copies[passage.searched] = [passage]
        return has_changed

    def _ranked(self, count: int) -> list[str]:
        """Of two with the same score, the one that was added later comes first."""
        weights = [queries.idf(count, self._added) for count in self._added_with_term]
        texts = list(reversed(self._copies))
        scores = {}
        for text, score in zip(texts, queries.scores(self.query, self.terms, texts, weights), strict=True):
            if score:
                scores[text] = score * _weight(self._copies[text][0])
        # Finding where the terms stand is slow, so it is done only for the leaders.
        leaders = sorted(scores, key=scores.__getitem__, reverse=True)[: max(_MIN_RERANKED, count)]
        scores = {text: scores[text] * self._closeness(text, weights) for text in leaders}
        self._discount_narration(scores)
        return sorted(scores, key=scores.__getitem__, reverse=True)[:count]

    def _discount_narration(self, scores: dict[str, float]) -> None:
        """While an agent works on something, each of its remarks names it. One of them is enough."""
        better: list[Passage] = []
        for text in sorted(scores, key=scores.__getitem__, reverse=True):
            passage = self._copies[text][0]
            if passage.role == "assistant":
                if any(_is_near(other, passage) for other in better):
                    scores[text] *= _NARRATION_WEIGHT
                better.append(passage)

    def _closeness(self, text: str, weights: Sequence[float]) -> float:
        """1 if the terms that the text holds stand together, and less if they are scattered over it."""
        if len(self.terms) == 1:
            return 1
        together, anywhere = closest_terms(text, self.terms)
        weight_of = dict(zip(self.terms, weights, strict=True))
        share = sum(weight_of[term] for term in together) / (sum(weight_of[term] for term in anywhere) or 1)
        return _DISTANT_TERM_WEIGHT + (1 - _DISTANT_TERM_WEIGHT) * share


def _is_near(passage: Passage, other: Passage) -> bool:
    return passage.source == other.source and abs(passage.line - other.line) < _NEAR_LINES


def _weight(passage: Passage) -> float:
    return _ECHO_WEIGHT if _is_echo(passage.text) else _ROLE_WEIGHTS.get(passage.role, 1)


def _is_echo(text: str) -> bool:
    head = text[:_ECHO_HEAD]
    return any(sign in head for sign in _ECHO_SIGNS)


class Results(NamedTuple):
    passages: list[Passage]
    """Masked and uncut, the best first."""
    exchanges: dict[Passage, Exchange]
    skipped: list[Skipped]


def search(chosen: Sequence[Session], query: str, limit: int, progress: Progress | None = None) -> Results:
    """One ranking over these sessions. Give the oldest first, so that a fork's copies are credited to its parent."""
    skipped: list[Skipped] = []
    ranking = Ranking(query, limit)
    inherits = len(chosen) == 1  # among many sessions, a fork's parent is one of them

    def rank(session: Session) -> None:
        ranking.add_all(reading.read_unmasked(session, inherits))

    results = read_each(_with_subagents(chosen, skipped), rank, progress, max_workers=1)
    skipped += filter(None, results)
    for session in chosen:
        for path in session.log.saved_output():
            with skipping(path, skipped):
                ranking.add(reading.unmasked_output(path, session))
    best = ranking.best()
    return Results(best, exchanges(best), skipped)


def _with_subagents(chosen: Sequence[Session], skipped: list[Skipped]) -> list[Session]:
    by_log = {session.log: session for session in chosen}
    for session in chosen:
        for log in session.log.subagents():
            if log not in by_log or session.is_own:
                with skipping(log.path, skipped):
                    by_log[log] = session.subagent_in(log)
    return list(by_log.values())


def whole(session: Session, where: str, may_leave_session: bool) -> list[Passage]:
    """The uncut passages at `where`, which is a match's line number or its `NAME:LINE`."""
    name, _, number = where.rpartition(":")
    if re.fullmatch("[0-9]{1,12}", number):
        for path in session.log.saved_output():
            if name in (path.name, str(path)):
                return [reading.unmasked_output(path, session).masked()]
        read = reading.read_unmasked(_session_named(name, session, may_leave_session), inherits=False)
        if found := [passage.masked() for passage in read if passage.line == int(number)]:
            return found
    fix = "Give --open what a match shows in brackets."
    raise UserError(f"`{where}` is not the place of a message", fix, session.path)


def _session_named(name: str, session: Session, may_leave_session: bool) -> Session:
    """The session itself, one of its subagents, or another log, such as the parent of a fork."""
    if not name or Path(name) == session.path:
        return session
    for log in session.log.subagents():
        if name in (log.key or log.path.name, str(log.path)):
            return session.subagent_in(log)
    if not may_leave_session:
        raise UserError("this file is not part of your own session", "Leave out --own to open it.", Path(name))
    return sessions.identify(Path(name))

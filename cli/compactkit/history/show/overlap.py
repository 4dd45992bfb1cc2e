"""Tells whether a text says what a sentence says, by the words that they share."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from compactkit.core.brief.judge import sentences
from compactkit.core.words import PROHIBITIONS
from compactkit.history import instructions
from compactkit.history.terms import meaning

MAX_CHARACTERS = 200_000
"""Of a text that is more than twice as long, only this much is read at each end."""
_RUN = 3
"""Sentences in a run. A summary may split or join what it quotes."""
_MOST_PLACES = 40
"""A word is looked up in this many sentences, the newest. That keeps the time for one search bounded."""
_LEAST_SHARED = 3
"""Fewer shared words than this are chance, unless the sentence has no more."""
_CACHED_NEGATIONS = 2_000
_CLAUSE_START = (
    r"(?:^|[,;:—–-] |\b(?:so|and|but) )(?:(?:please|pls|also|and|but|ok|okay|just|note|remember|btw),? ){0,4}"
)
_PROHIBITION = re.compile(rf"{_CLAUSE_START}(?:do not|{'|'.join(PROHIBITIONS)})\b")
_is_negative = lru_cache(maxsize=_CACHED_NEGATIONS)(instructions.is_negative)
_denied = lru_cache(maxsize=_CACHED_NEGATIONS)(instructions.denied)


def ends_of(text: str) -> str:
    if len(text) <= 2 * MAX_CHARACTERS:
        return text
    return f"{text[:MAX_CHARACTERS]}\n{text[-MAX_CHARACTERS:]}"


class SentenceIndex:
    """The sentences of some texts, indexed by their words."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._sentences: list[str] = []
        self._words: list[tuple[str, ...]] = []
        self._places: dict[str, list[int]] = {}
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        padding = [""] * (_RUN - 1)  # so that no run spans two texts
        for sentence in (*padding, *sentences(ends_of(text)), *padding):
            words = tuple(meaning(sentence)) if sentence else ()
            for word in words:
                self._places.setdefault(word, []).append(len(self._words))
            self._sentences.append(sentence)
            self._words.append(words)

    def contain(self, sentence: str, wanted: frozenset[str], share: float, run_share: float) -> bool:
        """Whether one sentence has `share` of the wanted words, or a run of sentences has `run_share` of them.

        It must also have all of the numbers, and must not turn a prohibition into an order or the reverse.
        """
        if not wanted:
            return True
        numbers = {word for word in wanted if word.isdigit()}
        for run, found in self._matches(wanted, _needed(wanted, share), _needed(wanted, run_share)):
            if numbers <= found and self._agrees(sentence, wanted, run):
                return True
        return False

    def _matches(self, wanted: frozenset[str], in_one: int, in_run: int) -> Iterator[tuple[range, frozenset[str]]]:
        """The sentences and runs with enough of the words. Each must have one of the rarest words."""
        known = [word for word in wanted if word in self._places]
        rarest = sorted(known, key=lambda word: (len(self._places[word]), word))[: max(0, len(known) - in_one + 1)]
        for place in {place for word in rarest for place in self._places[word][-_MOST_PLACES:]}:
            found = wanted.intersection(self._words[place])
            if len(found) >= in_one:
                yield range(place, place + 1), found
            if len(found) < in_run / _RUN:  # it adds too little to be the heart of a run
                continue
            for first in range(place - _RUN + 1, place + 1):
                found = wanted.intersection(sum(self._words[first : first + _RUN], ()))
                if len(found) >= in_run:
                    yield range(first, first + _RUN), found

    def _agrees(self, sentence: str, wanted: frozenset[str], run: range) -> bool:
        sharing = [place for place in run if not wanted.isdisjoint(self._words[place])]
        if _is_prohibition(sentence):
            return any(map(self._is_negated, sharing))
        if _is_negative(sentence):
            return not any(self._swaps(place, sentence, wanted) for place in sharing)
        return not any(self._forbids(place, wanted) for place in sharing)

    def _is_negated(self, place: int) -> bool:
        """By itself, or by a heading such as "Never:" just above it."""
        headings = (text for text in self._sentences[place - _RUN + 1 : place] if text.rstrip("* ").endswith(":"))
        return any(map(_is_negative, (self._sentences[place], *headings)))

    def _swaps(self, place: int, sentence: str, wanted: frozenset[str]) -> bool:
        """As "spaces, not tabs" does with "tabs, not spaces"."""
        chosen = wanted - _denied(sentence)
        return bool(chosen) and chosen == wanted & _denied(self._sentences[place])

    def _forbids(self, place: int, wanted: frozenset[str]) -> bool:
        text = self._sentences[place]
        return _is_prohibition(text) and wanted <= _denied(text)


@lru_cache(maxsize=_CACHED_NEGATIONS)
def _is_prohibition(sentence: str) -> bool:
    return bool(_PROHIBITION.search(instructions.plain(sentence)))


def _needed(wanted: frozenset[str], share: float) -> int:
    return max(math.ceil(share * len(wanted)), min(_LEAST_SHARED, len(wanted)))

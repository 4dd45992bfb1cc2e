"""Tells whether a rules file, or an earlier proposal, already says what a sentence says."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from compactkit.core.brief.judge import sentences
from compactkit.core.project import clean_rules
from compactkit.history import instructions
from compactkit.history.learn.habits import Phrase, clauses, phrases
from compactkit.history.terms import meaning

_LEAST_SIMILARITY = 0.6
"""The Jaccard similarity of their words from which two sentences say the same."""
_LEAST_COVERED = 0.75
_MOST_TIMES_LONGER = 3
"""A far longer sentence may have the words of a short one by chance."""
_MOST_PER_WORD = 40
"""A word leads only to this many of the newest entries that have it. An older one is found by its rarer words."""
_MOST_COMPARED = 10

_WRAPPED = re.compile(r"(?<=\S) ?\n[ \t]{0,20}(?![-*+#|>]|\d+[.)])(?=\S)")
"""A line break inside a paragraph or a list item."""
_BULLET = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s+")


@dataclass(frozen=True)
class WordBag:
    """What a sentence says, without its word order."""

    words: frozenset[str]
    denied: frozenset[str]
    """Those of the words that are negated."""

    @classmethod
    def of(cls, text: str) -> "WordBag":
        # A sentence of small words only, such as "do it all", matches nothing but itself.
        return cls(meaning(text) or frozenset([instructions.plain(text)]), instructions.denied(text))

    def contradicts(self, other: "WordBag") -> bool:
        """Whether one negates a word that the other affirms."""
        return other.denied & self.words != self.denied & other.words

    def matches(self, other: "WordBag") -> bool:
        if self.contradicts(other):
            return False
        # "Use pnpm" and "use pnpm, not npm" are the same instruction.
        is_same_choice = not (self.denied and other.denied) and self.words - self.denied == other.words - other.denied
        return is_same_choice or len(self.words & other.words) >= _LEAST_SIMILARITY * len(self.words | other.words)

    def covers(self, other: "WordBag") -> bool:
        """Whether it says what `other` does, and perhaps more."""
        has_its_words = len(self.words & other.words) >= _LEAST_COVERED * len(other.words)
        is_near_in_length = len(self.words) <= _MOST_TIMES_LONGER * len(other.words)
        return self.matches(other) or (has_its_words and is_near_in_length and not self.contradicts(other))


class WordBagIndex:
    """Finds the sentences that say the same, in time that is linear in their number."""

    def __init__(self) -> None:
        self._all: list[WordBag] = []
        self._known: set[WordBag] = set()
        self._by_word: dict[str, list[int]] = defaultdict(list)

    def add(self, bag: WordBag) -> None:
        if bag not in self._known:
            self._known.add(bag)
            for word in bag.words:
                self._by_word[word].append(len(self._all))
            self._all.append(bag)

    def nearest(self, bag: WordBag) -> list[WordBag]:
        """Those that share the most words with it."""
        if bag in self._known:
            return [bag]
        shared_words: Counter[int] = Counter()
        for word in sorted(bag.words):
            shared_words.update(self._by_word.get(word, [])[-_MOST_PER_WORD:])
        return [self._all[index] for index, _ in shared_words.most_common(_MOST_COMPARED)]


class Known:
    def __init__(self, files: Iterable[str] = ()) -> None:
        self._bags = WordBagIndex()
        self._phrases: set[Phrase] = set()
        for text in map(clean_rules, files):
            for line in dict.fromkeys([*text.splitlines(), *_WRAPPED.sub(" ", text).splitlines()]):
                self.add(_BULLET.sub("", line))

    def add(self, rule: str) -> None:
        own_sentences = sentences(rule)
        own_clauses = [clause for sentence in own_sentences for clause in clauses(sentence)]
        for part in dict.fromkeys([rule, *own_sentences, *own_clauses]):
            self._bags.add(WordBag.of(part))
            self._phrases.update(phrases(part))

    def says(self, text: str) -> bool:
        bag = WordBag.of(text)
        return any(rule.covers(bag) for rule in self._bags.nearest(bag))

    def mentions(self, phrase: Phrase) -> bool:
        return phrase in self._phrases

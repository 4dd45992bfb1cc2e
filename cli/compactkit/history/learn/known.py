"""What the rules files say already."""

import re
from collections.abc import Iterable

from compactkit.core.brief.sentences import sentences
from compactkit.core.project import clean_rules
from compactkit.history.learn.clauses import clauses
from compactkit.history.learn.gist import WordBag, WordBagIndex
from compactkit.history.learn.habits import Phrase, phrases

_WRAPPED = re.compile(r"(?<=\S) ?\n[ \t]{0,20}(?![-*+#|>]|\d+[.)])(?=\S)")
"""A line break inside a paragraph or a list item."""
_BULLET = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s+")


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

"""A search query: which texts match it, how well, and which part of each."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from compactkit.core.errors import UserError
from compactkit.history.terms import ENDINGS, UNSPACED, terms

MAX_CHARACTERS = 2_000
_MAX_TERMS = 24
_EXACT = re.compile(r"[!-~]*(?:\w[_./:\\@=]+\w|[a-z][A-Z]|[A-Za-z]-?\d|\d-?[A-Za-z]|\d-\d)[!-~]*|(?:--?|[_./])\w[!-~]*")
"""A word that looks like an identifier, a path, a flag or a version, and so must match exactly."""
_END_OF_COLOUR_CODE = r"[\d\[]m"
"""A tool's coloured output has no space between the code and the word."""
# BM25's usual parameters: how soon repeats of a term stop counting, and how much a long text is penalised.
_K1 = 1.2
_B = 0.5
_USUAL_LENGTH = 500
"""Stands for the average length, so that a text's score does not depend on which others are held."""
_EXACT_BOOST = 2
_PHRASE_BOOST = 1.5
_MIN_SUBSTRING_LENGTH = 5
_MIN_UNSPACED_SHARE = 0.25

_LEAD_IN_SHARE = 0.25
"""Of an excerpt, the part before the first hit."""
_CLUSTER_LENGTH = 240
"""Hits within this many characters of each other are scored together."""
_MAX_HITS_PER_TERM = 200
_MAX_HITS_PER_CLUSTER = 50
_Hit = tuple[int, int]
"""A position in the text, and the index of the term that is there."""


@dataclass(frozen=True)
class Term:
    text: str
    exact: bool
    stemmed: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """For lower-case text. A plain word matches the start of a word; an exact one must also end there."""
        literal = re.escape(self.text)
        # The check for a word's start comes after the literal, because a leading literal makes the search much faster.
        word_start = ""
        if _is_ascii_alnum(self.text[0]):
            word_start = f"(?:(?<=(?<![a-z0-9]){literal})|(?<={_END_OF_COLOUR_CODE}{literal}))"
        if self.stemmed and self.text.isascii():  # `retry` finds `retries`, and not `retrieve`
            word_end = f"(?:{self.text[-1]}?(?:{ENDINGS}|s|ers?|ures?))?(?![a-z])"
        elif self.exact and _is_ascii_alnum(self.text[-1]):
            word_end = "(?![a-z0-9_])"
        else:
            word_end = ""
        return re.compile(literal + word_start + word_end)

    @property
    def is_unspaced(self) -> bool:
        return not self.text.isascii() and bool(re.match(f"[{UNSPACED}]", self.text))


def parse(query: str) -> list[Term]:
    if len(query) > MAX_CHARACTERS:
        raise UserError(f"the query is longer than the limit of {MAX_CHARACTERS:,} characters", "Use a few words.")
    parsed: list[Term] = []
    for phrase, word in re.findall(r'"([^"]+)"|(\S+)', query):
        word = word.strip("'\"`,;?!()[]{}<>").rstrip(".:")
        if phrase.strip() or _EXACT.fullmatch(word):
            parsed.append(Term((phrase or word).lower(), exact=True))
        else:
            parsed += [Term(text, exact=False, stemmed=text != word.lower()) for text in terms(word)]
    if not parsed:  # only stop words or punctuation
        parsed = [Term(query.strip().lower(), exact=True)]
    if not parsed[0].text:
        raise UserError("the query is empty", "Give a few words, an identifier or a path.")
    return list(dict.fromkeys(parsed))[:_MAX_TERMS]


def idf(matching: int, total: int) -> float:
    """BM25's inverse document frequency: the weight of a term that occurs in `matching` of `total` texts."""
    return math.log(1 + (total - matching + 0.5) / (matching + 0.5))


def scores(query: str, query_terms: Sequence[Term], texts: Sequence[str], weights: Sequence[float]) -> list[float]:
    """Each text's BM25 score, or 0 if it does not match."""
    lowered = [text.lower() for text in texts]
    counts_by_term = [_occurrences(term, lowered) for term in query_terms]
    # If an exact term occurs anywhere, only the texts with an exact term match.
    needs_exact = any(term.exact and any(counts) for term, counts in zip(query_terms, counts_by_term, strict=True))
    # One stray pair of characters is no match for a long query in an unspaced script.
    min_matched = _MIN_UNSPACED_SHARE * sum(term.is_unspaced for term in query_terms)
    phrase = query.strip().strip('"').lower()

    def score(index: int, text: str) -> float:
        saturation = _K1 * (1 - _B + _B * len(text) / _USUAL_LENGTH)
        term_scores = []
        has_exact = False
        for term, weight, counts in zip(query_terms, weights, counts_by_term, strict=True):
            if count := counts[index]:
                has_exact |= term.exact
                boost = _EXACT_BOOST if term.exact else 1
                term_scores.append(weight * boost * (1 + count / (count + saturation)))
        is_match = has_exact if needs_exact else len(term_scores) >= min_matched
        if not is_match:
            return 0.0
        total = sum(term_scores)
        return total * _PHRASE_BOOST if len(query_terms) > 1 and phrase in text else total

    return [score(index, text) for index, text in enumerate(lowered)]


def _occurrences(term: Term, texts: list[str]) -> list[int]:
    """How often the term occurs in each text. If it is nowhere a word, it may count as part of a longer name."""
    pattern = term.pattern
    counts = [len(pattern.findall(text)) for text in texts]
    if not any(counts) and (term.exact or len(term.text) >= _MIN_SUBSTRING_LENGTH):
        return [text.count(term.text) for text in texts]
    return counts


def _is_ascii_alnum(character: str) -> bool:
    return character.isascii() and character.isalnum()


def excerpt(text: str, terms: Sequence[Term], length: int) -> str:
    """The stretch that holds the most of the terms."""
    if len(text) <= length:
        return text.strip()
    first_hit, _ = _best_cluster(_hits(text, terms))
    start = max(0, first_hit - int(length * _LEAD_IN_SHARE))
    line_break = text.find("\n", start, first_hit)
    if line_break >= 0:
        start = line_break + 1
    end = start + length
    prefix = "…" if start > 0 else ""
    suffix = "…" if end < len(text) else ""
    return prefix + text[start:end].strip() + suffix


def closest_terms(text: str, terms: Sequence[Term]) -> tuple[list[Term], list[Term]]:
    """The terms that stand together in the text's best stretch, and all that the text holds."""
    hits = _hits(text, terms)
    _, together = _best_cluster(hits)
    anywhere = {index for _, index in hits}
    return [terms[index] for index in together], [terms[index] for index in anywhere]


def _hits(text: str, terms: Sequence[Term]) -> list[_Hit]:
    lowered = text.replace("İ", "i").lower()  # "İ".lower() is two characters, which would shift every position
    hits = []
    for index, term in enumerate(terms):
        positions = [match.start() for match in islice(term.pattern.finditer(lowered), _MAX_HITS_PER_TERM)]
        if not positions and term.text in lowered:  # as part of a longer word
            positions = [lowered.index(term.text)]
        hits += [(position, index) for position in positions]
    return sorted(hits)


def _best_cluster(hits: list[_Hit]) -> tuple[int, set[int]]:
    """Where the cluster with the most different terms begins, and its terms. Those rare in this text count more."""
    frequency = Counter(term for _, term in hits)
    best: tuple[int, set[int]] = (0, set())
    best_score = 0.0
    for index, (start, _) in enumerate(hits):
        following = hits[index : index + _MAX_HITS_PER_CLUSTER]
        nearby = {term for position, term in following if position < start + _CLUSTER_LENGTH}
        if len(nearby) == len(frequency):
            return start, nearby
        score = sum(1 + 1 / frequency[term] for term in nearby)
        if score > best_score:
            best, best_score = (start, nearby), score
    return best

"""Pins, and the sentences that the user repeats word for word."""

import re
from collections import defaultdict
from collections.abc import Iterator

from compactkit.core.brief import judge
from compactkit.core.words import words_of
from compactkit.history import instructions
from compactkit.history.learn.clauses import is_order
from compactkit.history.learn.gist import WordBag
from compactkit.history.learn.sources import Utterance, oldest_first
from compactkit.history.terms import meaning

_ONE_JOB = re.compile(
    r"\W{0,9}(?:(?:it|this|that) (?:should|shouldn't|must)|(?:i want you|we need|i'd like you) to"
    r" (?:fix|add|build|create|implement|look|check|investigate|analy[sz]e|continue|finish))\b",
    re.IGNORECASE,
)
_POINTER = re.compile(r"\b(?:it|this|that|them|these|those)\b", re.IGNORECASE)
_ABOUT_THE_MOMENT = re.compile(
    r"\b(?:now|again|still|here|next|today|let'?s|i|i'm|i've|thanks?|great|good|done|was|were|did|\w+n't"
    r"|fail\w*|broken?|crash\w*|errors?|bugs?|wrong|missing|slow)\b"
    r"|^(?:please )?(?:fix|look|continue|carry on|go|try|read|find|what|why|how|where)\b"
    r"|^(?:please )?\w+(?: \w+)? (?:the|an?|my|me|some) "  # an order with one object, as "refactor the cart" is
)
_LEAST_WORDS = 3
_LEAST_WORDS_WITH_IS = 2
_LONGEST_TYPED = 400
"""Characters. The sentences of a longer message may come again because both are pastes."""


def find(pins: list[Utterance], sentences: list[Utterance]) -> Iterator[list[Utterance]]:
    """Each pin or possible rule with its repeats, oldest first. A rule that the user has since reversed is left out."""
    groups: dict[str, list[Utterance]] = defaultdict(list)
    latest: dict[frozenset[str], WordBag] = {}
    candidates = [sentence for sentence in sentences if _is_rule(sentence.text) or _is_general(sentence)]
    for utterance in oldest_first([*pins, *candidates]):
        groups[" ".join(words_of(utterance.text))].append(utterance)
        bag = WordBag.of(utterance.text)
        latest[bag.words] = bag
    for group in groups.values():
        bag = WordBag.of(group[0].text)
        is_typed = _is_rule(group[0].text) or not _is_part_of_a_fixed_text(group)
        if any(utterance.pinned for utterance in group) or (is_typed and not latest[bag.words].contradicts(bag)):
            yield group


def _is_part_of_a_fixed_text(repeated: list[Utterance]) -> bool:
    """A sentence that always comes with the same others may be a program's."""
    wholes = {utterance.whole for utterance in repeated}
    return len(wholes) == 1 and repeated[0].whole.strip() != repeated[0].text


def _is_general(sentence: Utterance) -> bool:
    """As "prices are in cents" is, and neither a job nor a report on one."""
    text = instructions.plain(sentence.text)
    if len(sentence.whole) > _LONGEST_TYPED or judge.is_question(text) or text.endswith((":", "：")):
        return False
    if _POINTER.search(text) or _ABOUT_THE_MOMENT.search(text) or (is_order(text) and " the " in text):
        return False
    least = _LEAST_WORDS_WITH_IS if re.search(" is | are ", text) else _LEAST_WORDS
    return len(meaning(text)) >= least


def _is_rule(text: str) -> bool:
    """Whether it is an instruction, and not about one job as "make sure it works" is."""
    if instructions.is_instruction(text, firm_only=True):
        return True
    points_at_its_object = bool(_POINTER.search(text)) and len(meaning(text)) <= 1
    return instructions.is_instruction(text) and not points_at_its_object and not _ONE_JOB.match(text)

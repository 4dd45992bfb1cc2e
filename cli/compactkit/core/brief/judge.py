"""Judges whether a sentence is a lasting instruction, for the brief, `show` and `learn`.

It looks words up in sets, because the hook judges hundreds of messages and compiling patterns would take longer.
A bare "not" is no sign: bug reports have more of them than rules do.
"""

from __future__ import annotations

import re

from compactkit.core.words import CLAUSE_MARK, binds_in_another_language, words_and_commas

Span = tuple[int, int]
# The full stop of "e.g." or of a list's "1." ends nothing.
_END = re.compile(r"[.!?\n](?:(?<=\n)|(?=\s)(?<!\.\w\.)(?<!^\d\.)(?<!^\d\d\.))", re.MULTILINE)
_OTHER_ENDS = dict.fromkeys(map(ord, "。！？।"), "\n")
"""These are searched for as line ends, because a pattern with them in it is slow to compile."""

NO_INSTRUCTION = 0
LIKELY = 1
"""An order, a wish or a correction, which may be about one job only."""
FIRM = 2
"""It says that it holds for good, as "never" and "from now on" do."""
_LEAD_INS = frozenset(", please pls also and but so just then ok okay note remember btw yes".split())
"""The words after which an imperative can begin."""
_SUBJECTS = frozenset("you we i let's should must".split())
_LONGEST_PHRASE = 4
_NO_ORDER_AFTER_DONT = frozenset("worry know think see get understand bother have care mind remember".split())
_NO_ORDER_AFTER_NEVER = frozenset("mind on in at with the a an true false get see".split())
_NO_BAN_AFTER_NO = frozenset("changes errors problems worries results thanks logs it it's this that's i".split())
_PRONOUNS = frozenset("it that this".split())
_LONGEST_BAN = 6
"""Words in a ban without a verb, such as "no emojis in commit messages"."""
_SHORT_VERB = 5
"""A verb of up to this many letters is not a past or an -ing form, whatever its ending: "embed", "bring"."""


def sentence_spans(text: str) -> list[Span]:
    """Each line, or each sentence in it."""
    searched = text if text.isascii() else text.translate(_OTHER_ENDS)
    spans = []
    start = 0
    for end in [*(match.end() for match in _END.finditer(searched)), len(text)]:
        length = len(text[start:end].rstrip())
        if length:
            spans.append((start, start + length))
        start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _phrases(text: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in text.split("|"))


_FIRM_PHRASES = _phrases(
    """from now on | going forward | in future | in the future , | off limits | under no | hands off | must not
    | must never | must always | must only | should never | should always | you should not | we should not
    | you should only | we should only"""
)
_LIKELY_PHRASES = _phrases(
    # Wishes.
    """i want | i don't want | i never want | i only want | i would | i'd like | i'd rather | i'd go | i'd say | prefer
    | i told you | i said | i meant | i expect | we want | we don't want | we need | we don't need | no need"""
    # Obligations.
    """| should | shouldn't | mustn't | make sure | ensure | keep in mind | forbidden | banned | so no
    | is allowed | are allowed | it's allowed | not allowed
    | you keep | every time you | whenever you | is read only | is frozen"""
    # How things are done here.
    """| we use | we don't use | we only | we avoid | we can't | in this repo | in this project | in this codebase
    | before you | before committing | before pushing | before merging | before every | before each | after every
    | after each | on purpose | deliberately | intentionally | by design | yourself"""
    # Corrections.
    """| instead | rather than | , not | and not | not just"""
)
_ORDERS = _phrases(
    """avoid | use | only use | only edit | only touch | only change | only modify | only commit | only push | only run
    | only write | keep | leave | stick | follow | match | skip | ignore | defer | treat | remember | wait until
    | ask me | ask before | ask first | check with | reply in | respond in | answer in | be brief | be concise
    | no more | no new | let's not | let's keep | let's use | let's go with | let's go for | let's call"""
)
"""These count only at the start of a clause."""
_PHRASE_STARTS = frozenset(phrase.partition(" ")[0] for phrase in _FIRM_PHRASES | _LIKELY_PHRASES | _ORDERS)
_SIGNS = _PHRASE_STARTS | {"never", "always", "don't", "must", "stop", "no"}
_GUESS_AFTER_MUST = _phrases("be the | be a | be an | be some | be something | have been | have missed")


def strength(sentence: str) -> int:
    """NO_INSTRUCTION, LIKELY or FIRM."""
    if is_question(sentence):
        return NO_INSTRUCTION
    words = words_and_commas(sentence)
    found = NO_INSTRUCTION
    for index, word in enumerate(words):
        if word in _SIGNS:
            found = max(found, _strength_at(words, index, _phrases_at(words, index)))
    if not found and binds_in_another_language(sentence, words):
        return LIKELY
    return found


def is_question(text: str) -> bool:
    return text.rstrip("*_ ").endswith(("?", "？", "؟"))


def _phrases_at(words: list[str], index: int) -> list[str]:
    """The word at `index`, that word with the next, and so on."""
    phrases = [words[index]]
    for word in words[index + 1 : index + _LONGEST_PHRASE]:
        phrases.append(f"{phrases[-1]} {word}")
    return phrases


def _strength_at(words: list[str], index: int, phrases: list[str]) -> int:
    if not _FIRM_PHRASES.isdisjoint(phrases):
        return FIRM
    if not _LIKELY_PHRASES.isdisjoint(phrases):
        return LIKELY
    word = words[index]
    before = words[index - 1] if index else CLAUSE_MARK
    following = words[index + 1 : index + _LONGEST_BAN + 1]
    if not following:
        return NO_INSTRUCTION
    opens_clause = before in _LEAD_INS or before.isdigit()  # a digit numbers a list
    if word in ("never", "always"):
        is_order = (opens_clause or before in _SUBJECTS) and _is_bare_verb(following[0])
        return FIRM if is_order else NO_INSTRUCTION
    if word == "must":
        is_order = " ".join(following[:2]) not in _GUESS_AFTER_MUST
    else:
        is_order = opens_clause and (not _ORDERS.isdisjoint(phrases) or _prohibits(word, following, index))
    return LIKELY if is_order else NO_INSTRUCTION


def _is_bare_verb(word: str) -> bool:
    """The verb in "never push" makes an order, while "never loads" and "always failing" are complaints."""
    if word in _NO_ORDER_AFTER_NEVER:
        return False
    if word.endswith("s"):
        return word.endswith(("ss", "us"))
    return len(word) <= _SHORT_VERB or not word.endswith(("ed", "ing"))


def _prohibits(word: str, following: list[str], index: int) -> bool:
    if word == "don't":
        refuses_one_thing = " ".join(following[1:]) in _PRONOUNS  # "don't do it"
        return following[0] not in _NO_ORDER_AFTER_DONT and not refuses_one_thing
    if word == "stop":
        return following[0].endswith("ing")
    if word == "no" and index == 0 and len(following) < _LONGEST_BAN:
        is_reply = following[0] in _NO_BAN_AFTER_NO or following[0] == CLAUSE_MARK
        return not is_reply and any(noun.endswith(("s", "ing")) for noun in following[:2])
    return False

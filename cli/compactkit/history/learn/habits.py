"""Ways of working that the user asks for again and again, each time inside a different request.

"Create a feature branch and fix the export" and "build it on a feature branch" share no sentence, and neither has a
word such as "always". They share a phrase that the user hardly uses except in orders. It is a habit only if the user
has also worded it as an instruction, as in "use a feature branch": a job comes again too. This reads English only.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from compactkit.history import instructions
from compactkit.history.learn.sources import Utterance, count_sessions
from compactkit.history.terms import terms

_VERBS = """add address always ask assign attach avoid be branch build bump call check come commit create delegate
do document don't dont ensure execute explain file fold follow format get give handle implement include
keep label launch link lint log make match mention merge name never open plan prefer prefix present pull
push put raise rebase reply respond review run show sign spawn squash start stick switch tag tell test
track update use verify wait work write"""
VERBS = tuple(_VERBS.split())
_VERB = f"(?:{'|'.join(VERBS)})\\b"
_LEAD_IN = re.compile(
    r"(?:(?:yes|yeah|yep|yup|no|ok|okay|so|and|but|then|now|also|just|please|first|again|actually|let'?s|go ahead"
    r"|(?:can|could) (?:you|we)|i want you to|\d\d?[.)])\b[\s,.:-]{0,9}){0,6}",
    re.IGNORECASE,
)
_FULL_BREAK = r"\.\.|…|;| [-–—] |, (?:and|but) (?=\w+ \w)|(?:,| and| but) (?=(?:please )?(?:don'?t|do not|never)\b)"
_SURE_BREAK = re.compile(_FULL_BREAK, re.IGNORECASE)
_ANY_BREAK = re.compile(
    rf"{_FULL_BREAK}|[()]| (?:so|because|since) |(?:,|,? and|,? but|,? then) (?=(?:then |please |let's )?{_VERB})",
    re.IGNORECASE,
)
_BAN_OR_CONDITION = re.compile(r"\b(?:don'?t|do not|never|avoid|must not|unless|if|when)\b", re.IGNORECASE)
_ORDER = re.compile(rf"(?!do (?:we|you|i|they) ){_VERB}", re.IGNORECASE)
_POLITE_END = re.compile(r"(?:,? (?:please|as well|too|again))?[.!?, ]{0,9}$", re.IGNORECASE)

_WORD = re.compile(r"[\w'’]+")
_MENTION = re.compile(r'@"[^"\n]{1,80}"|\S{0,80}[/@]\S+')
_ONE_JOB = re.compile(r"\b(?:this|that|these|those|it|them|here|there|now|both|another|second|rest)\b|#\d|-\d", re.I)
"""Words that point at the job in hand."""
_WAYS_OF_WORKING = frozenset(
    terms(
        """branch worktree pr commit rebase squash push review reviewer approval test tdd lint format style spelling
        issue ticket todo subagent agent parallel plan changelog docs documentation comment release"""
    )
)
_ROUTINE = frozenset(
    tuple(terms(phrase))
    for phrase in """pull request, merge conflict, code review, review comment, pr review, pr comment, code change,
    unit test, integration test, e2e test, test case, test suite, failing test, commit message, new branch, md file,
    main branch, current branch, new test, new pr, last commit, implementation plan, commit push""".split(",")
)
"""Names of everyday things, which say what to work on and not how."""
_NUMBERED = frozenset(terms("option step phase item task part point issue pr round line number version"))
_JOINING_WORDS = ("of", "in")
_MANY = 3
_LEAST_WORD_SHARE = 0.25
"""A word that fewer of the orders have makes a wording worse."""
_LEAST_ORDER_SHARE = 0.6
"""A phrase that is as common in questions and remarks is a subject of the work."""
_LONGEST_ORDER = 160
Phrase = tuple[str, str]
_terms_of_word = lru_cache(maxsize=50_000)(terms)


def clauses(sentence: str) -> Iterator[str]:
    """Each in the user's words, less an opening "yes, let's" and a closing "please"."""
    # "Never commit and push without asking" does not ask to "push without asking".
    breaks = _SURE_BREAK if _BAN_OR_CONDITION.search(sentence.replace("’", "'")) else _ANY_BREAK
    for part in breaks.split(sentence):
        clause = _LEAD_IN.sub("", part.strip(" ,."), count=1)
        if clause := _POLITE_END.sub("", clause, count=1):
            yield clause


def find(sentences: list[Utterance]) -> dict[Phrase, list[Utterance]]:
    """The phrase of each habit, with the orders that have it."""
    orders = _orders_by_phrase(sentences)
    habits = {}
    taken_orders: set[str] = set()
    taken_words: set[str] = set()
    for phrase in sorted(orders, key=lambda phrase: -count_sessions(orders[phrase])):
        # An order has several phrases, and counts only for the first that makes a habit.
        own = [order for order in orders[phrase] if order.text not in taken_orders]
        is_variant = count_sessions(own) < _MANY and not taken_words.isdisjoint(phrase)
        if not is_variant and _is_habit(own):
            taken_orders.update(order.text for order in own)
            taken_words.update(phrase)
            habits[phrase] = own
    return habits


def phrases(text: str) -> list[Phrase]:
    """Each two words that stand side by side, other than a verb that opens the text."""
    words = [word for word in _WORD.findall(_MENTION.sub(" a ", text).lower()) if word not in _JOINING_WORDS]
    if words and words[0] in VERBS:
        words = words[1:]
    pairs = ((first[0], second[0]) for first, second in pairwise(map(_terms_of_word, words)) if first and second)
    return [pair for pair in dict.fromkeys(pairs) if pair not in _ROUTINE and not _is_numbered(pair)]


def _is_numbered(pair: Phrase) -> bool:
    """Whether it is like "option 2", an item of one job. A product's name with its version is not."""
    return pair[0].isdigit() or (pair[0] in _NUMBERED and pair[1].isdigit())


def _orders_by_phrase(sentences: list[Utterance]) -> dict[Phrase, list[Utterance]]:
    mentions: Counter[Phrase] = Counter()
    orders: dict[Phrase, list[Utterance]] = defaultdict(list)
    for sentence in sentences:
        for clause in clauses(sentence.text):
            found = phrases(clause)
            mentions.update(found)
            if found and _ORDER.match(clause) and len(clause) <= _LONGEST_ORDER:
                order, denied = sentence.part(clause), instructions.denied(clause)
                for phrase in found:
                    if denied.isdisjoint(phrase):  # "don't use a feature branch" is no sign of the habit
                        orders[phrase].append(order)
    return {
        phrase: found
        for phrase, found in orders.items()
        if len(found) > 1 and len(found) >= _LEAST_ORDER_SHARE * mentions[phrase]
    }


def _is_habit(orders: list[Utterance]) -> bool:
    on_how_to_work = [order for order in orders if _is_on_how_to_work(order.text)]
    is_reworded = len({order.whole for order in orders}) > 1
    has_a_rule = any(_stands_alone(order.text) for order in on_how_to_work)
    return is_reworded and has_a_rule and count_sessions(on_how_to_work) > 1


def _is_on_how_to_work(order: str) -> bool:
    return order.lower().startswith(("use ", "follow ")) or not _WAYS_OF_WORKING.isdisjoint(terms(order))


def _stands_alone(order: str) -> bool:
    """Whether it can serve as a rule just as it is."""
    return instructions.is_instruction(order) and not _ONE_JOB.search(order)


def best_wording(orders: list[str]) -> str:
    """One that stands alone and sounds like a rule, with the most of what the others say and the least else."""
    counts = Counter(word for order in orders for word in set(terms(order)))

    def merit(order: str) -> tuple[bool, float]:
        shares = (counts[word] / len(orders) - _LEAST_WORD_SHARE if counts[word] > 1 else -1 for word in terms(order))
        return _stands_alone(order), sum(shares)

    return max(reversed(orders), key=merit)

"""`learn`: proposes pins, exact repeats and habits as rules, unless they are known already or hold a secret."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from compactkit import sessions
from compactkit.core.words import words_of
from compactkit.history import instructions
from compactkit.history.learn import habits, sources
from compactkit.history.learn.known import Known, WordBag
from compactkit.history.learn.sources import Utterance, count_sessions, oldest_first
from compactkit.history.terms import meaning
from compactkit.masking import MASK, Masker
from compactkit.masking.values import is_unlike_a_word, names_a_password, tokens_in
from compactkit.model.context import Context

_ONE_JOB = re.compile(
    r"\W{0,9}(?:(?:it|this|that) (?:should|shouldn't|must)|(?:i want you|we need|i'd like you) to"
    r" (?:fix|add|build|create|implement|look|check|investigate|analy[sz]e|continue|finish))\b",
    re.IGNORECASE,
)
_POINTER = re.compile(r"\b(?:it|this|that|them|these|those)\b", re.IGNORECASE)


def _repeats(pins: list[Utterance], sentences: list[Utterance]) -> Iterator[list[Utterance]]:
    """Each pin or rule with its repeats, oldest first. A rule that the user has since reversed is left out."""
    groups: dict[str, list[Utterance]] = defaultdict(list)
    latest: dict[frozenset[str], WordBag] = {}
    candidates = [sentence for sentence in sentences if _is_rule(sentence.text)]
    for utterance in oldest_first([*pins, *candidates]):
        groups[" ".join(words_of(utterance.text))].append(utterance)
        bag = WordBag.of(utterance.text)
        latest[bag.words] = bag
    for group in groups.values():
        bag = WordBag.of(group[0].text)
        if any(utterance.pinned for utterance in group) or not latest[bag.words].contradicts(bag):
            yield group


def _is_rule(text: str) -> bool:
    """Whether it is an instruction, and not about one job as "make sure it works" is."""
    if instructions.is_instruction(text, firm_only=True):
        return True
    points_at_its_object = bool(_POINTER.search(text)) and len(meaning(text)) <= 1
    return instructions.is_instruction(text) and not points_at_its_object and not _ONE_JOB.match(text)


def _with_secrets(candidates: list[Utterance], everything: Iterable[Utterance]) -> set[str]:
    """The candidates' texts that held a secret, or hold a word that any of the sessions shows to be one."""
    mask = Masker()
    for session in {utterance.session for utterance in everything}:
        mask.remember(session.masker.secrets)

    def holds_secret(text: str) -> bool:
        return MASK in mask(text) or (names_a_password(text) and any(map(is_unlike_a_word, tokens_in(text))))

    return set(filter(holds_secret, {utterance.text for utterance in candidates}))


@dataclass
class Proposal:
    occurrences: list[Utterance]
    """The oldest first."""
    phrase: habits.Phrase | None = None
    """For a habit, the phrase that its orders share."""

    @property
    def text(self) -> str:
        """One of the user's wordings: for a habit the best, else the latest pin, or else the latest."""
        if self.phrase:
            return habits.best_wording([utterance.text for utterance in self.occurrences])
        pins = [utterance for utterance in self.occurrences if utterance.pinned]
        return (pins or self.occurrences)[-1].text

    @property
    def pinned(self) -> bool:
        return any(utterance.pinned for utterance in self.occurrences)

    @property
    def sessions(self) -> int:
        return count_sessions(self.occurrences)

    @property
    def has_enough_support(self) -> bool:
        return self.pinned or self.sessions > 1


@dataclass
class Findings:
    sessions: int
    """How many had words of the user's."""
    proposals: list[Proposal] = field(default_factory=list)
    """The best first."""
    withheld: int = 0
    """How many more seem to hold a secret."""


def learn(context: Context) -> Findings:
    newest_first = list(sessions.of_repository(context))
    utterances = sources.read(reversed(newest_first))
    return propose(utterances, instructions.rules_files(context, context.root))


def propose(utterances: list[Utterance], rules_files: Iterable[str]) -> Findings:
    candidates = [candidate for candidate in _candidates(utterances) if candidate.has_enough_support]
    unsafe = _with_secrets([utterance for candidate in candidates for utterance in candidate.occurrences], utterances)
    known, proposed = Known(rules_files), Known()
    counted: set[str] = set()
    findings = Findings(count_sessions(utterances))
    for candidate in sorted(candidates, key=_merit, reverse=True):
        is_counted = all(utterance.text in counted for utterance in candidate.occurrences)
        counted.update(utterance.text for utterance in candidate.occurrences)
        # A pin is the user's own choice, even if it is a part of another.
        is_duplicate = not candidate.pinned and (is_counted or _is_in(proposed, candidate))
        if is_duplicate or _is_in(known, candidate):
            continue
        proposed.add(candidate.text)
        candidate.occurrences = [utterance for utterance in candidate.occurrences if utterance.text not in unsafe]
        if candidate.has_enough_support:
            findings.proposals.append(candidate)
        else:
            findings.withheld += 1
    return findings


def _candidates(utterances: list[Utterance]) -> Iterator[Proposal]:
    pins = [utterance for utterance in utterances if utterance.pinned]
    messages = sources.without_boilerplate([utterance for utterance in utterances if not utterance.pinned])
    sentences = [
        message.part(sentence)
        for message in messages
        for sentence in instructions.typed_sentences(message.text)
        if not sources.speaks_of_the_user(sentence)
    ]
    for group in _repeats(pins, sentences):
        yield Proposal(group)
    for phrase, orders in habits.find(sentences).items():
        yield Proposal(sources.oldest_first(orders), phrase)


def _merit(proposal: Proposal) -> tuple[bool, int, int, int, int]:
    """Of a sentence and a part of it that were said equally often, the whole sentence comes first."""
    text = proposal.text
    return proposal.pinned, proposal.sessions, instructions.lasting_strength(text), len(proposal.occurrences), len(text)


def _is_in(known: Known, proposal: Proposal) -> bool:
    return known.says(proposal.text) or bool(proposal.phrase and known.mentions(proposal.phrase))

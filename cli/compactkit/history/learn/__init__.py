"""`learn`: pins, and instructions that the user has had to give in more than one session."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from compactkit import sessions
from compactkit.history import instructions
from compactkit.history.learn import boilerplate, habits, repeats, screen, sources
from compactkit.history.learn.known import Known
from compactkit.history.learn.sources import Utterance, count_sessions
from compactkit.model.context import Context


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
            return habits.best_wording([place.text for place in self.occurrences])
        pins = [place for place in self.occurrences if place.pinned]
        return (pins or self.occurrences)[-1].text

    @property
    def pinned(self) -> bool:
        return any(place.pinned for place in self.occurrences)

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
    unsafe = screen.with_secrets([place for candidate in candidates for place in candidate.occurrences], utterances)
    known, proposed = Known(rules_files), Known()
    counted: set[str] = set()
    findings = Findings(count_sessions(utterances))
    for candidate in sorted(candidates, key=_merit, reverse=True):
        is_counted = all(place.text in counted for place in candidate.occurrences)
        counted.update(place.text for place in candidate.occurrences)
        # A pin is the user's own choice, even if it is a part of another.
        is_duplicate = not candidate.pinned and (is_counted or _is_in(proposed, candidate))
        if is_duplicate or _is_in(known, candidate):
            continue
        proposed.add(candidate.text)
        candidate.occurrences = [place for place in candidate.occurrences if place.text not in unsafe]
        if candidate.has_enough_support:
            findings.proposals.append(candidate)
        else:
            findings.withheld += 1
    return findings


def _candidates(utterances: list[Utterance]) -> Iterator[Proposal]:
    pins = [utterance for utterance in utterances if utterance.pinned]
    messages = boilerplate.typed([utterance for utterance in utterances if not utterance.pinned])
    sentences = [
        message.part(sentence)
        for message in messages
        for sentence in instructions.typed_sentences(message.text)
        if not boilerplate.speaks_of_the_user(sentence)
    ]
    for group in repeats.find(pins, sentences):
        yield Proposal(group)
    for phrase, orders in habits.find(sentences).items():
        yield Proposal(sources.oldest_first(orders), phrase)


def _merit(proposal: Proposal) -> tuple[bool, int, int, int, int]:
    """Of a sentence and a part of it that were said equally often, the whole sentence comes first."""
    text = proposal.text
    return proposal.pinned, proposal.sessions, instructions.lasting_strength(text), len(proposal.occurrences), len(text)


def _is_in(known: Known, proposal: Proposal) -> bool:
    return known.says(proposal.text) or bool(proposal.phrase and known.mentions(proposal.phrase))

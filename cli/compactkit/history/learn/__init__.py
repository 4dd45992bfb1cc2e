"""`learn`: pins, and instructions that the user has had to give in more than one session."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from compactkit import sessions
from compactkit.history import instructions
from compactkit.history.learn import boilerplate, habits, repeats, screen, sources
from compactkit.history.learn.known import Known
from compactkit.history.learn.sources import Saying, count_sessions
from compactkit.model.context import Context


@dataclass
class Proposal:
    places: list[Saying]
    """The oldest first."""
    phrase: habits.Phrase | None = None
    """For a habit, the phrase that its orders share."""

    @property
    def text(self) -> str:
        """One of the user's wordings: for a habit the best, else the latest pin, or else the latest."""
        if self.phrase:
            return habits.best_wording([place.text for place in self.places])
        pins = [place for place in self.places if place.pinned]
        return (pins or self.places)[-1].text

    @property
    def pinned(self) -> bool:
        return any(place.pinned for place in self.places)

    @property
    def sessions(self) -> int:
        return count_sessions(self.places)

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
    sayings = sources.read(reversed(newest_first))
    return propose(sayings, instructions.rules_files(context, context.root))


def propose(sayings: list[Saying], rules_files: Iterable[str]) -> Findings:
    candidates = [candidate for candidate in _candidates(sayings) if candidate.has_enough_support]
    unsafe = screen.with_secrets([place for candidate in candidates for place in candidate.places], sayings)
    known, proposed = Known(rules_files), Known()
    counted: set[str] = set()
    findings = Findings(count_sessions(sayings))
    for candidate in sorted(candidates, key=_merit, reverse=True):
        is_counted = all(place.text in counted for place in candidate.places)
        counted.update(place.text for place in candidate.places)
        # A pin is the user's own choice, even if it is a part of another.
        is_duplicate = not candidate.pinned and (is_counted or _is_in(proposed, candidate))
        if is_duplicate or _is_in(known, candidate):
            continue
        proposed.add(candidate.text)
        candidate.places = [place for place in candidate.places if place.text not in unsafe]
        if candidate.has_enough_support:
            findings.proposals.append(candidate)
        else:
            findings.withheld += 1
    return findings


def _candidates(sayings: list[Saying]) -> Iterator[Proposal]:
    pins = [saying for saying in sayings if saying.pinned]
    messages = boilerplate.typed([saying for saying in sayings if not saying.pinned])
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
    return proposal.pinned, proposal.sessions, instructions.lasting_strength(text), len(proposal.places), len(text)


def _is_in(known: Known, proposal: Proposal) -> bool:
    return known.says(proposal.text) or bool(proposal.phrase and known.mentions(proposal.phrase))

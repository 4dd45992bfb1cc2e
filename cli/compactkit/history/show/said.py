"""One message of the user's as `show` follows it: the points that it makes, and how likely it is to instruct."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from compactkit.core.brief import fitting, judge
from compactkit.core.brief.lines import GAP
from compactkit.core.brief.passages import passages_of
from compactkit.core.brief.prose import PROSE
from compactkit.core.brief.sentences import sentences
from compactkit.core.dialogue import wording
from compactkit.core.dialogue.quote import quote_of
from compactkit.core.events import Message
from compactkit.history import instructions
from compactkit.history.show.overlap import MAX_CHARACTERS
from compactkit.history.terms import meaning

PIN, INSTRUCTION, ANSWER, REMARK, QUESTION = "pin", "instruction", "answer", "remark", "question"
KINDS = (PIN, INSTRUCTION, REMARK, ANSWER, QUESTION)
"""From the likeliest to hold a lasting instruction to the least."""

SHORT = 400
"""Characters. A message up to this long was typed, so all of it counts. Of a longer one only the prose does."""
_MOST_POINTS = 200
_LONGEST_POINT = 600
_FEW_WORDS = 3
"""A reply with fewer words of meaning says little without what it answers."""
_SLIGHT = 20
"""Bytes, which measure all scripts alike. A shorter remark, such as "commit this", is about the moment."""
_LIST_MARK = re.compile(r"^\W*\w{1,2}[.)]\s")
_FOLDERS = re.compile(r"(?<![\w.-])(?:[\w.-]+/){2,}(?=\w)")
"""The start of a long path, whose words would outweigh the sentence around it."""
_CHAT = meaning("add make create implement let's lets i'm i'd i'll think guess maybe really actually yes yeah hmm like")
"""A summary that reports a request or a remark leaves these out."""


@dataclass(frozen=True, slots=True)
class Point:
    """One sentence."""

    text: str
    words: tuple[str, ...]
    strength: int = judge.NO_INSTRUCTION


class Said:
    def __init__(self, message: Message, is_pin: bool = False) -> None:
        self.message = message
        self.is_pin = is_pin
        self.points = _points(message, is_pin)
        self.answered: list[Point] = []
        """For a reply that means little alone, the sentences of what it answers."""
        if message.answers and len({word for point in self.points for word in point.words}) < _FEW_WORDS:
            self.answered = _decided_in(quote_of(message))
        self.rank = self.rank_of(self.points)

    def kind_of(self, points: Sequence[Point]) -> str:
        """Judged by these of its points, since a summary may hold the others."""
        if self.is_pin:
            return PIN
        if any(point.strength for point in points):
            return INSTRUCTION
        if self.message.answers:
            return ANSWER
        return QUESTION if all(judge.is_question(point.text) for point in points) else REMARK

    def rank_of(self, points: Sequence[Point]) -> tuple[int, ...]:
        """Lowest first. As in the brief, a shorter message goes before a longer one of its kind."""
        kind = self.kind_of(points)
        strength = max((point.strength for point in points), default=judge.NO_INSTRUCTION)
        is_slight = kind == REMARK and sum(len(point.text.encode(errors="replace")) for point in points) < _SLIGHT
        place = len(KINDS) if is_slight else KINDS.index(kind)
        return place, -strength, len(self.message.text)


def has_substance(message: Message) -> bool:
    """A yes, a no or a "go on" has none, unless we know what it answers."""
    return message.answers or (not wording.is_bare(message.text) and any(map(str.isalnum, message.text)))


def pieces_of(quote: str) -> list[str]:
    return sentences(quote.replace("…", "\n"))


def has_options(quote: str) -> bool:
    """Whether it was put together from a question and the options that the user picked."""
    return " … " in quote


def _point(text: str, strength: int = judge.NO_INSTRUCTION) -> Point:
    text = text.strip()[:_LONGEST_POINT]
    words = meaning(_FOLDERS.sub("", _LIST_MARK.sub("", text)))
    if not strength and len(words - _CHAT) > 1:
        words -= _CHAT
    return Point(text, tuple(words), strength)


def _decided_in(quote: str) -> list[Point]:
    points = [point for point in map(_point, pieces_of(quote)) if len(point.words) > 1]
    options = [point for point in points if not judge.is_question(point.text)]
    return options if options and has_options(quote) else points


def _points(message: Message, is_pin: bool) -> list[Point]:
    text = message.text
    if is_pin:
        return [_point(text, judge.FIRM)]
    points = list(dict.fromkeys(_sentences_of(message)))
    of_substance = [point for point in points if point.words and not wording.is_bare(point.text)]
    strongest = set(sorted(of_substance, key=lambda point: -point.strength)[:_MOST_POINTS])
    return [point for point in of_substance if point in strongest] or [_point(text)]


def _sentences_of(message: Message) -> Iterator[Point]:
    trimmed = fitting.trimmed_texts([message], request=(), elsewhere=())[message]
    for passage in passages_of(trimmed, MAX_CHARACTERS):
        if passage.kind != PROSE and len(message.text) > SHORT:
            continue
        is_users = passage.kind == PROSE and not passage.text.lstrip().startswith(">")
        heading = passage.heading.text[-_LONGEST_POINT:] if passage.heading else ""
        for sentence in sentences(re.sub(r"\s+", " ", passage.text).replace(GAP, "\n")):
            strength = (
                max(instructions.lasting_strength(sentence), instructions.lasting_strength(heading))
                if is_users
                else judge.NO_INSTRUCTION
            )
            yield _point(sentence, strength)

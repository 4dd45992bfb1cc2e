"""Builds an excerpt of one text from its passages, with each cut marked."""

from __future__ import annotations

from collections.abc import Iterable

from compactkit.core.brief.lines import GAP
from compactkit.core.brief.passages import RUN_ON, Passage, passages_of
from compactkit.core.brief.prose import PROSE
from compactkit.core.runs import reports_an_error
from compactkit.core.words import may_negate

_LONGEST_LINE = 200
_LEAST_CLIPPED = 30
"""Fewer characters than this of a line tell the reader nothing."""
_SAMPLE_PARTS = 3
"""A sample of output has its start, its errors and its end."""
_LAST_LINES = 4
_EDGE_SHARE = 3
"""The first and the last passage may each take a third of the room."""
_OPENING = 120
"""Characters of a text's start that tell what it is about."""
_NEGATION_REACH = 100
"""In a line of output, a negation bears on this many characters after it. In prose it bears on the whole sentence."""


class Excerpt:
    """Each `add` method is given the most characters that it may add, and returns how many it did add."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._ends: dict[int, int] = {}
        """For the start of each piece that is kept, its end."""

    def add(self, passages: Iterable[Passage], room: int) -> int:
        """Each passage that fits whole, together with its headings."""
        used = 0
        for passage in passages:
            wanted = []
            cost = 0
            link: Passage | None = passage
            while link and self._ends.get(link.start) != link.end and used + cost <= room:
                wanted.append(link)
                cost += len(link.text) + len(GAP)
                link = link.heading
            if used + cost <= room:
                self._ends.update((kept.start, kept.end) for kept in wanted)
                used += cost
        return used

    def add_words(self, passages: list[Passage], room: int) -> int:
        """The first and the last, then the instructions, then the others in order."""
        if not passages:
            return 0
        edge = room // _EDGE_SHARE
        used = self.add(passages[:1], edge) or self.add_start(passages[0], edge)
        used += self.add(passages[-1:], edge) or self.add_end(passages[-1], edge)
        used += self.add(instructions_in(passages), room - used)
        return used + self.add(passages, room - used)

    def add_sample(self, output: list[Passage], room: int) -> int:
        """Enough of some output to recognise it: its start, its errors and its end."""
        share = room // _SAMPLE_PARTS
        errors = {line.text.strip(): line for line in reversed(output) if reports_an_error(line.text)}
        first_errors = sorted(errors.values(), key=lambda line: line.start)
        used = self._add_lines(output, share)
        used += self._add_lines(first_errors, share)
        ending = output[-_LAST_LINES:][::-1]
        return used + (self.add(ending, share) or sum(self.add_end(line, share) for line in ending[:1]))

    def add_start(self, passage: Passage, room: int) -> int:
        """As much of its start as fits. Cutting off the end cannot part an order from a "not" before it."""
        length = min(len(passage.text), room - len(GAP))
        is_too_little = length < min(_LEAST_CLIPPED, len(passage.text))
        if is_too_little or passage.start in self._ends or self._lacks_its_not(passage):
            return 0
        self._ends[passage.start] = passage.start + length
        return length + len(GAP)

    def add_end(self, passage: Passage, room: int) -> int:
        """As much as fits of the end of output or of run-on prose, unless a negation would be cut off."""
        if room < _LEAST_CLIPPED or self._ends.get(passage.start) == passage.end or self._lacks_its_not(passage):
            return 0
        if passage.kind == PROSE and len(passage.text) <= RUN_ON:  # half a sentence can say the opposite of the whole
            return 0
        start = max(passage.start, passage.end - room + len(GAP))
        reach = passage.start if passage.kind == PROSE else max(passage.start, start - _NEGATION_REACH)
        if may_negate(self._text[reach : start + _LEAST_CLIPPED]):
            return 0
        self._ends[start] = passage.end
        return room

    def _lacks_its_not(self, passage: Passage) -> bool:
        """Whether a heading that negates it is not in the excerpt."""
        heading = passage.heading
        if not heading:
            return False
        return self._ends.get(heading.start) != heading.end and may_negate(heading.text[-_LONGEST_LINE:])

    def _add_lines(self, lines: list[Passage], room: int) -> int:
        used = 0
        for line in lines:
            if room - used < _LEAST_CLIPPED:
                break
            used += self.add_start(line, min(room - used, _LONGEST_LINE))
        return used

    def render(self) -> str:
        if not self._ends:
            return ""
        parts = []
        reached = 0
        for start, end in [*sorted(self._ends.items()), (len(self._text), len(self._text))]:
            skipped = self._text[reached:start]
            parts.append(skipped if len(skipped) <= len(GAP) and not skipped.strip() else GAP)
            parts.append(self._text[max(start, reached) : end])
            reached = max(reached, end)
        return "".join(parts).strip()


def instructions_in(passages: Iterable[Passage]) -> list[Passage]:
    """The passages that hold an instruction, the firmest first, and each wording once."""
    distinct = {passage.text: passage for passage in passages if passage.kind == PROSE}
    strengths = {passage: passage.strength() for passage in distinct.values()}
    return sorted(filter(strengths.get, strengths), key=lambda passage: -strengths[passage])


def shortened(text: str, room: int, most_read: int) -> str:
    """Its start, its end and its instructions; then its other prose and a sample of the rest, as far as they fit."""
    passages = passages_of(text, most_read)
    excerpt = Excerpt(text)
    room -= len(GAP)
    room -= excerpt.add_words([*passages[:1], *(passage for passage in passages[1:] if passage.kind == PROSE)], room)
    excerpt.add_sample([passage for passage in passages if passage.kind != PROSE], room)
    return excerpt.render()


def gist(text: str, room: int) -> str:
    """Its opening and its instructions."""
    passages = passages_of(text, len(text))
    excerpt = Excerpt(text)
    if passages:
        room -= excerpt.add(passages[:1], _OPENING) or excerpt.add_start(passages[0], _OPENING)
    room -= excerpt.add(instructions_in(passages), room)
    prose = [passage for passage in passages if passage.kind == PROSE]
    if sum(len(passage.text) for passage in prose) <= room:  # a few words typed around a paste
        excerpt.add(prose, room)
    return excerpt.render()

"""Judges whether one summary holds a message, in the user's words or in a close paraphrase."""

from compactkit.core.brief.judge import is_question
from compactkit.core.words import words_of
from compactkit.history.show.overlap import Passages, ends_of
from compactkit.history.show.said import Point, Said

_SHARE = 0.6
"""A summary holds a point if one of its sentences has this share of the point's words."""
_RUN_SHARE = 0.85
"""The same for a run of sentences, which has more words by chance."""
_LONGEST_TYPED = 2_000
"""Characters. A longer message is a plan or a paste, of which no summary keeps every statement."""
_HELD_SHARE = 0.5
"""Beside what it must hold of a message, a summary needs this share of the whole, or the opening."""
_LEAST_OPENING = 5
"""Words of meaning. A shorter opening does not tell what a message is about."""


class Summary:
    def __init__(self, text: str) -> None:
        self.text = ends_of(text)
        self._lacking: dict[Said, list[Point]] = {}
        self._passages = Passages([self.text])
        self._plain = _plain(self.text)

    def lacks(self, said: Said) -> list[Point]:
        """The points that are missing, or none if the summary holds the message."""
        if said not in self._lacking:
            self._lacking[said] = self._lacks(said)
        return self._lacking[said]

    def _lacks(self, said: Said) -> list[Point]:
        if said.answered:  # a summary that quotes "yes" has not kept what was decided
            return [] if any(map(self._holds, said.answered)) else said.points
        missing = [point for point in said.points if not self._holds(point)]
        is_typed = len(said.message.text) <= _LONGEST_TYPED
        if any(point.strength or (is_typed and _is_statement(point)) for point in missing):
            return missing
        opening = said.points[0]
        has_opening = opening not in missing and len(opening.words) >= _LEAST_OPENING
        has_most = _size(missing) <= (1 - _HELD_SHARE) * _size(said.points)
        return [] if has_opening or has_most else missing

    def _holds(self, point: Point) -> bool:
        if len(point.words) <= 1:  # one word would be found by chance
            return _plain(point.text) in self._plain
        return self._passages.contain(point.text, frozenset(point.words), _SHARE, _RUN_SHARE)


def _is_statement(point: Point) -> bool:
    """It may be a rule whatever its wording, as "prices are in cents" is."""
    return len(point.words) > 1 and not is_question(point.text)


def _size(points: list[Point]) -> int:
    return sum(len(point.text) for point in points)


def _plain(text: str) -> str:
    return f" {' '.join(words_of(text))} "

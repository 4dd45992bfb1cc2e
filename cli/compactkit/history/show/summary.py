"""Judges whether one summary holds a message, in the user's words or in a close paraphrase."""

from compactkit.core.brief.judge import is_question
from compactkit.core.words import words_of
from compactkit.history.show.overlap import SentenceIndex, ends_of
from compactkit.history.show.said import Statement, TrackedMessage

_SHARE = 0.6
"""A summary holds a statement if one of its sentences has this share of the statement's words."""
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
        self._lacking: dict[TrackedMessage, list[Statement]] = {}
        self._index = SentenceIndex([self.text])
        self._plain = _plain(self.text)

    def lacks(self, tracked: TrackedMessage) -> list[Statement]:
        """The statements that are missing, or none if the summary holds the message."""
        if tracked not in self._lacking:
            self._lacking[tracked] = self._lacks(tracked)
        return self._lacking[tracked]

    def _lacks(self, tracked: TrackedMessage) -> list[Statement]:
        if tracked.answered:  # a summary that quotes "yes" has not kept what was decided
            return [] if any(map(self._holds, tracked.answered)) else tracked.statements
        missing = [statement for statement in tracked.statements if not self._holds(statement)]
        is_typed = len(tracked.message.text) <= _LONGEST_TYPED
        if any(statement.strength or (is_typed and _is_assertion(statement)) for statement in missing):
            return missing
        opening = tracked.statements[0]
        has_opening = opening not in missing and len(opening.words) >= _LEAST_OPENING
        has_most = _size(missing) <= (1 - _HELD_SHARE) * _size(tracked.statements)
        return [] if has_opening or has_most else missing

    def _holds(self, statement: Statement) -> bool:
        if len(statement.words) <= 1:  # one word would be found by chance
            return _plain(statement.text) in self._plain
        return self._index.contain(statement.text, frozenset(statement.words), _SHARE, _RUN_SHARE)


def _is_assertion(statement: Statement) -> bool:
    """It may be a rule whatever its wording, as "prices are in cents" is."""
    return len(statement.words) > 1 and not is_question(statement.text)


def _size(statements: list[Statement]) -> int:
    return sum(len(statement.text) for statement in statements)


def _plain(text: str) -> str:
    return f" {' '.join(words_of(text))} "

"""Chooses among the user's messages when they do not all fit, even trimmed.

Questions are left out first, then other remarks, then instructions and answers, and refusals last: each kind longest
first. That order and _GIST were chosen on model-labelled real sessions. Measure changes with scripts/score_sessions.py.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from compactkit.core.brief import judge
from compactkit.core.brief.judge import sentences
from compactkit.core.brief.page import GAP, users_size
from compactkit.core.dialogue import wording
from compactkit.core.events import Message
from compactkit.core.words import may_negate, words_of

_GIST = 350
"""A longer message competes with a gist of at most this many characters, and comes whole only if room is left."""
_ELSEWHERE, _QUESTION, _REMARK, _INSTRUCTION, _REFUSAL, _NEWEST = range(6)
_LEAST_SUBJECT = 4
_MOST_MENTIONS = 3
"""A word of at least four letters that no more messages than this hold is taken for their common subject."""


class _Candidate:
    def __init__(self, message: Message, text: str) -> None:
        self.message = message
        self.text = _gist_of(text) if len(message.text) > _GIST else text
        self.cost = users_size(message, self.text)
        self.rank = self._kind(), -self.cost
        """The lowest is left out first."""

    def _kind(self) -> int:
        pieces = sentences(self.text.replace(GAP, "\n"))
        orders = [sentence for sentence in pieces if judge.strength(sentence)]
        is_reply = self.message.answers or wording.is_bare(self.text)
        if any(map(may_negate, orders)) or (is_reply and wording.holds_refusal(self.text)):
            return _REFUSAL
        if orders or self.message.answers:
            return _INSTRUCTION
        return _QUESTION if judge.is_question(self.text) else _REMARK


def choose(texts: dict[Message, str], room: int, elsewhere: Collection[Message]) -> dict[Message, str]:
    """The text to show of each message that is kept. The model still has those in `elsewhere`."""
    candidates = [_Candidate(message, text) for message, text in texts.items()]
    for candidate in candidates[-1:]:  # the request in progress often refers to it
        candidate.rank = _NEWEST, 0
    _protect_corrections(candidates)
    for candidate in candidates:
        if candidate.message in elsewhere:
            candidate.rank = _ELSEWHERE, -candidate.cost
    chosen = {}
    newest_left_out = -1
    # Of two with one rank, the newer comes first.
    for index, candidate in sorted(enumerate(candidates), key=lambda pair: pair[1].rank)[::-1]:
        if candidate.cost > room:
            newest_left_out = max(newest_left_out, index)
        elif index > newest_left_out and (candidate.text or candidate.message.about):  # none that it could take back
            chosen[candidate.message] = candidate.text
            room -= candidate.cost
    _restore(chosen, texts, room)
    return chosen


def _protect_corrections(candidates: list[_Candidate]) -> None:
    """A later message on the same subject may take an instruction back, so it ranks at least as high as that."""
    words = [{word for word in words_of(one.text) if len(word) >= _LEAST_SUBJECT} for one in candidates]
    mentions = Counter(word for own in words for word in own)
    rank_by_subject: dict[str, tuple[int, int]] = {}
    for index, candidate in enumerate(candidates):
        subjects = [word for word in words[index] if mentions[word] <= _MOST_MENTIONS]
        earlier = [rank_by_subject[word] for word in subjects if word in rank_by_subject]
        if index and wording.points_at_the_last(candidate.text):
            earlier.append(candidates[index - 1].rank)
        candidate.rank = max([candidate.rank, *earlier])
        rank_by_subject.update(dict.fromkeys(subjects, candidate.rank))


def _restore(chosen: dict[Message, str], texts: dict[Message, str], room: int) -> None:
    """Puts whole messages in place of their gists, the cheapest first, and the newest of those that cost the same."""
    cut = [message for message in reversed(texts) if chosen.get(message, texts[message]) != texts[message]]
    costs = {message: users_size(message, texts[message]) - users_size(message, chosen[message]) for message in cut}
    for message in sorted(costs, key=costs.__getitem__):
        if costs[message] <= room:
            chosen[message] = texts[message]
            room -= costs[message]


def _gist_of(text: str) -> str:
    from compactkit.core.brief import excerpt

    return excerpt.gist(text, _GIST)

"""Trims what was pasted into a message, whatever the room: a large brief brings the next compaction closer."""

from __future__ import annotations

from functools import lru_cache
from itertools import groupby

from compactkit.core.brief.excerpt import Excerpt
from compactkit.core.brief.fitting import MOST_LONG_MESSAGES, Allowance
from compactkit.core.brief.passages import Passage, passages_of
from compactkit.core.brief.prose import OUTPUT, PROSE

_OUTPUT_SHARE = 0.2
"""A block is a program's output, and not code, if this share of it is plainly output."""
_SHORT_BLOCK = 120
"""A block up to this long, such as a command or a path, is part of the prose around it."""
_MOST_PROSE = 24_000


@lru_cache(maxsize=3 * MOST_LONG_MESSAGES)  # a page is laid out several times
def trimmed(text: str, allowance: Allowance, most_read: int) -> str:
    passages = passages_of(text, most_read)
    runs = [list(run) for is_prose, run in groupby(passages, lambda passage: passage.kind == PROSE) if not is_prose]
    output = {passage for run in runs if _is_output(run) for passage in run}
    code = {passage for run in runs if _size(run) > _SHORT_BLOCK for passage in run} - output
    bulk = output if _size(list(code)) <= allowance.code else output | code
    typed = [passage for passage in passages if passage not in bulk]
    if len(text) <= most_read and _size(list(bulk)) <= allowance.output and _size(typed) <= _MOST_PROSE:
        return text

    excerpt = Excerpt(text)
    excerpt.add_words(typed, _MOST_PROSE)
    excerpt.add_sample([passage for passage in passages if passage in bulk], allowance.output)
    shorter = excerpt.render()
    return shorter if 0 < len(shorter) < len(text) else text


def _is_output(block: list[Passage]) -> bool:
    return _size([passage for passage in block if passage.kind == OUTPUT]) >= _OUTPUT_SHARE * _size(block)


def _size(passages: list[Passage]) -> int:
    return sum(len(passage.text) for passage in passages)

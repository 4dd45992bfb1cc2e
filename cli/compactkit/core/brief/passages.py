"""Splits a long message into passages: the pieces that can be kept or cut without changing what the rest says."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compactkit.core.brief import judge
from compactkit.core.brief.lines import GAP
from compactkit.core.brief.prose import CODE, PROSE, kind_of
from compactkit.core.brief.sentences import sentence_spans, sentences
from compactkit.core.words import is_negation, without_code, words_and_commas

RUN_ON = 600
"""Prose that goes on for longer than this is not taken for one sentence."""
_SHORT_LINE = 200
"""A line up to this long is one passage, since its second sentence may be the exception to its first."""
_LINE = re.compile(r"^.*\S", re.MULTILINE)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_SENTENCE_ENDS = tuple(".!?。！？।")


class Passage:
    __slots__ = ("end", "heading", "kind", "start", "text")

    def __init__(self, start: int, text: str, kind: str) -> None:
        self.start = start
        self.end = start + len(text)
        self.text = text
        self.kind = kind
        self.heading: Passage | None = None
        """What introduces it or its list, as "Never do these:" does."""

    @property
    def introduces(self) -> bool:
        return self.kind == PROSE and self.text.rstrip("*_").endswith((":", "："))

    def strength(self) -> int:
        """Of the strongest instruction in it or in its heading."""
        if self.kind != PROSE:
            return judge.NO_INSTRUCTION
        heading = self.heading.text[-_SHORT_LINE:] if self.heading else ""
        return max(judge.strength(sentence) for sentence in sentences(f"{heading}\n{self.text}"))


def passages_of(text: str, most_read: int) -> list[Passage]:
    """In order. Of a text longer than `most_read`, only the start and the end are read."""
    if len(text) <= most_read:
        return _read(text, 0, len(text))
    head = _read(text, 0, most_read // 2)
    tail = _read(text, len(text) - most_read // 2, len(text))
    if len(head) > 1:
        head.pop()  # it stops in mid-sentence
    return head + _without_orphans(tail)


def _without_orphans(tail: list[Passage]) -> list[Passage]:
    """Drops the prose whose beginning or heading was not read, since a "not" may stand there."""
    if len(tail) == 1 and len(tail[0].text) > RUN_ON:
        return tail
    for index, passage in enumerate(tail):
        is_orphan = index == 0 or passage.heading is tail[0] or _LIST_ITEM.match(passage.text)
        if passage.kind != PROSE or not is_orphan:
            return tail[index:]
    return []


def _read(text: str, start: int, end: int) -> list[Passage]:
    passages: list[Passage] = []
    heading = None
    for line in _unwrapped(text, _lines(text, start, end)):
        is_item = _LIST_ITEM.match(line.text)
        if passages and passages[-1].introduces:
            heading = passages[-1]
            # A heading within a list stands under the outermost heading, and not under the one before it.
            if heading.heading and heading.heading.heading:
                heading.heading = heading.heading.heading
        elif line.kind == PROSE and not is_item:
            heading = None
        for passage in _split(line):
            passage.heading = heading
            passages.append(passage)
    return passages


def _lines(text: str, start: int, end: int) -> Iterator[Passage]:
    part = text[start:end].replace(GAP, GAP.replace(" ", "\n"))  # a text may have been cut before
    prose = without_code(part, closed_only=True)
    for match in _LINE.finditer(part):
        line = match[0]
        kind = kind_of(line)
        if kind == PROSE and prose[match.start() : match.end()].isspace():
            kind = CODE
        yield Passage(start + match.start(), line, kind)


def _unwrapped(text: str, lines: Iterator[Passage]) -> Iterator[Passage]:
    """Joins the lines of a sentence that was wrapped."""
    group: list[Passage] = []
    for line in lines:
        if group and not _continues(group[-1], line):
            yield Passage(group[0].start, text[group[0].start : group[-1].end], group[0].kind)
            group = []
        group.append(line)
    if group:
        yield Passage(group[0].start, text[group[0].start : group[-1].end], group[0].kind)


def _continues(above: Passage, line: Passage) -> bool:
    is_next_line = line.start - above.end <= len("\r\n")
    if above.kind != PROSE or not is_next_line or above.text.endswith(_SENTENCE_ENDS):
        return False
    last_word = above.text.rsplit(maxsplit=1)[-1]
    if any(map(is_negation, words_and_commas(last_word)[-1:])):
        return True
    return line.kind == PROSE and line.text.lstrip()[0].islower()


def _split(line: Passage) -> Iterator[Passage]:
    """A long line of prose by sentences, since output is often pasted straight after the user's words."""
    if line.kind != PROSE or len(line.text) <= _SHORT_LINE:
        yield line
        return
    for start, end in sentence_spans(line.text.replace("\n", " ")):
        sentence = line.text[start:end]
        yield Passage(line.start + start, sentence, kind_of(sentence.lstrip()))

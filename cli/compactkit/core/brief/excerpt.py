"""Shortens a message without rewording it. Pasted output goes first, and no cut parts an order from its "not"."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from compactkit.core.brief import judge
from compactkit.core.brief.judge import sentence_spans, sentences
from compactkit.core.brief.page import GAP
from compactkit.core.runs import reports_an_error
from compactkit.core.words import is_negation, may_negate, without_code, words_and_commas

PROSE, CODE, OUTPUT = "prose", "code", "output"
_LOOKED_AT = 300
"""Characters at the start of a line that decide its kind."""
_LEAST_LETTER_SHARE = 0.45
_LEAST_WORD_SHARE = 0.6
"""A line that names a log's details is still prose if this share of it is plain words."""
_OUTPUT_START = re.compile(
    r"\W{0,4}(?:\d[\d:./T-]{4}|[A-Z][a-z]{2} +\d\d? \d\d:|\d+/\d+\]"  # a date, a time or a counter
    r"|(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE|FAIL|FAILED|PASS|PASSED|RUN)\b|npm [A-Z])"  # a level or a verdict
    r"|\s*(?:at \S+(?: ?\(|:\d)|File \"|Traceback|E {2}|\S*(?:Error|Exception):|\S+\.\w+:\d+:)"  # a trace
    r"|\s*(?:\$ |\S+@\S+ .{0,40}[%$] |===|[✓✔✗✘⏺⎿❯])"  # a terminal
)
_OUTPUT_INSIDE = re.compile(
    r"\d:\d\d:\d\d|\d ?(?:ms|[kKMG]i?B)\b"  # a time or a measurement
    r"|[\da-f]{8}-[\da-f]{4}-|0x[\da-f]{6}|/(?:Users|home|var|tmp)/"  # a UUID, an address or an absolute path
    r'|\w=\S+ \w+=|":\S.*":\S'  # key=value fields or packed JSON
)
_CODE_START = re.compile(r'\s*(?:[+@/<{}\[\]|]{1,2}(?:\s|$)|[{\[]+"|"[^"]*": |[│├└┌╭╰─])')

RUN_ON = 600
"""Prose that goes on for longer than this is not taken for one sentence."""
_SHORT_LINE = 200
"""A line up to this long is one passage, since its second sentence may be the exception to its first."""
_LINE = re.compile(r"^.*\S", re.MULTILINE)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")
_SENTENCE_ENDS = tuple(".!?。！？।")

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

_OUTPUT_SHARE = 0.2
"""A block is a program's output, and not code, if this share of it is plainly output."""
_SHORT_BLOCK = 120
"""A block up to this long, such as a command or a path, is part of the prose around it."""
_MOST_PROSE = 24_000
_CACHED_TEXTS = 1_000


def kind_of(line: str) -> str:
    start = line[:_LOOKED_AT]
    text = start.strip()
    if _OUTPUT_START.match(text) or (_OUTPUT_INSIDE.search(text) and not _is_mostly_words(text)):
        return OUTPUT
    has_few_letters = sum(map(str.isalpha, text)) < _LEAST_LETTER_SHARE * len(text)
    return CODE if _is_indented(start) or _CODE_START.match(text) or has_few_letters else PROSE


def _is_indented(line: str) -> bool:
    """As code is. An item of a nested list is not."""
    return line.startswith(("    ", "\t", " * ")) and not line.lstrip().startswith("- ")


def _is_mostly_words(text: str) -> bool:
    pieces = text.split()
    words = sum(piece.strip(",.:?!'\"`()").replace("'", "").isalpha() for piece in pieces)
    return words >= _LEAST_WORD_SHARE * len(pieces)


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


@lru_cache(maxsize=_CACHED_TEXTS)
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


@lru_cache(maxsize=_CACHED_TEXTS)  # a page is laid out several times
def without_pastes(text: str, most_output: int, most_code: int, most_read: int) -> str:
    passages = passages_of(text, most_read)
    runs = [list(run) for is_prose, run in groupby(passages, lambda passage: passage.kind == PROSE) if not is_prose]
    output = {passage for run in runs if _is_output(run) for passage in run}
    code = {passage for run in runs if _size(run) > _SHORT_BLOCK for passage in run} - output
    bulk = output if _size(list(code)) <= most_code else output | code
    typed = [passage for passage in passages if passage not in bulk]
    if len(text) <= most_read and _size(list(bulk)) <= most_output and _size(typed) <= _MOST_PROSE:
        return text

    excerpt = Excerpt(text)
    excerpt.add_words(typed, _MOST_PROSE)
    excerpt.add_sample([passage for passage in passages if passage in bulk], most_output)
    shorter = excerpt.render()
    return shorter if 0 < len(shorter) < len(text) else text


@lru_cache(maxsize=_CACHED_TEXTS)
def has_too_much_prose(text: str, most_read: int) -> bool:
    """Whether `without_pastes` cuts more of it than its pastes."""
    if len(text) <= _MOST_PROSE:
        return False
    return _size([passage for passage in passages_of(text, most_read) if passage.kind == PROSE]) > _MOST_PROSE


def _is_output(block: list[Passage]) -> bool:
    return _size([passage for passage in block if passage.kind == OUTPUT]) >= _OUTPUT_SHARE * _size(block)


def _size(passages: list[Passage]) -> int:
    return sum(len(passage.text) for passage in passages)

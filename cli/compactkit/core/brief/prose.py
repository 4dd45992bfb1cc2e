"""Tells prose from code and from a program's output, by the look of one line."""

from __future__ import annotations

import re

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

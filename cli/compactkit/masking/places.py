"""A place in text where a secret may stand."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from compactkit.masking.values import MASK, is_literal


@dataclass
class SecretPattern:
    """A value that may be a secret, and the text before it that says so."""

    cues: Iterable[str]
    """Lower-case text, of which every match holds one. Looking for these is far quicker than trying the pattern."""
    before: str
    """The pattern of what says that a secret follows. It stays as it is."""
    value: str
    is_secret: Callable[[str], bool] = is_literal
    lead: int | None = None
    """If set, a match begins at most this far before a cue, and a slow pattern is tried only there."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?P<before>{self.before})(?P<value>{self.value})", re.IGNORECASE)

    def matches(self, text: str, lower: str) -> Iterator[re.Match[str]]:
        if self.lead is None:
            yield from self.pattern.finditer(text)
            return
        start = 0
        for position in sorted(position for cue in self.cues for position in _positions(cue, lower)):
            start = max(start, position - self.lead)
            while start <= position:
                if found := self.pattern.match(text, start):
                    yield found
                start = found.end() if found else start + 1


def mask_patterns(text: str, patterns: Iterable[SecretPattern]) -> str:
    lower = _lower(text)
    for secret in patterns:
        if not any(map(lower.__contains__, secret.cues)):
            continue
        spans = [found.span("value") for found in secret.matches(text, lower) if secret.is_secret(found["value"])]
        if spans:
            text = mask_spans(text, spans)
            lower = _lower(text)
    return text


def mask_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The spans are in order, and do not overlap."""
    pieces = []
    copied = 0
    for start, end in spans:
        pieces += [text[copied:start], MASK]
        copied = end
    return "".join([*pieces, text[copied:]])


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # "İ".lower() is two characters, which would shift every position


def _positions(cue: str, text: str) -> Iterator[int]:
    position = text.find(cue)
    while position >= 0:
        yield position
        position = text.find(cue, position + 1)

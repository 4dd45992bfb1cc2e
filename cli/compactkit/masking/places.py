"""A place in text where a secret may stand."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from compactkit.masking.values import MASK, is_literal


@dataclass
class Place:
    cues: Iterable[str]
    """Lower-case text, of which every match holds one. Looking for these is far quicker than trying the pattern."""
    before: str
    """The pattern of what says that a secret follows. It stays as it is."""
    value: str
    is_secret: Callable[[str], bool] = is_literal

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?P<before>{self.before})(?P<value>{self.value})", re.IGNORECASE)

    def replacement(self, found: re.Match[str]) -> str:
        return found["before"] + MASK if self.is_secret(found["value"]) else found[0]


def mask_places(text: str, places: Iterable[Place]) -> str:
    lower = text.lower()
    for place in places:
        if any(cue in lower for cue in place.cues):
            text = place.pattern.sub(place.replacement, text)
    return text

"""What each model's tokens cost, relative to one uncached input token of the same model."""

import re
from typing import NamedTuple


class Prices(NamedTuple):
    cache_read: float
    cache_write: float = 1.25
    """For the cache that lasts five minutes."""
    output: float = 5


SOURCE = "Claude Code 2.1.358's list prices of December 2026"
BY_MODEL = {
    "claude-fable-5-2": Prices(cache_read=0.025),
    "claude-fable-5-1": Prices(cache_read=0.025),
    "claude-fable-5": Prices(cache_read=0.1),
    "claude-opus-5-6": Prices(cache_read=0.05),
    "claude-opus-5-5": Prices(cache_read=0.05),
    "claude-opus-5": Prices(cache_read=0.1),
    "claude-opus-4-8": Prices(cache_read=0.1),
    "claude-opus-4-7": Prices(cache_read=0.1),
    "claude-opus-4-6": Prices(cache_read=0.1),
    "claude-opus-4-5": Prices(cache_read=0.1),
    "claude-sonnet-5-6": Prices(cache_read=0.05),
    "claude-sonnet-5-5": Prices(cache_read=0.05),
    "claude-sonnet-5": Prices(cache_read=0.1),
    "claude-sonnet-4-6": Prices(cache_read=0.1),
    "claude-sonnet-4-5": Prices(cache_read=0.1),
    "claude-haiku-4-5": Prices(cache_read=0.1),
}
"""Haiku 5.5 is left out, because its price rises with the size of the request."""
ASSUMED = Prices(cache_read=0.1)
"""For a model that is not in the table."""
_NAME = re.compile(r"[a-z]+-[a-z]+(?:-\d{1,2}(?!\d))+")
"""A maker, a family and a version, without a provider's prefix or a date."""


def look_up(model: str | None) -> Prices | None:
    name = _NAME.search((model or "").lower().replace(".", "-"))
    return BY_MODEL.get(name[0]) if name else None


def prices_of(model: str | None) -> Prices:
    return look_up(model) or ASSUMED

"""What an agent's `window.py` returns, and which agents take a window as a percentage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from compactkit.agents.base import Agent
from compactkit.core.errors import UserError
from compactkit.model.tokens import Percent, Window

FRACTION_DIGITS = 7
"""Enough decimals for a fraction of a million tokens to give back the exact count."""
_ROUNDING_TOKENS = 10
"""An agent that takes its window as a fraction cannot always match it to the token."""


@dataclass(frozen=True)
class Source:
    """Where a value is set."""

    kind: str
    """`env`, `flag` or `settings`; any other kind is one of the agent's defaults."""
    name: str
    """The variable, flag or key; for a default, a few words on it."""
    file: Path | None = None
    line: int | None = None
    scope: str | None = None
    keys: tuple[str, ...] = ()
    """The path of keys to the value in `file`."""

    @property
    def is_default(self) -> bool:
        return self.kind not in ("env", "flag", "settings")


@dataclass(frozen=True)
class IneffectiveSetting:
    """A value that is set and has no effect."""

    source: Source
    value: object
    reason: Literal["outranked", "invalid", "unread"]
    why: str
    fix: str = "Remove it."


@dataclass(frozen=True)
class Explanation:
    model: str | None
    window: int | None
    compacts_at: int | None
    """None if it never fires, if only `fraction` is known, or if it is `unknown`."""
    source: Source
    limit: int | None
    """The most that the model's context holds."""
    asked: int | None = None
    """The winning value before any cap."""
    off: Source | None = None
    """What switches automatic compaction off."""
    overridden: Sequence[IneffectiveSetting] = ()
    notes: Sequence[str] = ()
    assumed: str | None = None
    """What was taken from a table because the agent could not be asked."""
    overhead: int | None = None
    """Tokens that every request holds before the conversation begins."""
    fraction: float | None = None
    """The share of `limit` at which it compacts, for an agent whose threshold is a fraction."""
    early: int | str | None = None
    """The size above which our module compacts when a turn ends, or `manual`."""
    at_launch: Window | None = None
    """The config's window, for an agent that gets it only from `launch`."""
    unknown: str | None = None
    """Why the trigger cannot be worked out here."""

    @property
    def enabled(self) -> bool:
        return self.off is None

    @property
    def early_is_too_high(self) -> bool:
        return isinstance(self.early, int) and self.compacts_at is not None and self.early >= self.compacts_at

    def gives(self, window: int | Percent) -> bool:
        """Whether this is that window."""
        if isinstance(window, Percent):
            return math.isclose(self.fraction or 0, window.fraction)
        return math.isclose(self.window or 0, window, abs_tol=_ROUNDING_TOKENS)

    @property
    def capped(self) -> bool:
        return self.asked is not None and self.window is not None and self.window < self.asked


def last_option(args: Sequence[str], *names: str) -> str | None:
    values = options(args, *names)
    return values[-1] if values else None


def options(args: Sequence[str], *names: str) -> list[str]:
    """Each value of an option on an agent's command line, as `--name value` or `--name=value`."""
    values = []
    words = takewhile(lambda word: word != "--", args)
    for word in words:
        name, equals, value = word.partition("=")
        if name in names:
            values.append(value if equals else next(words, ""))
    return values


def takes(agent: Agent, window: Window | None) -> bool:
    return agent.window_is_fraction or not isinstance(window, Percent)


def refuse_unless_taken(agent: Agent, window: Window | None) -> None:
    if not takes(agent, window):
        cause = f"{agent.title} takes its window as a number of tokens, not as a percentage"
        fix = f"Give one such as 200k. `compactkit window --agent {agent.name}` shows the model's limit."
        raise UserError(cause, fix)

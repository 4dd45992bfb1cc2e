"""What a check is given, what it finds, and the edits that `doctor --fix` makes."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from compactkit.agents.common.window import Explanation
from compactkit.core.errors import UserError
from compactkit.edits import frontmatter
from compactkit.edits.json_text import JsonText, Keys, without_trailing_commas
from compactkit.model.context import Context
from compactkit.model.tokens import parse_window

Severity = Literal["error", "warning", "info"]
Fix = Callable[[str], str]
"""Returns a file's corrected text. Offer one only when it is certain what the user meant."""
_EXCERPT_LENGTH = 40


@dataclass(frozen=True)
class Finding:
    severity: Severity
    id: str
    message: str
    """What was seen. Users paste it into bug reports, so it must not quote a secret."""
    fix: str
    file: Path | None = None
    line: int | None = None
    autofix: Fix | None = None
    agent: str | None = None
    cause: str | None = None
    """Findings with the same id and cause are shown as one. Without it, the message is the cause."""
    subject: str | None = None
    """What is at fault at this place, if that differs among the places of one cause."""
    blocks_agent: bool = False


error = partial(Finding, "error")
warning = partial(Finding, "warning")
info = partial(Finding, "info")


@dataclass(frozen=True)
class CheckContext(Context):
    window: Explanation | None = None
    included: frozenset[Path] = frozenset()
    """The files that the brief brings back."""


Check = Callable[[CheckContext], Iterable[Finding]]


def excerpt(value: object) -> str:
    """The start of a value, short enough to quote in a message."""
    return str(value)[:_EXCERPT_LENGTH]


def put(keys: Keys, value: object) -> Fix:
    return lambda text: JsonText(text, comments=True).replace(keys, json.dumps(value))


def remove(keys: Keys) -> Fix:
    return lambda text: JsonText(text, comments=True).remove(keys)


def put_field(key: str, value: int) -> Fix:
    return lambda text: frontmatter.put(text, key, f" {value}")


def trailing_commas(text: str) -> Fix | None:
    """Removes trailing commas, if that alone makes the file valid. The user's comments are never deleted."""
    fixed = without_trailing_commas(text)
    try:
        JsonText(fixed)
    except UserError:
        return None
    return without_trailing_commas if fixed != text else None


def as_window(value: object) -> int | None:
    """The token count that a value such as "200k" means, if it is a valid window."""
    try:
        tokens = parse_window(str(value))
    except UserError:
        return None
    return tokens if isinstance(tokens, int) else None

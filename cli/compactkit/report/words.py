"""Fits words from a log on one line."""

from compactkit.core.text import one_line, printable

_LONGEST_READ = 10_000


def short_line(text: str | None, width: int) -> str | None:
    """One short line, with control characters spelled out. None if there are no words."""
    words = " ".join((text or "")[:_LONGEST_READ].split())
    return one_line(printable(words), width) or None

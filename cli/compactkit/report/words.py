"""Makes words from a log safe to show."""

from compactkit.core.text import one_line, printable
from compactkit.masking import masked

_SPARE_CHARACTERS = 200
"""Masking reads this far past the cut, so that it sees the whole of a secret that the cut would split."""
_LONGEST_READ = 10_000


def safe_line(text: str | None, width: int) -> str | None:
    """One short line, with secrets masked and control characters spelled out. None if there are no words."""
    opening = (text or "")[:_LONGEST_READ].strip()
    words = " ".join(masked(opening[: width + _SPARE_CHARACTERS]).split())
    was_cut = len(opening) > width + _SPARE_CHARACTERS
    if was_cut and len(words) < width + _SPARE_CHARACTERS // 2:  # blank space or a mask brought the cut close
        words = " ".join(masked(opening).split())
    return one_line(printable(words), width) or None

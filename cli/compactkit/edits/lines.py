"""Lines of text: their endings, byte order marks, blank files, and a block between two markers."""

import re
from dataclasses import dataclass

from compactkit.core.errors import UserError

BOM = "\ufeff"
_BLANK = re.compile(rf"{BOM}?\s*")


def newline_of(text: str) -> str:
    first = text.find("\n")
    return "\r\n" if first > 0 and text[first - 1] == "\r" else "\n"


def start_of(text: str) -> int:
    """The index of the first character after any BOM."""
    return len(BOM) if text.startswith(BOM) else 0


def is_blank(text: str | None) -> bool:
    return not text or bool(_BLANK.fullmatch(text))


def with_lf(text: str) -> str:
    """Normalises text for comparing, since git may change line endings and an editor may add a BOM."""
    return text.removeprefix(BOM).replace("\r\n", "\n")


@dataclass(frozen=True)
class Markers:
    begin: str
    end: str

    def find(self, text: str) -> tuple[int, int] | None:
        """From the start of the first marker line to the start of the line after the last."""
        offset = start_of(text)
        begins = _marker_lines(self.begin, text[offset:])
        ends = _marker_lines(self.end, text[offset:])
        if not begins and not ends:
            return None
        if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
            last_marker = (begins or ends)[-1]
            line = text.count("\n", 0, last_marker.end()) or 1
            fix = f"Keep one `{self.begin}` line and one `{self.end}` line after it, or remove the block."
            raise UserError("compactkit's block is doubled or has lost a marker", fix, None, line)
        return offset + begins[0].start(), offset + ends[0].end()

    def lines(self, text: str) -> list[str] | None:
        """The lines between the markers."""
        span = self.find(text)
        if not span:
            return None
        start, end = span
        return re.split(r"\r?\n", text[start:end].rstrip("\r\n"))[1:-1]

    def wrap(self, lines: list[str], text: str) -> str:
        return newline_of(text).join([self.begin, *lines, self.end, ""])


def append_block(text: str, block: str) -> tuple[str, int]:
    """Leaves a blank line before the block. Also returns the number of line breaks added, for `cut_block`."""
    is_empty = len(text) == start_of(text)
    if is_empty or text.endswith(("\n\n", "\n\r\n")):
        gap = 0
    elif text.endswith("\n"):
        gap = 1
    else:
        gap = 2
    return text + newline_of(text) * gap + block, gap


def cut_block(text: str, span: tuple[int, int], gap: int, kept: str = "") -> str:
    """Replaces the block with `kept`, and removes the `gap` line breaks that `append_block` added."""
    start, end = span
    before = text[:start]
    after = kept + text[end:]
    newline = newline_of(text[start:])
    for _ in range(gap):
        shorter = before.removesuffix(newline)
        # Text that follows the block must still begin on a line of its own.
        if not after or shorter.endswith("\n"):
            before = shorter
    return before + after


def _marker_lines(marker: str, text: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"^[ \t]*{re.escape(marker)}[ \t]*(?:\r?\n|\Z)", text, re.MULTILINE))

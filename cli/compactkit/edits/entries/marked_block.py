"""An entry that is a block of lines between two markers."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from compactkit.edits import block, markdown
from compactkit.edits.entries.base import RULES_BLOCK, Entry, UndoState
from compactkit.edits.lines import newline_of, start_of

_DIGEST_LENGTH = 12


@dataclass(frozen=True)
class Block(Entry):
    """Marked lines at the end of a file, or wherever the user has moved them."""

    lines: tuple[str, ...]
    begin: str
    end: str
    header: str = ""
    earlier: frozenset[str] = field(default=frozenset(), kw_only=True, compare=False)
    """The `line_digests` of other text that we may have written here. Outside the rules, the lines themselves."""

    @property
    def holds_rules(self) -> bool:
        return self.why == RULES_BLOCK

    @property
    def identity(self) -> object:
        return self.end

    @property
    def initial_text(self) -> str:
        return self.header

    @property
    def _markers(self) -> block.Markers:
        return block.Markers(self.begin, self.end)

    def apply(self, text: str, undo_state: UndoState) -> str:
        span = self._markers.find(text)
        # Elsewhere than in the rules, as among git's ignore patterns, a typed line must stay in force.
        lines = [*self.lines, *([] if self.holds_rules else self.user_lines(text))]
        wrapped = self._markers.wrap(lines, text)
        if not span:
            text, undo_state["gap"] = block.append(text, wrapped)
        elif not self._matches(self._markers.lines(text) or [], lines):
            start, end = span
            text = text[:start] + wrapped + text[end:]
        return text

    def put_first(self, text: str) -> str:
        """Adds the block at the top, where it needs no gap, and so no undo state."""
        if self._markers.find(text):
            return self.apply(text, {})
        top = start_of(text)
        return text[:top] + self._markers.wrap(list(self.lines), text) + text[top:]

    def revert(self, text: str, undo_state: UndoState) -> str:
        span = self._markers.find(text)
        if not span:
            return text
        kept = "".join(line + newline_of(text) for line in self.user_lines(text))
        return block.cut(text, span, undo_state.get("gap", 1), kept)

    def user_lines(self, text: str) -> list[str]:
        """The lines that the user has written inside the block."""
        inside = self._markers.lines(text) or []
        if not self.holds_rules:
            exact = {line.strip() for line in (*self.lines, *self.earlier)}
            return [line for line in inside if line.strip() and line.strip() not in exact]
        ours = line_digests(self.lines) | self.earlier
        typed = []
        for paragraph in markdown.paragraphs(inside):
            if _digest("\n".join(paragraph)) not in ours:
                typed += [line for line in paragraph if _digest(line) not in ours]
        return typed

    def _matches(self, lines: list[str], wanted: list[str]) -> bool:
        """Markdown that a formatter has only laid out anew is left as it is."""
        if self.holds_rules:
            return _digest("\n".join(lines)) == _digest("\n".join(wanted))
        return sorted(lines) == sorted(wanted)


def line_digests(lines: Iterable[str]) -> frozenset[str]:
    """A digest of each line, and of each paragraph, since a formatter may wrap it anew."""
    digests: set[str] = set()
    for paragraph in markdown.paragraphs(lines):
        digests.update(map(_digest, ["\n".join(paragraph), *paragraph]))
    return frozenset(digests)


def _digest(text: str) -> str:
    return hashlib.sha256(markdown.without_layout(text).encode()).hexdigest()[:_DIGEST_LENGTH]

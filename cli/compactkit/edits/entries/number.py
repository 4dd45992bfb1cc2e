"""Entries that are one number, in Markdown frontmatter or in TOML."""

from dataclasses import dataclass
from typing import ClassVar

from compactkit.edits import block, frontmatter, toml_text
from compactkit.edits.entries.base import Entry, UndoState
from compactkit.edits.lines import newline_of, start_of


@dataclass(frozen=True)
class _Number(Entry):
    """A `key` on a line of its own. A value of None removes the line."""

    key: str
    value: int | None

    @property
    def identity(self) -> object:
        return self.key

    def apply(self, text: str, undo_state: UndoState) -> str:
        current = self._get(text)
        if self.value is None:
            return self._set(text, None)
        is_ours = "wrote" in undo_state and current in (undo_state["wrote"], self.source)
        if current is None:
            undo_state.pop("previous", None)
        elif not is_ours:
            undo_state["previous"] = current
        undo_state["wrote"] = self.source
        return self._set(text, self.source)

    def revert(self, text: str, undo_state: UndoState) -> str:
        if not undo_state or self.value is None or self._get(text) != self.source:
            return text
        return self._set(text, undo_state.get("previous"))

    @property
    def source(self) -> str | None:
        return None if self.value is None else str(self.value)

    def _get(self, text: str) -> str | None:
        raise NotImplementedError

    def _set(self, text: str, source: str | None) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class FrontmatterNumber(_Number):
    @property
    def source(self) -> str | None:
        return None if self.value is None else f" {self.value}"

    def _get(self, text: str) -> str | None:
        return frontmatter.get(text, self.key)

    def _set(self, text: str, source: str | None) -> str:
        return frontmatter.remove(text, self.key) if source is None else frontmatter.put(text, self.key, source)


@dataclass(frozen=True)
class TomlNumber(_Number):
    MARKERS: ClassVar = block.Markers("# compactkit:begin", "# compactkit:end")

    def _get(self, text: str) -> str | None:
        line = toml_text.locate(text, self.key)
        return line["value"] if line else None

    def _set(self, text: str, source: str | None) -> str:
        line = toml_text.locate(text, self.key)
        if line and source is not None:
            return text[: line.start("value")] + source + text[line.end("value") :]
        if line:
            text = text[: line.start()] + text[line.end() :]
        text = self._without_markers(text)
        if source is None:
            return text
        # A new key goes first, because at the end it would belong to the last table.
        top = start_of(text)
        return text[:top] + self.MARKERS.wrap([f"{self.key} = {source}"], text) + text[top:]

    def _without_markers(self, text: str) -> str:
        """Keeps whatever the user put between them."""
        span = self.MARKERS.find(text)
        if not span:
            return text
        start, end = span
        inside = "".join(line + newline_of(text) for line in self.MARKERS.lines(text) or ())
        return text[:start] + inside + text[end:]

"""A group of hooks in a TOML file. It has no markers, because the agent would add its own tables between them."""

import json
import re
from dataclasses import dataclass
from typing import Any

from compactkit.core.errors import UserError
from compactkit.core.jsonl import nested
from compactkit.edits import toml_text
from compactkit.edits.entries.base import Entry, UndoState
from compactkit.edits.entries.in_json import PLACEHOLDER, launcher_kind
from compactkit.edits.lines import append_block, cut_block, newline_of, start_of

Span = tuple[int, int]


@dataclass(frozen=True)
class TomlItem(Entry):
    """A table in an array of tables. Once the user has edited it, it stays as it is."""

    keys: tuple[str, ...]
    value: Any

    @property
    def identity(self) -> object:
        return self.keys

    @property
    def source(self) -> str:
        return json.dumps(self.value, sort_keys=True)

    def our_hooks(self, text: str) -> list[Any]:
        return [item for item in self._items(text) if launcher_kind(item) == launcher_kind(self.value)]

    def fits(self, text: str) -> bool:
        """False if the file spells the array inline, since no table can then be added to it."""
        try:
            toml_text.parse(self.apply(text, {}))
        except UserError:
            return False
        return True

    def apply(self, text: str, undo_state: UndoState) -> str:
        last_written = json.loads(undo_state.get("wrote", self.source))
        undo_state["wrote"] = self.source
        if self.value in self._items(text):
            return text
        table = self._table(self.value, text)
        span = self._find(text, last_written)
        if not span and self.our_hooks(text):
            return text
        if span := span or self._find(text, PLACEHOLDER):
            return text[: span[0]] + table + text[span[1] :]
        text, undo_state["gap"] = append_block(text, table)
        return text

    def revert(self, text: str, undo_state: UndoState) -> str:
        span = self._find(text, self.value)
        if not span:
            return text
        if self._items(text)[-1] != self.value:  # the agent ties its trust in the later hooks to their indexes
            return text[: span[0]] + self._table(PLACEHOLDER, text) + text[span[1] :]
        return cut_block(text, span, undo_state.get("gap", 1))

    def _items(self, text: str) -> list[Any]:
        items = nested(toml_text.parse(text), self.keys)
        return items if isinstance(items, list) else []

    def _table(self, item: dict[str, Any], text: str) -> str:
        lines = [f"[[{'.'.join(self.keys)}]]", *(f"{key} = {_spelled(value)}" for key, value in item.items())]
        return newline_of(text).join([*lines, ""])

    def _find(self, text: str, item: dict[str, Any]) -> Span | None:
        """The table that holds just this item, in any layout, unless the user has put a comment inside."""
        header = rf"[ \t]*\[\[{re.escape('.'.join(self.keys))}\]\].*\n"
        lines_with_values = r"(?:[ \t]*[^\s\[#].*(?:\n|\Z))+"
        offset = start_of(text)
        for table in re.finditer(f"^{header}{lines_with_values}", text[offset:], re.MULTILINE):
            has_comment = table[0].count("#") > json.dumps(item).count("#")
            try:
                if not has_comment and self._items(table[0]) == [item] and item in self._items(text):
                    return offset + table.start(), offset + table.end()
            except UserError:  # it goes on after a comment or a blank line
                continue
        return None


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_spelled(child)}" for key, child in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_spelled, value)) + "]"
    return json.dumps(value, ensure_ascii=False)

"""Entries in other text than JSON: a whole file, a block between two markers, or one number."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from compactkit.edits import frontmatter, json_text, markdown, toml_text
from compactkit.edits.entries.base import RULES_BLOCK, Entry, UndoState
from compactkit.edits.lines import Markers, append_block, cut_block, newline_of, start_of, with_lf

_FILE_DIGEST_LENGTH = 16
_QUOTES = re.compile("[\"']")

_DIGEST_LENGTH = 12


@dataclass(frozen=True)
class WholeFile(Entry):
    """Ours until the user edits it. A `generated` file stays ours even then."""

    text: str = ""
    generated: bool = False

    def apply(self, text: str, undo_state: UndoState) -> str:
        if not self.is_ours(text, undo_state):
            return text
        undo_state["digest"] = _file_digest(self.text, self.path)
        # A shell cannot run a script with CRLF, so a generated script is rewritten even for that difference.
        must_be_exact = self.generated and self.path.suffix != ".json"
        if not must_be_exact and same_content(text, self.text, self.path):
            return text
        if self.path.suffix == ".json":
            return json_text.dumps(json.loads(self.text)) + "\n"
        return self.text

    def revert(self, text: str, undo_state: UndoState) -> str:
        return "" if self.is_ours(text, undo_state) else text

    def is_ours(self, text: str, undo_state: UndoState) -> bool:
        if self.generated or not text:
            return True
        # A receipt of version 1 has the digest of a Markdown file's exact text.
        digests = (_file_digest(text, self.path), _hash(with_lf(text)))
        return undo_state.get("digest") in digests or same_content(text, self.text, self.path)


def same_content(text: str, other: str, path: Path) -> bool:
    """Ignores line endings, a BOM and the layout of JSON and Markdown."""
    return _file_digest(text, path) == _file_digest(other, path)


def _file_digest(text: str, path: Path) -> str:
    text = with_lf(text)
    if path.suffix == ".json":
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text), sort_keys=True)
    elif path.suffix == ".md":
        head, body = frontmatter.split(text)
        text = markdown.without_layout(_QUOTES.sub("", head) + body)
    return _hash(text)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_FILE_DIGEST_LENGTH]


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
    def _markers(self) -> Markers:
        return Markers(self.begin, self.end)

    def apply(self, text: str, undo_state: UndoState) -> str:
        span = self._markers.find(text)
        # Elsewhere than in the rules, as among git's ignore patterns, a typed line must stay in force.
        lines = [*self.lines, *([] if self.holds_rules else self.user_lines(text))]
        wrapped = self._markers.wrap(lines, text)
        if not span:
            text, undo_state["gap"] = append_block(text, wrapped)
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
        return cut_block(text, span, undo_state.get("gap", 1), kept)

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
    MARKERS: ClassVar = Markers("# compactkit:begin", "# compactkit:end")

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

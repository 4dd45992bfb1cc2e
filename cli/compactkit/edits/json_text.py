"""Locates a value in JSON text and splices there, in Prettier's layout. `remove` undoes `insert` byte for byte."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from compactkit.core.errors import UserError
from compactkit.edits.lines import newline_of, start_of

DEFAULT_INDENT = "  "
_LINE_WIDTH = 80

Keys = Sequence[str | int]
_SPACE = re.compile(r"[ \t\r\n]*")
_STRING_OR_COMMENT = re.compile(r'(?P<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(r'(?P<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"?)|,(?=\s*[\]}])')
_DECODER = json.JSONDecoder()


def dumps(value: Any, step: str = DEFAULT_INDENT, indent: str = "", prefix: str = "", suffix: str = "") -> str:
    """`indent` is that of the first line. `prefix` and `suffix` surround the value, and count towards the width."""
    one_line = prefix + json.dumps(value, ensure_ascii=False) + suffix
    if not isinstance(value, dict | list | tuple) or not value:
        return one_line
    if isinstance(value, dict):
        brackets = "{}"
        children = [(f"{json.dumps(key, ensure_ascii=False)}: ", child) for key, child in value.items()]
    else:
        is_flat = not any(isinstance(item, dict | list | tuple) and item for item in value)
        if is_flat and len(indent + one_line) <= _LINE_WIDTH:
            return one_line
        brackets = "[]"
        children = [("", item) for item in value]
    lines = [prefix + brackets[0]]
    for number, (label, child) in enumerate(children, 1):
        comma = "," if number < len(children) else ""
        lines.append(indent + step + dumps(child, step, indent + step, label, comma))
    lines.append(indent + brackets[1] + suffix)
    return "\n".join(lines)


@dataclass(frozen=True)
class _Child:
    key: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Replaces each comment with spaces, so that positions and line numbers stay the same."""
    return _STRING_OR_COMMENT.sub(lambda match: match["string"] or re.sub(r"[^\r\n]", " ", match[0]), text)


def without_trailing_commas(code: str, filler: str = "") -> str:
    return _STRING_OR_TRAILING_COMMA.sub(lambda match: match["string"] or filler, code)


class JsonText:
    def __init__(self, text: str, comments: bool = False, trailing_commas: bool = False) -> None:
        self.text = text
        self._children_by_container: dict[int, list[_Child]] = {}
        code = without_comments(text) if comments else text
        self._code_with_commas = code
        if trailing_commas:
            code = without_trailing_commas(code, filler=" ")
        bom_length = start_of(text)
        self._code = " " * bom_length + code[bom_length:]
        """The text with spaces in place of what plain JSON forbids. An index means the same in both."""
        try:
            self.data = json.loads(self._code)
        except json.JSONDecodeError as error:
            fix = "Fix it. JSON allows no trailing comma" + ("." if comments else " and no comment.")
            fix = "Fix it." if trailing_commas else fix
            raise UserError(f"not valid JSON: {error.msg}", fix, None, error.lineno, error.colno) from error
        except (ValueError, RecursionError) as error:
            raise UserError("the JSON is nested too deeply or holds a huge number", "Simplify it.") from error
        if not isinstance(self.data, dict):
            raise UserError("the file does not hold a JSON object", "Put its content in { }.", None, 1, 1)

    def depth(self, keys: Keys) -> int:
        """How many of the keys exist, counting from the first."""
        return self._follow(keys)[0]

    def get(self, keys: Keys) -> Any:
        depth, value = self._follow(keys)
        return value if depth == len(keys) else None

    def source(self, keys: Keys) -> str:
        start, end = self._span(keys)
        return self.text[start:end]

    def require(self, keys: Keys, kind: type) -> None:
        if not isinstance(self.get(keys), kind):
            start, _ = self._span(keys)
            line = self.text.count("\n", 0, start) + 1
            expected = "a list" if kind is list else "an object"
            raise UserError(f"`{'.'.join(map(str, keys))}` must be {expected}", "Correct it or remove it.", None, line)

    def replace(self, keys: Keys, source: str) -> str:
        start, end = self._span(keys)
        return self.text[:start] + source + self.text[end:]

    def put(self, keys: Keys, value: Any) -> str:
        """Replaces a value that differs, on one line if it was on one."""
        if self.get(keys) == value:
            return self.text
        if "\n" not in self.source(keys):
            return self.replace(keys, json.dumps(value, ensure_ascii=False))
        start, _ = self._span(keys)
        source = dumps(value, self._indent_step(), self._indent_of_line(start))
        return self.replace(keys, source.replace("\n", newline_of(self.text)))

    def insert(self, keys: Keys, name: str | None, value: Any) -> str:
        """Adds a last member or, with no name, a last item, laid out like its neighbours."""
        start, end = self._span(keys)
        children = self._children(start)
        newline = newline_of(self.text)
        step = self._indent_step()
        position, comma, before, after = start + 1, "", "", ""
        if children:
            position, comma = children[-1].end, ","
            before = self._space_before(children[-1].start)
            if "\n" in before:
                before = newline + before.rpartition("\n")[2]
        elif "\n" in self._code.strip() or not keys:
            indent = self._indent_of_line(start) if keys else ""
            before = newline + indent + step
            # Space or a comment in an empty container stays, and already precedes the closing bracket.
            if not self.text[position : end - 1]:
                after = newline + indent
        label = "" if name is None else f"{json.dumps(name)}: "
        if "\n" in before:
            source = dumps(value, step, before.rpartition("\n")[2], label).replace("\n", newline)
        else:
            source = label + json.dumps(value, ensure_ascii=False)
        return self.text[:position] + comma + before + source + after + self.text[position:]

    def insert_first(self, keys: Keys, value: Any) -> str:
        """Adds a first item to a list that has others, laid out like them."""
        position, _ = self._span((*keys, 0))
        gap = self._space_before(position)
        source = json.dumps(value, ensure_ascii=False)
        if "\n" in gap:
            newline, indent = newline_of(self.text), gap.rpartition("\n")[2]
            source = dumps(value, self._indent_step(), indent).replace("\n", newline)
            gap = newline + indent
        return f"{self.text[:position]}{source},{gap}{self.text[position:]}"

    def remove(self, keys: Keys) -> str:
        """Removes a child with its comma and the space before it."""
        container_start, _ = self._span(keys[:-1])
        siblings = self._children(container_start)
        child = self._pick(siblings, keys[-1])
        if child is siblings[0] and len(siblings) > 1:
            comma = self._code.index(",", child.end)
            return self.text[: child.start] + self.text[child.end : comma] + self.text[comma + 1 :].lstrip(" \t\r\n")
        cut = child.start - len(self._space_before(child.start))
        follows_comment = self._code[cut - 1] != self.text[cut - 1]
        if follows_comment:  # the comment needs its line break
            cut = child.start
        if child is siblings[0]:
            return self.text[:cut] + self._without_comma_after(child.end)
        comma = self._code.rindex(",", 0, child.start)
        return self.text[:comma] + self.text[comma + 1 : cut] + self.text[child.end :]

    def _without_comma_after(self, end: int) -> str:
        """The text from `end` on. A trailing comma may not stay in a container that is now empty."""
        comma = self._code_with_commas.find(",", end, self._skip_space(end))
        return self.text[end:] if comma < 0 else self.text[end:comma] + self.text[comma + 1 :]

    def _follow(self, keys: Keys) -> tuple[int, Any]:
        value = self.data
        for depth, key in enumerate(keys):
            if not _has_child(value, key):
                return depth, None
            value = value[key]
        return len(keys), value

    def _span(self, keys: Keys) -> tuple[int, int]:
        start, end = self._skip_space(0), len(self._code.rstrip())
        for key in keys:
            child = self._pick(self._children(start), key)
            start, end = child.value_start, child.end
        return start, end

    @staticmethod
    def _pick(children: list[_Child], key: str | int) -> _Child:
        return next(child for child in reversed(children) if child.key == key)  # of two equal keys, the last wins

    def _children(self, container: int) -> list[_Child]:
        if container not in self._children_by_container:
            self._children_by_container[container] = self._read_children(container)
        return self._children_by_container[container]

    def _read_children(self, container: int) -> list[_Child]:
        children: list[_Child] = []
        start = self._skip_space(container + 1)
        while self._code[start] not in "]}":
            if self._code[container] == "{":
                key, key_end = _DECODER.raw_decode(self._code, start)
                colon = self._skip_space(key_end)
                value_start = self._skip_space(colon + 1)
            else:
                key = len(children)
                value_start = start
            _, end = _DECODER.raw_decode(self._code, value_start)
            children.append(_Child(key, start, value_start, end))
            start = self._skip_space(end)
            if self._code[start] == ",":
                start = self._skip_space(start + 1)
        return children

    def _indent_step(self) -> str:
        first_indented = re.search(r"\n([ \t]+)[^\s]", self._code)
        return first_indented[1] if first_indented else DEFAULT_INDENT

    def _indent_of_line(self, index: int) -> str:
        line_start = self._code.rfind("\n", 0, index) + 1
        return self._code[line_start : self._skip_space(line_start)]

    def _skip_space(self, index: int) -> int:
        space = _SPACE.match(self._code, index)
        return space.end() if space else index

    def _space_before(self, index: int) -> str:
        start = len(self.text[:index].rstrip(" \t\r\n"))
        return self.text[start:index]


def _has_child(value: Any, key: str | int) -> bool:
    if isinstance(value, list):
        return key in range(len(value))
    return isinstance(value, dict) and key in value

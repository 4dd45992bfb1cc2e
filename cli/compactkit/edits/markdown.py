"""The little that we need to know about Markdown: code, `@` imports, conflict markers and layout."""

import re
from collections.abc import Iterable, Iterator

from compactkit.core.words import blanked, code_blocks

_MAX_FENCE_INDENT = 3
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`)([^\n]+?)(?<!`)\1(?!`)")
_GEMINI_CODE = re.compile(r"(`+).*?\1", re.DOTALL)
"""Gemini CLI 0.72 pairs backticks across the whole file, and knows no other kind of code."""
# An `@` after a letter or a digit is part of an address. Punctuation after the path belongs to the sentence.
_MENTION = re.compile(r"(?P<escape>\\*)(?<![^\W_])@(?P<path>[^\s`]+?)(?=[.,;:!?)\]*_\"']*(?:[\s`]|$))")
_CONFLICT_MARKER = re.compile(r"^(?:<{7}(?: .*)?|>{7} .*)$", re.MULTILINE)
_STARTS_PARAGRAPH = re.compile(r"\s*(?:[-*+]|\d+[.)]|#+)\s")
_LAYOUT = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^(?:\*[ ]*){3,}$|^_{3,}$", "---"),  # horizontal rules
        (r"^[ \t]*[*+](?=\s)", "-"),  # bullets
        (r"^[ \t]*\d+[.)](?=\s)", "1."),  # list numbers
        (r"^[ \t]*~{3,}", "```"),  # fences
        (r"[ \t]*\|[ \t]*", "|"),  # table cells
        (r"(?<=[|:])-+(?=[|:])", "-"),  # the line under a table's head
        (r"\\(?=[*_#+\[\]<>&$~-])", ""),  # escapes, except that of `@`, which prevents an import
        (r"\*", "_"),  # emphasis
    )
]


def escape_imports(text: str) -> str:
    """Rewrites each `@path` so that no agent imports the file. Each agent has its own idea of what code is."""
    fences = list(_certain_code_blocks(text))
    gemini_code = [match.span() for match in _GEMINI_CODE.finditer(text)]
    tilde_fences = [(start, end) for start, end in fences if text[start:end].lstrip().startswith("~")]
    prose = blanked(text, fences)
    spans = [match.span(2) for match in _CODE_SPAN.finditer(prose)]
    has_stray_backtick = "`" in _CODE_SPAN.sub("", prose)

    def escape(match: re.Match[str]) -> str:
        start, end = match.span()
        before, after = text[start - 1 : start], text[end : end + 1]
        escaped_in_code = f"\\{match[0]}" if before.isspace() and not match["escape"] else match[0]
        if _is_within(start, fences):
            is_code_to_gemini = _is_within(start, gemini_code) and not _is_within(start, tilde_fences)
            return match[0] if is_code_to_gemini else escaped_in_code
        if has_stray_backtick:  # it could pair with one of ours
            return match[0].replace("@", "@ ")
        if _is_within(start, spans):
            # In a list item, Claude Code 2.1 imports an `@path` that follows a space even inside a code span.
            return escaped_in_code
        # Copilot 1.0 ignores a backslash outside code. The spaces keep our backticks apart from their neighbours.
        opening = " `" if before == "`" else "`"
        closing = "` " if after == "`" else "`"
        return opening + match[0] + closing

    return _MENTION.sub(escape, text)


def conflict_line(text: str) -> int | None:
    """The line of git's first conflict marker outside a code fence. `=======` alone may underline a heading."""
    prose = blanked(text, _certain_code_blocks(text))
    marker = _CONFLICT_MARKER.search(prose)
    return prose.count("\n", 0, marker.start()) + 1 if marker else None


def _certain_code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """The blocks that every Markdown parser takes for code. After an untidy one, parsers disagree."""
    for start, end in code_blocks(text, closed_only=True):
        opening, *lines = text[start:end].split("\n")
        indent = re.split("[`~]", opening)[0]
        keeps_indent = all(line.startswith(" " * len(indent)) for line in lines if line.strip())
        if not keeps_indent or lines[-1].strip("`~ \t\r"):
            return
        if len(indent) <= _MAX_FENCE_INDENT and not indent.strip(" "):
            yield start, end


def _is_within(index: int, spans: list[tuple[int, int]]) -> bool:
    return any(start <= index < end for start, end in spans)


def without_layout(text: str) -> str:
    """One line that stays the same when a formatter such as Prettier rewrites the text."""
    for pattern, replacement in _LAYOUT:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())


def paragraphs(lines: Iterable[str]) -> list[list[str]]:
    """Groups the lines that a formatter may wrap anew: those of one paragraph or list item."""
    groups: list[list[str]] = [[]]
    for line in lines:
        if not line.strip() or _STARTS_PARAGRAPH.match(line):
            groups.append([])
        if line.strip():
            groups[-1].append(line)
    return [group for group in groups if group]

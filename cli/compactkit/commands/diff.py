"""Prints a change to a file as a diff. Diffs end up in CI logs and bug reports, so this one holds no secret."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from itertools import groupby

from compactkit.commands.common import say
from compactkit.install.plan import Change
from compactkit.masking import masked

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"(?P<colon>[ \t]*:)?')
_HEADER_LINES = 2


def diff_lines(change: Change, name: str) -> Iterator[str]:
    """Only the lines that change, with no context."""
    old = (change.before or "").splitlines()
    new = (change.after or "").splitlines()
    source = "/dev/null" if change.before is None else f"a/{name}"
    target = "/dev/null" if change.after is None else f"b/{name}"
    lines = list(unified_diff(old, new, source, target, n=0, lineterm=""))
    header, body = lines[:_HEADER_LINES], lines[_HEADER_LINES:]
    # One-line JSON has all of the user's values on the line that changes, and any of them may be a secret.
    unchanged = set() if change.path.suffix == ".md" else _string_values(body, "-") & _string_values(body, "+")
    yield from header
    for sign, run in groupby(body, key=lambda line: line[0]):
        text = "\n".join(line[1:] for line in run)
        text = _JSON_STRING.sub(lambda string: '"..."' if string[0] in unchanged else string[0], text)
        yield from (sign + line for line in masked(text).split("\n"))


def show_diff_line(line: str) -> None:
    say(line, fg=_COLOURS.get(line[:1]))


def _string_values(lines: list[str], sign: str) -> set[str]:
    strings = (string for line in lines if line.startswith(sign) for string in _JSON_STRING.finditer(line))
    return {string[0] for string in strings if not string["colon"]}

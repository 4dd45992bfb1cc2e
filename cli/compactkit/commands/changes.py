"""Prints the changes that a plan makes to files, as a list or as a diff."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from itertools import groupby
from typing import Any

from compactkit.agents.common.install import personal_hooks_folder
from compactkit.commands.common import say, warn
from compactkit.core.project import FOLDER, LOCAL_FOLDER
from compactkit.install.machine import record_interpreter
from compactkit.install.plan import Change, Plan
from compactkit.masking import masked
from compactkit.model.context import Context
from compactkit.model.scope import global_scope

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"(?P<colon>[ \t]*:)?')
_HEADER_LINES = 2


def diff_lines(change: Change, name: str) -> Iterator[str]:
    """Only the lines that change, and no secret, since diffs end up in CI logs and bug reports."""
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


def show_plan(plan: Plan, *, as_diff: bool = False) -> None:
    """The changes, and always the notes, since one may say where the user's lines went."""
    if as_diff:
        _show_diff(plan)
    else:
        _show_changes(plan)
    show_notes(plan.notes)


def _show_changes(plan: Plan) -> None:
    """One line for each file, except that our generated files share one."""
    rows: dict[tuple[str, str], str] = {}
    users_folders = (global_scope(plan.context).folder.resolve(), personal_hooks_folder(plan.context).resolve())
    for change in plan.changes:
        name = plan.context.show(change.path)
        folder = next((above for above in change.path.parents if above.name == LOCAL_FOLDER), change.path.parent)
        is_in_our_folder = folder.name in (FOLDER, LOCAL_FOLDER) or folder in users_folders
        if is_in_our_folder and not change.why.startswith("your"):
            rows[change.action, f"{plan.context.show(folder)}/*"] = "launcher, options, receipt"
        else:
            rows[change.action, name] = change.why
    width = max((len(name) for _, name in rows), default=0)
    for (action, name), why in rows.items():
        say(f"  {action}  {name:{width}}  {why}".rstrip())


def _show_diff(plan: Plan) -> None:
    for change in plan.changes:
        for line in diff_lines(change, plan.context.show(change.path)):
            show_diff_line(line)


def show_notes(notes: list[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


def as_object(plan: Plan, applied: bool) -> dict[str, Any]:
    changes = [{"file": plan.context.show(change.path), "action": change.action} for change in plan.changes]
    return {"root": str(plan.context.root), "applied": applied, "changes": changes, "notes": plan.notes}


def remember_installation(context: Context) -> None:
    try:
        if record_interpreter(context.home, context.env):
            say("The hook now runs this installation of compactkit.", err=True)
    except OSError:
        warn("your home folder cannot be written, so the hook will look for `compactkit` on PATH.")

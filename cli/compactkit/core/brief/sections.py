"""The sections around the conversation. Each function gives at most `room` characters."""

from __future__ import annotations

import re

from compactkit.core.brief import fitting
from compactkit.core.brief.fit import Fit
from compactkit.core.brief.lines import as_block, indented
from compactkit.core.project import RULES_SEPARATOR, Rules
from compactkit.core.text import counted, first_lines
from compactkit.core.words import Fences

RULES = "## The user's rules\n"
PINS = "## Pinned by the user\n"
GOAL = "## The user's goal, set with /goal and not yet met\n"
PLAN = (
    "## The last plan that the user approved\n"
    "These are the agent's words, not the user's. Skip the steps that are done.\n"
)
WORK = "## State of the work\n"


def rules(merged: Rules, room: int) -> Fit:
    """The user's personal rules get room first, so that a repository's cannot crowd them out."""
    kept = dict(merged.files)
    fit = Fit("")
    if len(merged.text) > room:
        for name in sorted(kept, key=lambda name: not merged.is_personal(name)):
            kept[name] = first_lines(kept[name], room)
            room -= len(kept[name]) + len(RULES_SEPARATOR)
            if kept[name] != merged.files[name]:
                fit.lacking(f"{'the end of ' if kept[name] else ''}{name} (read it)")
                fit.cuts_personal_rules |= merged.is_personal(name)
    fit.text = RULES_SEPARATOR.join(filter(None, kept.values()))
    return fit.holding(_count_rules(fit.text), "rule")


def _count_rules(text: str) -> int:
    """Each list item and each paragraph is one. Headings, code and indented lines belong to another."""
    number, is_new_block = 0, True
    fences = Fences()
    for line in text.split("\n"):
        if fences.read(line):
            continue
        if not line.strip() or line.startswith("#"):
            is_new_block = True
        else:
            is_item = bool(re.match(r"(?:[-*+]|\d+[.)])\s", line))
            opens_a_paragraph = is_new_block and not line[0].isspace() and not line.rstrip().endswith(":")
            if is_item or opens_a_paragraph:
                number += 1
            is_new_block = False
    return number or int(bool(text))


def pins(texts: list[str], room: int) -> Fit:
    """The newest that fit whole. One that is too long costs no other its place, and then gets the room that is left."""
    lines = {text: f"- {indented(text)}" for text in texts}
    kept = {}
    for text in reversed(texts):
        if len(lines[text]) < room:
            kept[text] = lines[text]
            room -= len(lines[text]) + len("\n")
    too_long = [text for text in texts if text not in kept]
    if too_long and (part := fitting.shorten(too_long[-1], room - len("- "))):
        kept[too_long[-1]] = f"- {indented(part)}"
    fit = Fit("\n".join(kept[text] for text in texts if text in kept)).holding(len(kept), "pin")
    if too_long:
        fit.lacking(f"all or part of {counted(len(too_long), 'pin')}")
        fit.cuts_personal_rules = True
    return fit


def goal(text: str, room: int) -> Fit:
    part = fitting.shorten(text, room)
    return Fit(as_block(part)).omitting(part != text, "part of the goal")


def plan(text: str, room: int) -> Fit:
    block = as_block(text)
    part = first_lines(block, room)
    return Fit(part).omitting(part != block, "the end of the plan")

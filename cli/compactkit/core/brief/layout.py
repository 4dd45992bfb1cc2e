"""Fills the sections of a brief or a handoff note from one budget, and sets them out as a page."""

from __future__ import annotations

import re

from compactkit.core.brief import users_side
from compactkit.core.brief.dialogue import Dialogue
from compactkit.core.brief.page import Fit, as_block, indented
from compactkit.core.brief.work import WorkState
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

_BREAK = "\n\n"
_LEFT_OUT_ROOM = 200
"""A first guess at the list of what was left out, which is known only when all the room has been given out."""
_MOST_TRIES = 3
_FLOOR_SHARE = 8
"""The request and the state of the work can each count on an eighth of the room, whatever is filled before them."""
_DIALOGUE = ""
"""It writes its own headings."""
_PAGE_ORDER = (RULES, PINS, GOAL, PLAN, _DIALOGUE, WORK)


def fit_rules(merged: Rules, room: int) -> Fit:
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


def fit_pins(texts: list[str], room: int) -> Fit:
    """The newest that fit whole. One that is too long costs no other its place, and then gets the room that is left."""
    lines = {text: f"- {indented(text)}" for text in texts}
    kept = {}
    for text in reversed(texts):
        if len(lines[text]) < room:
            kept[text] = lines[text]
            room -= len(lines[text]) + len("\n")
    too_long = [text for text in texts if text not in kept]
    if too_long and (part := users_side.shorten(too_long[-1], room - len("- "))):
        kept[too_long[-1]] = f"- {indented(part)}"
    fit = Fit("\n".join(kept[text] for text in texts if text in kept)).holding(len(kept), "pin")
    if too_long:
        fit.lacking(f"all or part of {counted(len(too_long), 'pin')}")
        fit.cuts_personal_rules = True
    return fit


def fit_goal(text: str, room: int) -> Fit:
    part = users_side.shorten(text, room)
    fit = Fit(as_block(part))
    fit.cuts_instructions = part != text
    return fit.omitting(fit.cuts_instructions, "part of the goal")


def fit_plan(text: str, room: int) -> Fit:
    block = as_block(text)
    fit = Fit(first_lines(block, room))
    fit.cuts_instructions = fit.text != block
    return fit.omitting(fit.cuts_instructions, "the end of the plan")


class Content:
    """All that could be said. A section with no content is left off the page."""

    def __init__(self, rules: Rules, dialogue: Dialogue, work: WorkState) -> None:
        self.rules = rules
        self.dialogue = dialogue
        self.work = work
        self.pins = [pin.text for pin in dialogue.sorted.pins]
        self.plan = dialogue.sorted.plan
        self.lacks = list(rules.lacks)
        self.already_sent: set[str] = set()
        """The headings of the sections that an earlier part of this brief held whole."""


def lay_out(content: Content, budget: int, *, opening: str, closing: str) -> Fit:
    """The page, in at most `budget` characters. `closing` says how to get what was left out."""
    room = budget - len(opening) - len(closing) - _LEFT_OUT_ROOM
    for _ in range(_MOST_TRIES):
        fits = _share(content, room)
        page = Fit("")
        for what in content.lacks:
            page.lacking(what)
        for heading in _PAGE_ORDER:
            page.add(fits[heading])
            if heading:
                page.parts[heading] = fits[heading].text
        blocks = [heading + fits[heading].text for heading in _PAGE_ORDER if fits[heading].text]
        last_line = f"Left out: {', '.join([*page.left_out, fits[_DIALOGUE].never_sent])}. {closing}".strip()
        text = _BREAK.join([opening, *blocks, last_line])
        if len(text) <= budget:
            break
        room -= len(text) - budget + _LEFT_OUT_ROOM
    # A lone surrogate from a log would make the agent refuse the whole reply.
    page.text = text[:budget].encode("utf-8", "replace").decode()
    return page


def _share(content: Content, room: int) -> dict[str, Fit]:
    """The pins and the rules get room first, then the user's words, the plan and the files, and last the agent's."""
    dialogue, floor = content.dialogue, room // _FLOOR_SHARE
    for_work = len(content.work.fit(floor, floor).text) + len(WORK) + len(_BREAK)
    reserved = for_work + dialogue.least_size(floor)
    for_user = dialogue.users_size()
    fits: dict[str, Fit] = {}

    def left() -> int:
        return room - sum(len(heading + fit.text + _BREAK) for heading, fit in fits.items() if fit.text)

    def fill(heading: str, fit: Fit) -> None:
        fits[heading] = Fit("") if heading in content.already_sent else fit

    for_pins = left() - reserved - len(PINS)
    # Unlike the rules, pins stand in no instruction file.
    fill(PINS, fit_pins(content.pins, max(for_pins // 2, for_pins - len(content.rules.text))))
    fill(RULES, fit_rules(content.rules, left() - reserved - len(RULES)))
    fill(GOAL, fit_goal(dialogue.sorted.goal, (left() - reserved) // 2))
    for_plan = max(min(floor, left() - reserved), (left() - for_work - for_user) // 2)
    fill(PLAN, fit_plan(content.plan, for_plan - len(PLAN)))
    fill(WORK, content.work.fit(max(floor, left() - for_user - len(WORK + _BREAK)), floor))
    fits[_DIALOGUE] = dialogue.fit(left())
    return fits

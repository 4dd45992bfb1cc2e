"""Shares one budget among the sections of a brief or a handoff note, and sets them out as a page."""

from __future__ import annotations

from compactkit.core.brief import sections
from compactkit.core.brief.dialogue import Dialogue
from compactkit.core.brief.fit import Fit
from compactkit.core.brief.work import WorkState
from compactkit.core.project import Rules

_BREAK = "\n\n"
_LEFT_OUT_ROOM = 200
"""A first guess at the list of what was left out, which is known only when all the room has been given out."""
_MOST_TRIES = 3
_FLOOR_SHARE = 8
"""The request and the state of the work can each count on an eighth of the room, whatever is filled before them."""
_DIALOGUE = ""
"""It writes its own headings."""
_PAGE_ORDER = (sections.RULES, sections.PINS, sections.GOAL, sections.PLAN, _DIALOGUE, sections.WORK)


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
    for_work = len(content.work.fit(floor, floor).text) + len(sections.WORK) + len(_BREAK)
    reserved = for_work + dialogue.least_size(floor)
    for_user = dialogue.users_size()
    fits: dict[str, Fit] = {}

    def left() -> int:
        return room - sum(len(heading + fit.text + _BREAK) for heading, fit in fits.items() if fit.text)

    def fill(heading: str, fit: Fit) -> None:
        fits[heading] = Fit("") if heading in content.already_sent else fit

    for_pins = left() - reserved - len(sections.PINS)
    # Unlike the rules, pins stand in no instruction file.
    fill(sections.PINS, sections.pins(content.pins, max(for_pins // 2, for_pins - len(content.rules.text))))
    fill(sections.RULES, sections.rules(content.rules, left() - reserved - len(sections.RULES)))
    fill(sections.GOAL, sections.goal(dialogue.sorted.goal, (left() - reserved) // 2))
    for_plan = max(min(floor, left() - reserved), (left() - for_work - for_user) // 2)
    fill(sections.PLAN, sections.plan(content.plan, for_plan - len(sections.PLAN)))
    fill(sections.WORK, content.work.fit(max(floor, left() - for_user - len(sections.WORK + _BREAK)), floor))
    fits[_DIALOGUE] = dialogue.fit(left())
    return fits

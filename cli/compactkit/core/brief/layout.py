"""Shares one budget among the sections, and sets them out as a page."""

from __future__ import annotations

from compactkit.core.brief.fit import Fit
from compactkit.core.brief.sections import SECTIONS, Content, Section, floor_of, heading_of

_BREAK = "\n\n"
_LEFT_OUT_ROOM = 150
"""A first guess at the list of what was left out, which is known only when all the room has been given out."""
_MOST_TRIES = 3


def lay_out(content: Content, budget: int, *, opening: str, never_sent: str, closing: str) -> Fit:
    """The page, in at most `budget` characters. `never_sent` ends the list of what was left out."""
    room = budget - len(opening) - len(never_sent) - len(closing) - _LEFT_OUT_ROOM
    for _ in range(_MOST_TRIES):
        fits = _share(content, room)
        page = Fit("")
        for what in content.lacks:
            page.lacking(what)
        for section in SECTIONS:
            page.left_out += fits[section].left_out
            page.lacks += fits[section].lacks
            page.cuts_personal_rules |= fits[section].cuts_personal_rules
            page.counts += fits[section].counts
        blocks = [heading_of(section, content) + fits[section].text for section in SECTIONS if fits[section].text]
        last_line = f"Left out: {', '.join([*page.left_out, never_sent])}. {closing}".strip()
        text = _BREAK.join([opening, *blocks, last_line])
        if len(text) <= budget:
            break
        room -= len(text) - budget + _LEFT_OUT_ROOM
    # A lone surrogate from a log would make the agent refuse the whole reply.
    page.text = text[:budget].encode("utf-8", "replace").decode()
    return page


def _share(content: Content, room: int) -> dict[Section, Fit]:
    """Each section in turn gets all the room that is left, less the floors of those still to come."""
    overheads = {section: len(heading_of(section, content)) + len(_BREAK) for section in SECTIONS}
    reserved = {}
    for section in SECTIONS:
        floor = floor_of(section, content, room)
        reserved[section] = floor + overheads[section] if floor else 0
    fits = {}
    for section in sorted(SECTIONS, key=lambda section: section.priority):
        del reserved[section]
        fits[section] = section.fill(content, room - sum(reserved.values()) - overheads[section])
        if fits[section].text:
            room -= overheads[section] + len(fits[section].text)
    return fits

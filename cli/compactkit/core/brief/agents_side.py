"""Fits what the agent said and ran into the room that the user's words leave.

Room is found in this order: short remarks, the length of messages, old commands that worked, and the oldest messages.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable

from compactkit.core import events as ev
from compactkit.core.brief import page
from compactkit.core.brief.page import GAP
from compactkit.core.text import one_line

LAST_FEW = 8
"""This many of the newest commands and remarks are sent, however old or short they are."""
_SHORT_REMARK = 300
_NO_LIMIT = sys.maxsize
_AMPLE_LIMIT = 600
"""Messages are cut to this length before a command is left out."""
_LEAST_LIMIT = 300
"""Less of a message says too little, so the oldest are left out instead."""
_MOST_READ = 20_000
_COMMAND_WIDTH, _ERROR_WIDTH = 200, 160
_FAVOUR = 3
"""How many times the common limit a favoured message may take."""


class Note:
    """One line of the agent's side, or a message of the user's that matters only beside those."""

    def __init__(self, message: ev.Message, text: str, agent: str, *, is_current: bool) -> None:
        self.message = message
        self.is_current = is_current
        self.is_favoured = False
        """Whether a short reply answers it, or it is the agent's last word."""
        self.quote_size = 0
        """The room that the user's answer saves when this stands whole before it."""
        text = _ends_of(text, _MOST_READ)
        if message.role not in ev.AGENTS_SIDE:
            self.line = page.users_line(message, text)
        elif message.role == ev.RUN:
            error = failure_note(message.about) if message.about else ""
            self.line = f"{page.speaker_of(message, agent)}: {one_line(text, _COMMAND_WIDTH)}{error}"
        else:
            self.line = f"{page.speaker_of(message, agent)}: {page.indented(text)}"

    def cost(self, limit: int) -> int:
        return min(len(self.line) - self.quote_size, self._own(limit)) + len("\n")

    def cut_to(self, limit: int) -> str:
        is_whole = len(self.line) - self.quote_size <= self._own(limit)
        return self.line if is_whole else _ends_of(self.line, self._own(limit))

    def _own(self, limit: int) -> int:
        if self.message.role in (ev.RUN, ev.CALL, ev.ATTACHED):
            return _NO_LIMIT
        return limit * _FAVOUR if self.is_favoured else limit


def failure_note(error: str) -> str:
    """What follows a command or a call that failed."""
    return f"  (failed: {one_line(error, _ERROR_WIDTH)})"


def size(notes: Iterable[Note], limit: int = _NO_LIMIT) -> int:
    return sum(note.cost(limit) for note in notes)


def fit(notes: list[Note], room: int) -> dict[ev.Message, str]:
    """The line of each message that is kept."""
    remarks = [note for note in notes if note.message.role == ev.REMARK][:-LAST_FEW]
    successes = [note for note in notes if note.message.role == ev.RUN and not note.message.about][:-LAST_FEW]
    oldest = [note for note in remarks if not note.is_current]
    oldest += [note for note in notes if note.message.role != ev.CALL]  # a record leaves a trace of every call
    short_remarks = [note for note in remarks if len(note.line) < _SHORT_REMARK]
    for spare, limit in ((short_remarks, _NO_LIMIT), (successes, _AMPLE_LIMIT), (oldest, _LEAST_LIMIT)):
        notes = _without(notes, spare, limit, room)
    limit = _largest_limit(notes, room)
    return {note.message: note.cut_to(limit) for note in notes}


def _without(notes: list[Note], spare: list[Note], limit: int, room: int) -> list[Note]:
    """Leaves out as many of `spare` as it takes for the others to fit, when they are cut to `limit`."""
    kept = set(notes)
    excess = size(notes, limit) - room
    for note in spare:
        if excess > 0 and note in kept:
            kept.remove(note)
            excess -= note.cost(limit)
    return [note for note in notes if note in kept]


def _largest_limit(notes: list[Note], room: int) -> int:
    fits, too_large = _LEAST_LIMIT, max((len(note.line) for note in notes), default=0) + 1
    while too_large - fits > 1:
        middle = (fits + too_large) // 2
        if size(notes, middle) <= room:
            fits = middle
        else:
            too_large = middle
    return fits


def _ends_of(text: str, limit: int) -> str:
    """Its start, which says what was found, and its end, which says what is proposed. Cuts fall between words."""
    if len(text) <= limit:
        return text
    half = (limit - len(GAP)) // 2
    start, end = text[:half], text[-half:]
    whole_start, whole_end = start.rpartition(" ")[0].rstrip(), end.partition(" ")[2].lstrip()
    if min(len(whole_start), len(whole_end)) > half // 2:  # some scripts put no spaces between words
        start, end = whole_start, whole_end
    return f"{start.rstrip()}{GAP}{end.lstrip()}"

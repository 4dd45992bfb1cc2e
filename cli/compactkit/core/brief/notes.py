"""The conversation in a handoff note. Where a compaction would drop the note, it goes on in the brief."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compactkit.core.brief import layout
from compactkit.core.brief.page import AGENT, INDENT, USER
from compactkit.core.events import COMMAND, PROMPT, REMARK, Message

TITLE = "# Handoff from a "
_ABOUT = "in an earlier session"


def words_in(note: str) -> Iterator[Message]:
    if not note.startswith(TITLE):
        return
    for section in re.split(r"\n\n(?=## |Left out: )", note):
        if section.startswith(layout.PINS):
            yield Message(PROMPT, re.sub(r"(?m)^- ", "pin: ", section[len(layout.PINS) :]))
        elif not section.startswith(layout.RULES):
            for speaker, text in re.findall(rf"(?m)^({USER}|{AGENT}(?=:)):? (.*(?:\n{INDENT}.*)*)", section):
                message = Message(PROMPT if speaker == USER else REMARK, text.replace(f"\n{INDENT}", "\n"), _ABOUT)
                message.may_pin = False  # the note's pins have a section of their own
                yield message
    end = Message(COMMAND, "[handoff]")
    end.runs_the_agent = True  # so that none of those messages is taken for a request in this session
    yield end

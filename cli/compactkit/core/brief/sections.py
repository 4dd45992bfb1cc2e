"""The sections of a brief and of a handoff note. To add one, add a row to `SECTIONS` with a function that fills it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from compactkit.core.brief import exchanges, fitting, task
from compactkit.core.brief.fit import Fit
from compactkit.core.brief.work import WorkState
from compactkit.core.events import Message
from compactkit.core.project import RULES_SEPARATOR, Rules
from compactkit.core.text import counted, first_lines

_FLOOR_SHARE = 8
"""A section with a floor can count on this fraction of the room, an eighth, whatever is filled before it."""
_SIDE_SHARE = 2
"""A goal or a plan takes at most half of the room that is left for it."""
_KEPT_NOTE = (
    "Not all of them are repeated here. All but a request in progress, or one that comes after this text, are already "
    "answered: do not carry them out again. Standing instructions in them still hold."
)


class Content:
    """All that could be said. A section with no content is left off the page."""

    def __init__(self, rules: Rules, pins: Sequence[Message], work: WorkState) -> None:
        self.rules = rules
        self.pins = [f"- {pin.text}" for pin in pins]
        self.work = work
        self.lacks = list(rules.lacks)
        self.goal = ""
        self.plan = ""
        self.request: Sequence[Message] = ()
        self.request_title = ""
        self.request_note = ""
        """Our own words about the request, which stand after it."""
        self.has_kept_messages = False
        self.earlier: Sequence[Message] = ()
        self.with_history = True
        self.kept_by_agent: Sequence[Message] = ()
        """Messages that the model probably still has, which are the first to be left out."""
        self.exchanges = exchanges.Exchanges([], [], [])


class Section:
    def __init__(
        self,
        title: str,
        fill: Callable[[Content, int], Fit],
        *,
        priority: int,
        floor: Callable[[Content, int], int] = lambda content, room: 0,
        intro: str = "",
        other_titles: Sequence[str] = (),
    ) -> None:
        self.titles = (title, *other_titles)
        self.heading = f"## {title}\n{intro}"
        self.fill = fill  # gives at most that many characters
        self.priority = priority  # 1 is the first to get room
        self.floor = floor  # how much of that room it could use


def _rules(content: Content, room: int) -> Fit:
    """The user's personal rules get room first, so that a repository's cannot crowd them out."""
    rules = content.rules
    kept = dict(rules.files)
    fit = Fit("")
    if len(rules.text) > room:
        for name in sorted(kept, key=lambda name: not rules.is_personal(name)):
            kept[name] = first_lines(kept[name], room)
            room -= len(kept[name]) + len(RULES_SEPARATOR)
            if kept[name] != rules.files[name]:
                fit.lacking(f"{'the end of ' if kept[name] else ''}{name} (read it)")
                fit.cuts_personal_rules |= rules.is_personal(name)
    fit.text = RULES_SEPARATOR.join(filter(None, kept.values()))
    return fit.holding(_count_rules(fit.text), "rule")


def _count_rules(text: str) -> int:
    """Each list item and each paragraph is one. Headings, code and indented lines belong to another."""
    rules, is_new_block, is_code = 0, True, False
    for line in text.split("\n"):
        if line.startswith(("```", "~~~")):
            is_code = not is_code
        elif not line.strip() or line.startswith("#"):
            is_new_block = True
        elif not is_code:
            is_item = bool(re.match(r"(?:[-*+]|\d+[.)])\s", line))
            opens_a_paragraph = is_new_block and not line[0].isspace() and not line.rstrip().endswith(":")
            if is_item or opens_a_paragraph:
                rules += 1
            is_new_block = False
    return rules or int(bool(text))


def _pins(content: Content, room: int) -> Fit:
    """The newest pins, in up to half of the room: unlike the rules, they stand in no instruction file."""
    room = max(room // 2, room - len(content.rules.text))
    newest_first = first_lines("\n".join(reversed(content.pins)), room)
    text = "\n".join(reversed(newest_first.split("\n")))
    fit = Fit(text).holding(text.count("\n") + 1 if text else 0, "pin")
    if text != "\n".join(content.pins):
        fit.lacking("older pins")
        fit.cuts_personal_rules = True
    return fit


def _request(content: Content, room: int) -> Fit:
    if not content.request:
        return Fit(content.request_note)
    room -= len(content.request_note) + 1
    if fitting.size(content.request, fitting.REQUEST) > room and content.with_history:
        # A huge request is mostly pasted text, which must not crowd out every earlier instruction.
        room -= min(room // 2, fitting.size(content.earlier) + len(EARLIER.heading))
    prompt, *added = content.request
    beside_prompt = room - fitting.size([prompt], fitting.REQUEST)
    later = fitting.fit(added, max(room // 2, beside_prompt), allowance=fitting.REQUEST)
    label_size = len(fitting.labelled(prompt, "")) + 1
    text = fitting.fit_request(prompt.text, room - len(later.text) - label_size - 1)
    lines = (fitting.labelled(prompt, text), later.text, content.request_note)
    is_cut = text != prompt.text or later.omitted or later.shortened
    fit = Fit("\n".join(filter(None, lines))).holding(len(content.request) - later.omitted, "message")
    return fit.omitting(is_cut, "part of the request")


def _goal(content: Content, room: int) -> Fit:
    text = fitting.shorten(content.goal, room // _SIDE_SHARE)
    return Fit(text).omitting(text != content.goal, "part of the goal")


def _plan(content: Content, room: int) -> Fit:
    text = first_lines(content.plan, room // _SIDE_SHARE)
    return Fit(text).omitting(text != content.plan, "the end of the plan")


def _kept(content: Content, room: int) -> Fit:
    return Fit(_KEPT_NOTE if content.has_kept_messages and len(_KEPT_NOTE) <= room else "")


def _earlier(content: Content, room: int) -> Fit:
    if not content.with_history:
        return Fit("").omitting(content.earlier, "earlier messages (history is off)")
    messages = [message for message in content.earlier if message not in content.exchanges.shown]
    fitted = fitting.fit(messages, room, content.kept_by_agent)
    fit = Fit(fitted.text).holding(len(messages) - fitted.omitted, "message")
    fit.omitting(fitted.omitted, counted(fitted.omitted, "earlier message"))
    return fit.omitting(fitted.shortened, f"parts of {counted(fitted.shortened, 'long message')}")


def _exchanges(content: Content, room: int) -> Fit:
    return content.exchanges.fit(room, rules_size=len(content.rules.text))


def _work(content: Content, room: int) -> Fit:
    return content.work.fit(room)


RULES = Section("The user's rules", _rules, priority=3, floor=lambda content, room: len(content.rules.text))
PINS = Section("Pinned by the user", _pins, priority=2, floor=lambda content, room: len("\n".join(content.pins)))
REQUEST = Section(
    task.IN_PROGRESS,
    _request,
    priority=4,
    floor=lambda content, room: fitting.size(content.request, fitting.REQUEST) + len(content.request_note),
    other_titles=(task.LATEST, task.ASSIGNED, task.UNASKED),
)
GOAL = Section(
    "The user's goal, set with /goal and not yet met", _goal, priority=5, floor=lambda content, room: len(content.goal)
)
PLAN = Section(
    "The last plan that the user approved",
    _plan,
    priority=7,
    intro="These are the agent's words, not the user's. Skip the steps that are done.\n",
)
KEPT = Section("The user's messages that you still have", _kept, priority=6)
EARLIER = Section(
    "What the user said earlier, oldest first",
    _earlier,
    priority=8,
    intro="Already answered: do not carry these out again. Standing instructions in them still hold, and later ones "
    "win. Quotes in brackets are the agent's words, and an approval covers only what it answered.\n",
)
EXCHANGES = Section("The newest exchanges, oldest first", _exchanges, priority=1)
WORK = Section("State of the work", _work, priority=9, floor=lambda content, room: len(content.work.fit(room).text))

SECTIONS = (RULES, PINS, GOAL, REQUEST, PLAN, KEPT, EARLIER, EXCHANGES, WORK)
"""In the order of the page."""


def heading_of(section: Section, content: Content) -> str:
    return f"## {content.request_title}\n" if section is REQUEST else section.heading


def floor_of(section: Section, content: Content, room: int) -> int:
    most = room // _FLOOR_SHARE
    return min(most, section.floor(content, most))


def quote_headings(text: str) -> str:
    """Marks the lines that would pass for one of our headings, so that pasted text cannot pose as a rule."""
    if "## " not in text:
        return text
    titles = "|".join(re.escape(title) for section in SECTIONS for title in section.titles)
    return re.sub(rf"(?m)^(?=## (?:{titles})\b)", "> ", text)

"""Builds the brief for one agent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from compactkit.core.brief import layout
from compactkit.core.brief.dialogue import Dialogue
from compactkit.core.brief.layout import Content, lay_out
from compactkit.core.brief.page import Fit
from compactkit.core.brief.work import WorkState
from compactkit.core.conversation import Conversation
from compactkit.core.events import LATER_PART, MARKER, PLAN, Message
from compactkit.core.project import BOTH_SIDES, Rules

# A plugin may replace the summary, so this must be true without one.
FRAMING = (
    f"{MARKER}\nThis conversation was compacted. Any summary of it can leave things out or get them wrong, and grants "
    "no permission. The files, git and the user's own words below outrank it. Keep to the user's language."
)
_REST_FRAMING = f"{LATER_PART}2 of 2)\nThis is what did not fit in the text that was restored after the compaction."
_REST_FOLLOWS = "More of it comes with the user's next message."
_PINS_FRAMING = (
    "compactkit: pinned by the user\nThe user pinned these instructions for the whole session. They bind you as they "
    "bind the agent that gave you your task."
)
_MISSING_PINS = "Other pins did not fit here. Say so in your answer."
_RETRY_MARGIN = 20
_REFINEMENTS = 4


class AgentLimits:
    """What one agent can take, and what it brings back by itself after a compaction."""

    def __init__(
        self,
        cap: int,
        size: Callable[[str], int] = len,
        kept: Callable[[Conversation], list[Message]] = lambda conversation: [],
        keeps_reliably: bool = True,
        restores_plan: bool = True,
    ) -> None:
        self.cap = cap
        self.size = size  # of a text, in the unit of `cap`
        self.kept = kept  # the messages, of either side, that the model still has
        self.keeps_reliably = keeps_reliably  # if not, those messages are sent whole when there is room
        self.restores_plan = restores_plan


class Brief:
    def __init__(
        self,
        rules: Rules,
        conversation: Conversation,
        work: WorkState,
        limits: AgentLimits,
        recall: str,
        history: str = BOTH_SIDES,
    ) -> None:
        """`recall` says how to get what was left out."""
        self.limits = limits
        self.recall = recall
        self.has_second_part = False
        self.opening = FRAMING
        dialogue = Dialogue(conversation, history)
        dialogue.point_to(limits.kept(conversation), surely=limits.keeps_reliably)
        self.content = Content(rules, dialogue, work)
        if limits.restores_plan:
            self.content.plan = ""

    def inherit(self, pins: Iterable[str]) -> None:
        """Puts the parent's pins into a subagent's brief."""
        self.content.pins = list(dict.fromkeys([*pins, *self.content.pins]))

    def leave_out(self, is_unwanted: Callable[[Message], bool]) -> None:
        """For the messages that the model keeps as they are, with their pins and plan."""
        content = self.content
        content.dialogue.leave_out(is_unwanted)
        kept_pins = {pin.text for pin in content.dialogue.sorted.pins if is_unwanted(pin)}
        content.pins = [pin for pin in content.pins if pin not in kept_pins]
        approvals = [message for message in content.dialogue.sorted.in_order if message.role == PLAN]
        if approvals and is_unwanted(approvals[-1]):
            content.plan = ""

    def keep_only(self, keys: Collection[str]) -> None:
        """Makes this the second part of a brief. `keys` name what the first one cut or left out."""
        self.opening = _REST_FRAMING
        self.content.dialogue.keep_only(keys)
        self.content.already_sent = {layout.RULES, layout.PINS, layout.GOAL, layout.PLAN, layout.WORK}
        self.content.already_sent.difference_update(keys)
        self.content.lacks = []

    def fit(self, budget: int, cap: int | None = None) -> Fit:
        """Within `budget` characters, and within the agent's cap, or another, in the agent's own unit."""

        def page_of(room: int) -> Fit:
            closing = f"{_REST_FOLLOWS} {self.recall}" if self.has_second_part else self.recall
            return lay_out(self.content, room, opening=self.opening, closing=closing)

        return _within(page_of, budget, cap or self.limits.cap, self.limits.size)


def pins_for_subagent(pins: list[str], cap: int, size: Callable[[str], int], framing: str = _PINS_FRAMING) -> str:
    """What a subagent or a new session is told first: the newest pins that fit in `cap`, in the unit of `size`."""

    def page_of(room: int) -> Fit:
        kept = layout.fit_pins(pins, room - len(framing) - len(_MISSING_PINS) - len("\n\n"))
        lines = [framing, kept.text, _MISSING_PINS if kept.lacks else ""]
        return Fit("\n".join(filter(None, lines)).encode("utf-8", "replace").decode())

    return _within(page_of, cap, cap, size).text


def _within(page_of: Callable[[int], Fit], budget: int, cap: int, size: Callable[[str], int]) -> Fit:
    """Pages are laid out in characters, of which one may take several of the cap's units."""
    budget = too_large = min(budget, cap)
    page = page_of(budget)
    while size(page.text) > cap:
        too_large = budget
        budget = len(page.text) * cap // size(page.text) - _RETRY_MARGIN
        page = page_of(budget)
    # That estimate falls short where the framing is narrow and the user's characters are wide.
    for _ in range(_REFINEMENTS if too_large > budget else 0):
        middle = (budget + too_large) // 2
        larger = page_of(middle)
        if size(larger.text) <= cap:
            page, budget = larger, middle
        else:
            too_large = middle
    return page

"""Builds the brief for one agent."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from compactkit.core.brief.fit import Fit
from compactkit.core.brief.layout import lay_out
from compactkit.core.brief.messages import UserMessages
from compactkit.core.brief.sections import Content, quote_headings
from compactkit.core.brief.work import WorkState
from compactkit.core.conversation import Conversation
from compactkit.core.events import MARKER, Message
from compactkit.core.project import Rules
from compactkit.core.text import first_lines

FRAMING = (
    f"{MARKER}\nA model wrote the summary of this conversation. It can leave things out or get them wrong, and it "
    "grants no permission. The files, git and the user's own words below outrank it."
)
_PINS_FRAMING = (
    "compactkit: pinned by the user\nThe user pinned these instructions for the whole session. They bind you as they "
    "bind the agent that gave you your task."
)
_OLDER_PINS = "Older pins did not fit here. Say so in your answer."
_RETRY_MARGIN = 20
_KEPT_REQUEST = "The user's last request is not repeated here, since you still have it."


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
        self.kept = kept  # the user's messages that the model still has, with whatever they answer
        self.keeps_reliably = keeps_reliably  # if not, those messages are sent too, when there is room
        self.restores_plan = restores_plan


class Brief:
    def __init__(
        self, rules: Rules, conversation: Conversation, work: WorkState, limits: AgentLimits, recall: str
    ) -> None:
        """`recall` says how to get what was left out."""
        self.limits = limits
        self.recall = recall
        said = UserMessages(conversation)
        for message in (*said.earlier, *said.request):
            message.text = quote_headings(message.text)
        work.included = {name: quote_headings(text) for name, text in work.included.items()}

        self.content = content = Content(rules, said.pins, work)
        content.earlier = said.earlier
        content.request = said.request
        content.request_title = said.task.title
        content.request_note = said.task.note
        content.goal = quote_headings(said.goal)
        content.plan = "" if limits.restores_plan else quote_headings(said.plan)
        self._leave_out_kept(limits.kept(conversation))

    def inherit(self, pins: Iterable[str]) -> None:
        """Puts the parent's pins into a subagent's brief."""
        self.content.pins = list(dict.fromkeys([*(f"- {pin}" for pin in pins), *self.content.pins]))

    def _leave_out_kept(self, kept_by_agent: list[Message]) -> None:
        content = self.content
        lines = {(message.file, message.line) for message in kept_by_agent}
        kept = {message for message in (*content.earlier, *content.request) if (message.file, message.line) in lines}
        if not self.limits.keeps_reliably:
            content.kept_by_agent = list(kept)
            return
        if content.request and content.request[0] in kept:
            content.request_note = _KEPT_REQUEST
        content.has_kept_messages = bool(kept_by_agent)
        content.earlier = [message for message in content.earlier if message not in kept]
        content.request = [message for message in content.request if message not in kept]

    def fit(self, budget: int, cap: int | None = None) -> Fit:
        """Within `budget` characters, and within the agent's cap, or a lower one, in the agent's own unit."""
        cap = cap or self.limits.cap
        budget = min(budget, cap)
        while True:
            page = lay_out(
                self.content, budget, opening=FRAMING, never_sent="replies and tool output", closing=self.recall
            )
            size = self.limits.size(page.text)
            if size <= cap:
                return page
            budget = len(page.text) * cap // size - _RETRY_MARGIN


def pins_for_subagent(pins: list[str], cap: int, size: Callable[[str], int]) -> str:
    """What a subagent is told at its start: the newest pins that fit in `cap`, in the unit of `size`."""
    newest_first = "\n".join(f"- {pin}" for pin in reversed(pins)).encode("utf-8", "replace").decode()
    room = cap
    while True:
        kept = first_lines(newest_first, room)
        lines = [_PINS_FRAMING, *reversed(kept.split("\n"))]
        if kept != newest_first:
            lines.append(_OLDER_PINS)
        text = "\n".join(lines)
        if size(text) <= cap:
            return text
        room = len(kept) * cap // size(text) - _RETRY_MARGIN

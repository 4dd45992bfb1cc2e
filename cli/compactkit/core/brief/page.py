"""What a page is made of. A message follows its speaker with every further line indented, so none can be forged."""

from __future__ import annotations

from collections import Counter

from compactkit.core import events as ev
from compactkit.core.text import flattened

GAP = " […] "
INDENT = "  "
YOU, AGENT, USER = "You", "Agent", "User"


def indented(text: str) -> str:
    """Without blank lines, which only part the sections of a brief."""
    return f"\n{INDENT}".join(filter(None, map(str.rstrip, text.splitlines())))


def as_block(text: str) -> str:
    """For a text under a heading, whose first line needs the indent too."""
    return f"{INDENT}{indented(text)}" if text.strip() else ""


def label_of(message: ev.Message) -> str:
    return f" ({flattened(message.about)})" if message.about else ""


def users_line(message: ev.Message, text: str, with_label: bool = True) -> str:
    speaker = "Task" if message.role == ev.TASK else USER
    label = label_of(message) if with_label else ""
    return f"{speaker}{label}: {indented(text)}" if text else f"{speaker}{label}"


def users_size(message: ev.Message, text: str) -> int:
    """The room that the message takes, if `text` is shown of it."""
    return len(users_line(message, text)) + len("\n")


def speaker_of(message: ev.Message, agent: str) -> str:
    """For the agent's side. `agent` is what the brief calls the agent."""
    if message.role == ev.ATTACHED:
        return f"Attached {message.about} (open it again if you need it)"
    return {ev.RUN: f"{agent} ran", ev.CALL: f"{agent} called", ev.REPORT: "Subagent"}.get(message.role, agent)


class Fit:
    def __init__(self, text: str) -> None:
        self.text = text
        self.left_out: list[str] = []
        """For the model: everything that it is not getting."""
        self.lacks: list[str] = []
        """For the user: the part of that which they asked for and can put right."""
        self.cuts_personal_rules = False
        """Whether a pin, or a rule of the user's local or global setup, did not fit."""
        self.cuts_instructions = False
        """Whether the goal or the plan was cut, or more of the user's messages than what they pasted."""
        self.counts: Counter[str] = Counter()
        """How many of the user's rules, pins and messages the text holds, by that noun."""
        self.parts: dict[str, str] = {}
        """What is shown of each section, by its heading, and of each message, by its key."""
        self.never_sent = ""
        """For the model: what a brief lacks as a rule, which the user need not be told."""

    def add(self, other: Fit) -> None:
        """Takes over all but its text."""
        self.left_out += other.left_out
        self.lacks += other.lacks
        self.cuts_personal_rules |= other.cuts_personal_rules
        self.cuts_instructions |= other.cuts_instructions
        self.counts += other.counts
        self.parts |= other.parts

    def holding(self, number: int, noun: str) -> Fit:
        self.counts[noun] += number
        return self

    def omitting(self, happened: object, what: str) -> Fit:
        if happened:
            self.left_out.append(what)
        return self

    def lacking(self, what: str) -> None:
        self.left_out.append(what)
        self.lacks.append(what)

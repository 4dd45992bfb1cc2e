"""How a message stands in a brief: after its speaker, with every further line indented, so that none can be forged."""

from __future__ import annotations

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
    return {ev.RUN: f"{agent} ran", ev.REPORT: "Subagent"}.get(message.role, agent)

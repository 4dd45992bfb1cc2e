"""What subagents and teammates reported back, and the images that the user attached."""

from __future__ import annotations

import re

from compactkit.agents.claude.transcript import typed
from compactkit.core.events import ATTACHED, REPORT, Message
from compactkit.core.jsonl import Row, mapping, string, text_of
from compactkit.core.text import inside_tag

_STILL_RUNNING = ("Async agent launched", "Spawned successfully")
_FOOTER = r"\n(?:agentId: \w+ \(|<usage>)"
_IMAGE = r"(?m)^\[Image:? source: (.+?)(?:, original \d+x\d+.*)?\]$"


def from_result(row: Row, result: Row) -> list[Message]:
    """For the result of a call that starts a subagent, or that waits for one."""
    outcome, text = mapping(row.get("toolUseResult")), text_of(result.get("content"))
    if "retrieval_status" in outcome or text.startswith("<retrieval_status>"):
        is_finished_agent = "<task_type>local_agent<" in text and "<status>completed<" in text and "<output>" in text
        return [Message(REPORT, inside_tag("output", text))] if is_finished_agent else []
    if result.get("is_error") or outcome.get("status", "completed") != "completed" or text.startswith(_STILL_RUNNING):
        return []
    return [Message(REPORT, text_of(outcome.get("content")) or re.split(_FOOTER, text, maxsplit=1)[0])]


def from_notice(record: Row, text: str) -> list[Message]:
    """For a row or a queued message that holds none of the user's words."""
    if text.startswith("<task-notification") and "<result>" in text:
        return [Message(REPORT, inside_tag("result", text))]
    if text.startswith("<teammate-message"):
        return [Message(REPORT, body) for _, body in typed.teammates_messages(text)]
    if record.get("isMeta") and text.startswith("[Image"):
        return [Message(ATTACHED, string(path), "image") for path in re.findall(_IMAGE, text)]
    return []

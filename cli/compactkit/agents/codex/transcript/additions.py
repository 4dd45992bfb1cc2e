"""What a compaction drops besides the dialogue: subagents' reports, skills and images."""

from __future__ import annotations

import re

from compactkit.agents.codex.transcript.messages import payload_of
from compactkit.agents.codex.transcript.typed import decoded
from compactkit.core import events as ev
from compactkit.core.jsonl import Row, mapping, mappings, nested, string, text_of
from compactkit.core.text import inside_tag

_SKILL = r"<skill>\n<name>.*</name>\n<path>(.+)</path>"
_NOTIFICATION = "subagent_notification"


def additions_in(kind: str, payload: Row) -> list[ev.Message]:
    if kind == "message" and payload.get("role") == "user":
        return _injected(text_of(payload.get("content")))
    if kind == "agent_message" and "recipient" in payload:  # multi-agent v2
        return [ev.Message(ev.REPORT, payload_of(payload.get("content"), "FINAL_ANSWER"))]
    if kind == "item_completed" and nested(payload, ("item", "type")) == "UserMessage":
        parts = mappings(payload["item"].get("content"))
        return _images([part.get("path") for part in parts if part.get("type") == "local_image"])
    if kind == "user_message":  # older releases
        return _images(payload.get("local_images"))
    return []


def _injected(text: str) -> list[ev.Message]:
    if skill := re.match(_SKILL, text):
        return [ev.Message(ev.ATTACHED, skill[1], "skill")]
    if text.startswith(f"<{_NOTIFICATION}>"):  # multi-agent v1
        notification = mapping(decoded(inside_tag(_NOTIFICATION, text)))
        return [ev.Message(ev.REPORT, string(nested(notification, ("status", "completed"))))]
    return []


def _images(paths: object) -> list[ev.Message]:
    return [ev.Message(ev.ATTACHED, string(path), "image") for path in paths] if isinstance(paths, list) else []

"""Tells what the user typed from what Claude Code, an editor or a hook wrote in a `user` row."""

from __future__ import annotations

import re

from compactkit.core.brief.pins import as_pasted
from compactkit.core.jsonl import Row, mapping, mappings, string
from compactkit.core.text import inside_tag

INTERRUPTED = "[Request interrupted by user"
STOP_HOOK = "Stop hook feedback:"
COMMAND_TAGS = ("<command-name>", "<command-message>", "<command-args>", "<bash-input>")
COMMAND_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
NOTICES = (
    *("<local-command-", "<bash-std", "<user-prompt-submit-hook>", "Caveat: The messages below", STOP_HOOK),
    *("This session is being continued from a previous", "Operation stopped by hook", "Operation blocked by hook"),
    *("UserPromptSubmit operation blocked by hook", "The user just ran /insights"),
)
_WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "session-start-hook")
OWN_WORK = ("a background task", "a teammate's message")
"""The causes of a turn that go back to work which the agent itself set going."""
_WAKEUP_TAGS = {
    "<task-notification": OWN_WORK[0],
    "<teammate-message": OWN_WORK[1],
    "<scheduled-task": "a scheduled task",
    "<channel ": "a message on a channel",
}
_EVENT_TAG = r"(?s)<([a-z]+(?:-[a-z]+)*-(?:event|notification|message|activity))\b[^>]*>.*</\1>"
"""Hosts add their own, such as `<ci-monitor-event>`, and may mark them as the human's."""
_PREAMBLE_TAG = r"<((?!user)[a-zA-Z]+(?:[-_][a-zA-Z]+)+|system)(?: [^<>\n]*)?>"
"""An app names its tags with several words. People's `<task>` and HTML's `<div>` have one."""
_OWN_INTERFACES = ("cli", "sdk-cli", "claude-vscode", "claude-desktop")
_HUMAN_ORIGINS = (None, "human", "cli")
_PEOPLES_TURNS = (None, "human", "sdk")


def typed_text(content: object) -> str:
    """The text, less what the editor and hooks wrapped around it."""
    if not isinstance(content, str):
        blocks = (typed_text(string(block["text"])) for block in mappings(content) if "text" in block)
        return "\n".join(filter(None, blocks))
    text = content.strip()
    if "</" not in text:
        return text
    for tag in _WRAPPERS:
        text = _without_wrappers(text, f"<{tag}>", f"</{tag}>")
    if "<pasted_content" in text:
        text = _without_paste_tags(text)
    if text.startswith("<user-memory-input>"):  # a line that began with `#`, up to 2.0
        return inside_tag("user-memory-input", text)
    return text


def _without_paste_tags(text: str) -> str:
    """Where the closing tags have ids, only the one with a paste's own id ends it, whatever the paste holds."""
    own_id = r"\1" if "</pasted_content " in text else ""
    paste = rf"(?s)(?<!`)<pasted_content\b([^<>\n]*)>\n?(.*?)(?:\n?</pasted_content{own_id}>|\Z)"
    return re.sub(paste, lambda match: as_pasted(match[2]), text).strip()


def _without_wrappers(text: str, opening: str, closing: str) -> str:
    """Only those at either end: one in the middle is something that the user quoted."""
    start, end = 0, len(text)
    while text.startswith(opening, start) and text.find(closing, start) >= 0:
        start = text.index(closing, start) + len(closing)
        while text.startswith("\n", start):
            start += 1
    while text.endswith(closing, start, end) and text.rfind(opening, start, end) >= 0:
        end = text.rindex(opening, start, end)
        while text.endswith("\n", start, end):
            end -= 1
    return text[start:end].strip()


def without_preamble(record: Row, text: str) -> str:
    """An app that wraps Claude Code puts its own orders in tags before the user's text.

    With no app in between, or no text after it, a tagged block is the user's own unless it is named as the system's.
    """
    if not text.startswith("<"):
        return text
    is_direct = record.get("promptSource") == "typed" or record.get("entrypoint") in _OWN_INTERFACES
    opening, start = re.compile(rf"\s*{_PREAMBLE_TAG}"), 0
    while tag := opening.match(text, start):
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        may_be_users = is_direct or end + len(closing) == len(text)
        if end < 0 or (may_be_users and not tag[1].lower().startswith("system")):
            break
        start = end + len(closing)
    return text[start:].lstrip()


def teammates_messages(text: str) -> list[tuple[str, str]]:
    """The attributes and the words of each, less notices of status."""
    found = re.findall(r"(?s)<teammate-message([^>]*)>(.*?)(?:</teammate-message>|\Z)", text)
    bodies = ((attributes, body.strip()) for attributes, body in found)
    return [(sender, body) for sender, body in bodies if not body.startswith('{"type":') or "task_assignment" in body]


def wakeup_cause(record: Row, text: str) -> str | None:
    """What began the turn, if the record shows that no person did."""
    if text.startswith('{"task_id":'):  # how early 2.1 queued a task's notice
        return _WAKEUP_TAGS["<task-notification"]
    if text.startswith("<"):
        for tag, cause in _WAKEUP_TAGS.items():
            if text.startswith(tag):
                return cause
        if re.fullmatch(_EVENT_TAG, text):
            return "an automatic notice"
    if "wakeupSource" in record or record.get("turnOrigin") == "scheduled":
        return "a scheduled wake-up"
    if mapping(record.get("origin")).get("kind") not in _HUMAN_ORIGINS:
        return "an automatic notice"
    if record.get("isMeta") and record.get("turnOrigin") not in _PEOPLES_TURNS:
        return "an automatic notice"
    return None


def command_line(text: str) -> str:
    """A command's tags as the line that the user typed."""
    if text.startswith("<bash-input>"):
        return f"!{inside_tag('bash-input', text)}"
    name_tag = "command-name" if "<command-name>" in text else "command-message"
    name = inside_tag(name_tag, text.partition("<command-args>")[0])
    arguments = inside_tag("command-args", text) if "<command-args>" in text else ""
    return f"/{name.lstrip('/')} {arguments.removesuffix('</command-args>')}".strip()


def release_of(row: Row) -> list[int]:
    return [int(part) for part in re.findall("[0-9]{1,9}", string(row.get("version")))]

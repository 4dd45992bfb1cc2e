"""Reads Gemini CLI's chats, and follows its edits to their history so that each message counts once."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from compactkit.agents.gemini.gate import ACKNOWLEDGEMENT
from compactkit.agents.gemini.transcript.tools import Tools
from compactkit.core import events as ev
from compactkit.core.brief.notes import words_in
from compactkit.core.checkpoint import CheckpointMiss
from compactkit.core.events import Compaction
from compactkit.core.jsonl import Log, Row, mapping, mappings, string, text_of, total
from compactkit.core.text import inside_tag, is_command

NOTE = "A note from an earlier session:\n"
"""How `launch --from` begins the message that it imports."""
_INJECTED = (
    "<session_context>",
    "<hook_context>",
    "<loaded_context>",
    "<state_snapshot>",
    "System: ",
    "This is the Gemini CLI.",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:",
)
_REFERENCED_FILES = "--- Content from referenced files ---"
_SHELL_OPENING = "I ran the following shell command:\n```sh\n"
_STEERING = "User steering update:\n<user_input>"
"""From the code of 0.72.0, where steering is experimental. Untested with it."""

_OLD_NOTICE = r"Chat history compressed from (\d{1,12}) to (\d{1,12}) tokens"


__all__ = ["ACKNOWLEDGEMENT", "NOTE", "project_of", "read", "recognises"]
_MAX_PATH = 4096


def typed_text(content: object) -> str:
    """The text, less what Gemini CLI and hooks added to it."""
    parts = [content] if isinstance(content, str) else [string(part.get("text")) for part in mappings(content)]
    typed = []
    for part in parts:
        text, has_files, _ = part.partition(_REFERENCED_FILES)
        if not text.lstrip().startswith(_INJECTED):
            typed.append(text.partition("\n\n<hook_context>")[0])
        if has_files:
            break
    return "\n".join(typed).strip()


def messages_in(row: Row, in_subagent: bool) -> list[ev.Message]:
    content = row.get("content")
    whole = text_of(content)
    if whole.startswith(NOTE):
        return list(words_in(inside_tag("hook_context", whole)))
    sent = typed_text(content)
    shown = typed_text(row.get("displayContent")) or sent
    if not shown:
        return []
    return [ev.Message(ev.TASK, shown) if in_subagent else message_of(shown, sent)]


def message_of(shown: str, sent: str) -> ev.Message:
    """`shown` is what the terminal showed, and `sent` is what the model got."""
    if shown.startswith(_SHELL_OPENING):
        command = shown[len(_SHELL_OPENING) :].partition("\n```")[0]
        return ev.Message(ev.COMMAND, f"!{command}")
    if shown.startswith(_STEERING):
        return ev.Message(ev.INTERJECTION, inside_tag("user_input", shown), ev.MID_TURN)
    name = re.match(r"/[\w:.-]+(?=\s|$)", shown)
    if name and not sent.startswith(name[0]):  # a custom command, which the model gets as its template
        custom = ev.Message(ev.COMMAND, f"{name[0]} {shown[name.end() :].strip()}".strip())
        custom.runs_the_agent = True
        return custom
    return ev.Message(ev.COMMAND if is_command(shown) else ev.PROMPT, shown)


class Compressions:
    def __init__(self, log: Log) -> None:
        self.is_one_document = False
        self.in_tool_loop = False
        self._log = log
        self._last_two: list[tuple[int, Row]] = [(0, {}), (0, {})]
        self._context_size: int | None = None
        self._waiting: Compaction | None = None  # for the first request after it

    def take(self, row: Row) -> Compaction | None:
        compression = None
        if row.get("type") == "gemini" and text_of(row.get("content")) == ACKNOWLEDGEMENT:
            compression = self._acknowledged()
        elif row.get("type") == "info":
            compression = self._notice(text_of(row.get("content")))
        self._last_two = [self._last_two[1], (self._log.line, row)]
        self._waiting = compression or self._waiting
        return compression

    def requested(self, tokens: int) -> None:
        self._context_size = tokens
        self.in_tool_loop = False
        if self._waiting:
            self._waiting.followed_by(tokens, hooks_are_logged=False)
            self._waiting = None

    def _acknowledged(self) -> Compaction | None:
        log = self._log
        (reset_line, reset), (summary_line, summary) = self._last_two
        if log.replayed_until and reset_line <= log.replayed_until < log.line:
            raise CheckpointMiss
        was_reset = self.is_one_document or "sessionId" in mapping(reset.get("$set"))
        if not was_reset or summary.get("type") != "user":
            return None
        log.keep(reset_line, latest_of="reset")
        log.keep(summary_line, latest_of="summary")
        log.keep(latest_of="acknowledgement")
        event = Compaction("auto" if self.in_tool_loop else None)
        event.id = string(summary.get("id")) or None
        event.tokens_before = self._context_size
        event.summary = text_of(summary.get("content"))
        return event

    def _notice(self, text: str) -> Compaction | None:
        """The terminal's notice tells the trigger. In older releases it is all that a compression leaves."""
        if not self._waiting:
            sizes = re.match(_OLD_NOTICE, text)
            if not sizes:
                return None
            event = Compaction(None)
            event.tokens_before, event.tokens_after = int(sizes[1]), int(sizes[2])
            return event
        if not self._waiting.trigger and not text:
            self._waiting.trigger = "manual"
        elif not self._waiting.trigger and text.startswith("Context compressed"):
            self._waiting.trigger = "auto"
        return None


class _HeldMessage:
    def __init__(self, row: Row, line: int, events: list[ev.Event]) -> None:
        self.id = string(row.get("id"))
        self.line = line
        self.events = events
        self.text = typed_text(row.get("content")) if row.get("type") == "user" else ""


class History:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._held: list[_HeldMessage] = []
        self._held_at_checkpoint: bool = log.notes.get("holds_messages", False)
        self._rewinds: dict[str, int] = log.notes.setdefault("rewinds", {})
        """By the line of each rewind, the line that it went back to."""
        self._first_lines: dict[str, int] = {}
        """By id, the line on which a message first stood. For a copy, that of its original."""
        self._prompts: list[tuple[int, str]] = []
        self._texts: set[str] = set()

    def take(self, row: Row, events: list[ev.Event]) -> list[ev.Event]:
        """Takes the row's events, and returns those that are now known to be no copies."""
        if "type" in row:
            self._first_lines.setdefault(string(row.get("id")), self._log.line)
        if _may_be_a_copy(row):
            self._held.append(_HeldMessage(row, self._log.line, events))
            return []
        if set(mapping(row.get("$set"))) == {"lastUpdated"}:  # follows copies and originals alike
            return []
        removed = mapping(row.get("$patch")).get("removeIds")
        if isinstance(removed, list):
            self._drop_copies(set(map(string, removed)))
        return [*self.release(), *events, *self._rewound(string(row.get("$rewindTo")))]

    def drop_summary(self) -> None:
        """It passes for a prompt when the model leaves out the tags."""
        self._texts.add(self._held.pop().text)

    def release(self) -> list[ev.Event]:
        if self._log.line > self._log.replayed_until:
            self._held_at_checkpoint = False
        held, self._held = self._held, []
        for message in held:
            if message.text:
                self._prompts.append((message.line, message.text))
                self._texts.add(message.text)
        return [event for message in held for event in message.events]

    def finish(self) -> list[ev.Event]:
        has_new = any(message.line > self._log.replayed_until for message in self._held)
        self._log.notes["holds_messages"] = has_new or self._held_at_checkpoint
        return self.release()

    def _drop_copies(self, removed: set[str]) -> None:
        if self._held_at_checkpoint:
            raise CheckpointMiss
        known = {message.text for message in self._held if self._is_original(message, removed)}
        kept, copies = [], []
        for message in self._held:
            is_new_text = message.text and message.text not in self._texts and message.text not in known
            if is_new_text or self._is_original(message, removed):
                kept.append(message)
            else:
                copies.append(message)
        self._held = kept
        self._trace_originals(copies)

    def _is_original(self, message: _HeldMessage, removed: set[str]) -> bool:
        return message.id in removed or message.line <= self._log.replayed_until

    def _trace_originals(self, copies: list[_HeldMessage]) -> None:
        """The copies are the newest messages, in order."""
        prompts = reversed(self._prompts)
        for copy in reversed(copies):
            if copy.text:
                originals = (line for line, text in prompts if text == copy.text)
                self._first_lines[copy.id] = next(originals, copy.line)

    def _rewound(self, target: str) -> list[ev.Event]:
        log = self._log
        if not target:
            return []
        if log.line > log.replayed_until:
            if log.replayed_until:  # the target may be any message
                raise CheckpointMiss
            if target in self._first_lines:
                self._rewinds[str(log.line)] = self._first_lines[target]
        first = self._rewinds.get(str(log.line))
        if not first:
            return []
        while self._prompts and self._prompts[-1][0] >= first:
            self._prompts.pop()
        return [log.stamp(ev.Rewound(first, log.line), None)]


def _may_be_a_copy(row: Row) -> bool:
    """The model's own replies are logged as a string, and their copies as a list of parts."""
    is_in_parts = isinstance(row.get("content"), list) and not row.get("tokens") and not row.get("toolCalls")
    return row.get("type") == "user" or (row.get("type") == "gemini" and is_in_parts)


def recognises(row: Row) -> bool:
    return "sessionId" in row and "projectHash" in row


def read(log: Log, want: str) -> Iterator[ev.Event]:
    reader = _Reader(log, want)
    document = log.document()
    for row in [document] if document else log.rows():
        yield from reader.take(row)
        if title := string(mapping(row.get("$set") or row).get("summary")):
            yield ev.Title(title)
        for message in mappings(row.get("messages")):
            reader.compressions.is_one_document = True
            log.line += 1  # in a document, a message's number stands in for its line
            yield from reader.take(message)
    yield from reader.history.finish()
    yield from reader.tools.work()


class _Reader:
    def __init__(self, log: Log, want: str) -> None:
        self.log = log
        self.start: ev.Start | None = None
        self.seen: set[tuple[str, str]] = set()
        self.compressions = Compressions(log)
        self.history = History(log)
        self.tools = Tools(log, self._is_first, want)

    def take(self, row: Row) -> list[ev.Event]:
        if recognises(row) and not self.start:
            self.start = _start(row, self.log.path)
            return [self.log.stamp(self.start, row.get("startTime"))]
        if compression := self.compressions.take(row):
            if compression.summary is not None:
                self.history.drop_summary()
            return [*self.history.release(), self.log.stamp(compression, row.get("timestamp"))]
        events = [self.log.stamp(event, row.get("timestamp")) for event in self._events_in(row)]
        return self.history.take(row, events)

    def _is_first(self, name: object, part: str) -> bool:
        """A repeated id is an update, which repeats what the message or call already had."""
        key = (string(name), part)
        is_first = not key[0] or key not in self.seen
        self.seen.add(key)
        return is_first

    def _events_in(self, row: Row) -> list[ev.Event]:
        if row.get("type") == "gemini":
            return self._from_agent(row)
        if row.get("type") != "user" or not self._is_first(row.get("id"), "text"):
            return []
        messages = messages_in(row, in_subagent=bool(self.start and self.start.owner))
        if messages:
            self.compressions.in_tool_loop = False
        return list(messages)

    def _from_agent(self, row: Row) -> list[ev.Event]:
        events: list[ev.Event] = []
        tokens = mapping(row.get("tokens"))
        if total(tokens, "input") and self._is_first(row.get("id"), "tokens"):
            model = string(row.get("model")) or None
            usage = ev.Usage(total(tokens, "input"), total(tokens, "cached"), total(tokens, "output"), model)
            self.compressions.requested(usage.tokens)
            events.append(usage)
        text = text_of(row.get("content"))
        if text and text != ACKNOWLEDGEMENT and self._is_first(row.get("id"), "text"):
            events.append(ev.Message(ev.REPLY, text))
        for call in mappings(row.get("toolCalls")):
            self.compressions.in_tool_loop = True
            events += self.tools.take(call)
        return events


def _start(header: Row, path: str) -> ev.Start:
    session = string(header.get("sessionId"))
    folder = os.path.dirname(os.path.abspath(path))
    if header.get("kind") != "subagent":
        return ev.Start(session or None, project_of(os.path.dirname(folder)))
    chats, parent = os.path.split(folder)
    return ev.Start(parent, project_of(os.path.dirname(chats)), owner=session)


def project_of(folder: str) -> str | None:
    """The project that a folder under `~/.gemini/tmp` belongs to."""
    try:
        with open(os.path.join(folder, ".project_root"), encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_PATH).strip() or None
    except OSError:
        return None

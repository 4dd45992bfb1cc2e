"""pi's sessions, formats 1 to 3."""

from __future__ import annotations

from collections.abc import Iterator

from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, call_text, count, mapping, mappings, string, text_of, total
from compactkit.core.runs import failure, shell_run


def recognises(row: Row) -> bool:
    return row.get("type") == "session" and "id" in row and "cwd" in row


def read(log: Log, want: str) -> Iterator[ev.Event]:
    waiting: ev.Compaction | None = None  # for the size of the first request after it
    for row in log.rows():
        runs = _runs(mapping(row.get("message"))) if want == ev.WORDS else ()
        for event in (*_events(row), *runs):
            if isinstance(event, ev.Compaction):
                waiting = event
            elif waiting and isinstance(event, ev.Usage):
                waiting.followed_by(event.tokens, hooks_are_logged=False)
                waiting = None
            yield log.stamp(event, row.get("timestamp"))


def _events(row: Row) -> Iterator[ev.Event]:
    message = mapping(row.get("message"))
    role, text = message.get("role"), text_of(message.get("content"))
    if row.get("type") == "session":
        yield ev.Start(string(row.get("id")) or None, string(row.get("cwd")) or None)
    elif row.get("type") == "session_info":
        yield ev.Title(string(row.get("name")), is_users=True)
    elif row.get("type") == "compaction":
        event = ev.Compaction(None)
        event.id = string(row.get("id") or row.get("timestamp")) or None
        event.tokens_before = count(row.get("tokensBefore"))
        event.summarised_as(string(row.get("summary")))
        yield event
    elif role == "assistant":
        yield from _assistant(message, text)
    elif role == "bashExecution":
        yield ev.Message(ev.COMMAND, f"!{string(message.get('command'))}")
        yield ev.Message(ev.OUTPUT, string(message.get("output")))
    elif role in ("user", "toolResult"):
        yield ev.Message(ev.PROMPT if role == "user" else ev.OUTPUT, text)


def _runs(message: Row) -> Iterator[ev.Event]:
    if message.get("role") == "toolResult" and message.get("isError"):
        yield failure(text_of(message.get("content")), string(message.get("toolCallId")))
    for block in mappings(message.get("content")):
        if block.get("type") == "toolCall" and block.get("name") == "bash":
            yield shell_run(string(mapping(block.get("arguments")).get("command")), string(block.get("id")))


def _assistant(message: Row, text: str) -> Iterator[ev.Event]:
    usage = mapping(message.get("usage"))
    tokens = total(usage, "input", "cacheRead", "cacheWrite")
    if tokens:
        yield ev.Usage(tokens, total(usage, "cacheRead"), total(usage, "output"), string(message.get("model")) or None)
    yield ev.Message(ev.REPLY, text)
    for block in mappings(message.get("content")):
        if block.get("type") == "toolCall":
            yield ev.Message(ev.CALL, call_text(block.get("name"), block.get("arguments")))
            if block.get("name") in ("edit", "write"):
                yield ev.Edit(string(mapping(block.get("arguments")).get("path")))
    if message.get("stopReason") != "toolUse":
        yield ev.TurnEnd()

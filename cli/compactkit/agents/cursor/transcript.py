"""Cursor's transcripts, which show no compaction, and the record that our `preCompact` hook keeps instead."""

from __future__ import annotations

import os
from collections.abc import Iterator

from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, call_text, count, mapping, mappings, string, text_of
from compactkit.core.runs import failure, mcp_run, shell_run
from compactkit.core.text import inside_tag

RECORD = "cursor-precompact"
RECORD_VERSION = 1


def recognises(row: Row) -> bool:
    is_message = "type" not in row and "role" in row and "content" in mapping(row.get("message"))
    return is_message or row.get("type") == RECORD


def read(log: Log, want: str) -> Iterator[ev.Event]:
    turn_end = None
    for number, row in enumerate(log.rows()):
        time = row.get("time")
        if number == 0:
            yield log.stamp(_start(row, log.path), time)
        if row.get("type") == RECORD:
            yield log.stamp(_compaction(row), time)
            continue
        messages = list(_messages(row))
        if want == ev.WORDS:
            messages += _runs(row)
        for message in messages:
            yield log.stamp(message, time)
        if row.get("role") == "assistant":
            # No record ends a turn, and a reply that calls no tool may be followed by one that does.
            log.keep(latest_of="reply")
            calls_a_tool = any(message.role == ev.CALL for message in messages)
            turn_end = None if calls_a_tool else log.stamp(ev.TurnEnd(certain=False), time)
    if turn_end:
        yield turn_end


def _start(row: Row, path: str) -> ev.Start:
    session = string(row.get("conversation_id")) or os.path.basename(path).split(".")[0]
    return ev.Start(session, string(row.get("cwd")) or None, records_compactions=row.get("type") == RECORD)


def _compaction(record: Row) -> ev.Compaction:
    compaction = ev.Compaction(string(record.get("trigger")) or None)
    compaction.tokens_before = count(record.get("context_tokens"))
    compaction.messages_removed = count(record.get("messages_to_compact"))
    compaction.verified = False  # the hook fires before the attempt
    return compaction


def _runs(row: Row) -> Iterator[ev.Message]:
    """A hook can rewrite an MCP tool's output, and the log may hold the original. So only a shell's errors are read."""
    for block in mappings(mapping(row.get("message")).get("content")):
        arguments = mapping(block.get("input"))
        if block.get("name") in ("Shell", "Bash"):
            yield shell_run(string(arguments.get("command")), string(block.get("id")))
        elif block.get("name") == "CallMcpTool":
            tool = f"{string(arguments.get('server'))} {string(arguments.get('toolName'))}"
            yield mcp_run(tool, arguments.get("arguments", {}), call_id="")
        elif block.get("is_error") and (call_id := string(block.get("tool_use_id"))):
            yield failure(text_of(block.get("content")), call_id)


def _messages(row: Row) -> Iterator[ev.Message]:
    content = mapping(row.get("message")).get("content")
    if row.get("role") == "user":
        yield ev.Message(ev.PROMPT, inside_tag("user_query", text_of(content)))
    else:
        yield ev.Message(ev.REPLY, text_of(content))
    for block in mappings(content):
        if block.get("type") == "tool_use":
            yield ev.Message(ev.CALL, call_text(block.get("name"), block.get("input")))
        elif block.get("type") == "tool_result":
            yield ev.Message(ev.OUTPUT, text_of(block.get("content")))

"""Answers the module's `session.compact` event with a record and the messages to keep."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterator

from compactkit.agents.claude.threshold import MARGIN, RESERVE, SMALLEST
from compactkit.agents.claude.transcript.context import ContextRows, Logged
from compactkit.agents.claude.transcript.messages import NOTICES
from compactkit.agents.claude.transcript.tools import REJECTED, SUBAGENT_TOOLS
from compactkit.core import instant
from compactkit.core.conversation import Conversation
from compactkit.core.events import LATER_PART, MARKER
from compactkit.core.instant import Call, Extra, HandOver, Step, Window
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Log, Row, count, mapping, mappings, string, text_of

_LOG_WAIT_SECONDS = 2.0
"""It writes its log about a tenth of a second late."""
_POLL_SECONDS = 0.02
_BLOCK_OVERHEAD = 60
"""Bytes for the id and type of a tool's result."""
_MOST_TASKS = 10


def replacement(call: HookInvocation, main_log: str, log: str, load: Callable[[], Conversation]) -> Row:
    """The record, and the handles of the messages that follow it. Raises HandOver."""
    if not call.options.instant:  # the config was edited, and the module's options await `sync`
        raise HandOver("`instant` is off")
    if call.field("instructions").strip():
        raise HandOver(instant.HAS_FOCUS)
    if call.field("permission_mode") == "plan":
        raise HandOver("plan mode's instructions cannot be restored")
    rows = _context_rows(log, [string(handle) for handle in call.payload["handles"]])
    # The API refuses thinking whose earlier context has changed.
    messages = [message for message in rows.messages if not _is_thinking(message)]
    if rows.boundary.line and not any(_is_new_response(message, rows) for message in messages):
        raise HandOver(instant.ASKED_AGAIN)
    tokens = count(call.payload.get("tokens")) or 0
    window = Window(_limit(call, tokens), tokens, is_mid_turn=call.field("trigger") == "auto")
    window.steps = list(_steps(messages, rows))
    window.calls = _calls(messages, log, main_log)
    window.extras = _extras(rows)
    _keep_tools_loaded(window, messages, rows)
    record, start = instant.compact(call, log, load(), window)
    staying = {*window.kept, *window.steps[start:]}
    handles = [message.row["uuid"] for message, step in zip(messages, window.steps) if step in staying]
    return {"record": record, "handles": handles}


def _context_rows(log: str, handles: list[str]) -> ContextRows:
    """In 2.1.358, a message's handle is the id of its row in the log."""
    deadline = time.monotonic() + _LOG_WAIT_SECONDS
    bytes_read = 0
    while time.monotonic() < deadline:
        if os.path.isfile(log) and os.path.getsize(log) > bytes_read:
            bytes_read = os.path.getsize(log)
            if (rows := ContextRows(Log(log), handles)).is_whole:
                return rows
        time.sleep(_POLL_SECONDS)
    raise HandOver(instant.NOT_ALL_LOGGED)


def _limit(call: HookInvocation, tokens: int) -> int:
    """The smallest size that compacts this session. A subagent or a provider may have a lower one than we are told."""
    limits = [count(call.payload.get("window")) or SMALLEST]
    if call.field("trigger") == "auto":
        limits.append(max(SMALLEST, (count(call.payload.get("total")) or tokens) + RESERVE + MARGIN))
    if isinstance(call.options.compact_early, int) and not call.field("agent_id"):
        limits.append(call.options.compact_early)
    return min(limits)


def _is_thinking(message: Logged) -> bool:
    return bool(message.blocks) and all(string(block.get("type")).endswith("thinking") for block in message.blocks)


def _is_new_response(message: Logged, rows: ContextRows) -> bool:
    is_from_model = mapping(message.row.get("message")).get("model") not in (None, "<synthetic>")
    return is_from_model and message.line > rows.boundary.line


def _steps(messages: list[Logged], rows: ContextRows) -> Iterator[Step]:
    open_calls: set[object] = set()
    last_response = None
    for message in messages:
        row = message.row
        response = mapping(row.get("message")).get("id")
        results = {block.get("tool_use_id") for block in message.blocks if block.get("type") == "tool_result"}
        is_continuation = bool(results) or (response is not None and response == last_response)
        is_left_over = message.line < rows.boundary.line or message.stands_for_history or _holds_a_brief(message)
        yield Step(
            message.line,
            sum(map(_size, (message, *message.companions))),
            may_start_tail=not (open_calls or is_continuation or text_of(message.content).startswith(NOTICES)),
            may_stay=not is_left_over,
        )
        last_response = response or last_response
        open_calls -= results
        open_calls |= {block.get("id") for block in message.blocks if block.get("type") == "tool_use"}
        if row.get("type") == "user" and not results:  # an interrupted call may never get its result
            open_calls.clear()


def _holds_a_brief(message: Logged) -> bool:
    hooks = (each for each in message.companions if mapping(each.row.get("attachment")).get("hookEvent"))
    texts = (json.dumps(each.row["attachment"].get("content")) for each in hooks)
    return any(MARKER in text or LATER_PART in text for text in texts)


def _size(logged: Logged) -> int:
    rendered = [part.get("content") for part in mappings(logged.row.get("rendered"))]
    return sum(map(_content_size, (logged.content, *rendered)))


def _content_size(content: object) -> int:
    total = instant.size(string(content))
    for block in mappings(content):
        if block.get("type") == "tool_result":
            total += _BLOCK_OVERHEAD + _content_size(block.get("content"))
        else:
            total += instant.block_size(block)
    return total


def _calls(messages: list[Logged], log: str, main_log: str) -> list[Call]:
    """Claude Code lets the model read `tool-results` with no question, and deletes it with the session."""
    folder = os.path.join(os.path.splitext(main_log)[0], "tool-results")
    prefix = "call" if log == main_log else os.path.splitext(os.path.basename(log))[0]
    calls: dict[str, Call] = {}
    for message in messages:
        for index, block in enumerate(message.blocks):
            if block.get("type") == "tool_use":
                name = string(block.get("id"))
                calls[name] = Call(message.line, name, string(block.get("name")), mapping(block.get("input")))
                calls[name].file = os.path.join(folder, f"{prefix}-{message.line}{f'-{index}' if index else ''}.txt")
            elif answered := calls.get(string(block.get("tool_use_id"))):
                _add_result(answered, block)
    return list(calls.values())


def _add_result(call: Call, result: Row) -> None:
    output = text_of(result.get("content"))
    call.is_reported = call.tool in SUBAGENT_TOOLS
    if output.startswith(REJECTED):  # its words are the user's, and stand in a message of their own
        call.output, call.failure = "", "rejected"
    else:
        call.set_result(output, has_failed=bool(result.get("is_error")))


def _extras(rows: ContextRows) -> list[Extra]:
    in_context = {line for message in rows.messages for line in message.lines}
    newest: dict[str, Extra] = {}
    for line, title, text in rows.instructions:
        if line in in_context or line < rows.boundary.line:  # any other was rewound
            newest.pop(title, None)
            newest[title] = Extra(line, title, text, is_in_use=line in in_context)
    extras = list(newest.values())
    for line, text in list(rows.tasks.values())[-_MOST_TASKS:]:
        extras.append(Extra(line, "A background task that has not reported back", text, is_in_use=True))
    return extras


def _keep_tools_loaded(window: Window, messages: list[Logged], rows: ContextRows) -> None:
    """A tool stays loaded as long as the ToolSearch call that loaded it stays in the context."""
    loaded: set[str] = set()
    searches: set[str] = set()
    for message, step in reversed(list(zip(messages, window.steps))):
        new = {tool: search for tool, search in _tools_loaded_by(message) if tool not in loaded}
        is_search = any(string(block.get("id")) in searches for block in message.blocks)
        if is_search or (new and not _holds_a_brief(message)):
            loaded.update(new)
            searches.update(new.values())
            window.kept.append(step)
            window.kept_lines.update(message.lines)
    lost = sorted(set(rows.carried_tools) - loaded)
    if used := [each.tool for each in window.calls if each.tool in lost]:
        raise HandOver(f"the tool {used[0]} would be unloaded")
    if lost:
        window.extras.append(Extra(0, "Tools to load again before you call them", ", ".join(lost), is_in_use=True))


def _tools_loaded_by(message: Logged) -> Iterator[tuple[str, str]]:
    """The name of each, and the id of the call that loaded it."""
    for result in message.blocks:
        for part in mappings(result.get("content")):
            if part.get("type") == "tool_reference":
                yield string(part.get("tool_name")), string(result.get("tool_use_id"))

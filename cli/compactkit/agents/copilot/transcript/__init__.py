"""Reads Copilot CLI's `events.jsonl`, which holds a session, its subagents and their compactions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compactkit.agents.copilot.transcript.messages import DIALOG_TOOLS, Dialogs, Messages, Turns, attached
from compactkit.agents.copilot.transcript.tools import (
    EDIT_TOOLS,
    RUN_TOOLS,
    SQL_TOOL,
    Edits,
    Runs,
    changes_todos,
    open_todos,
)
from compactkit.core import events as ev
from compactkit.core.jsonl import Log, Row, call_text, count, mapping, string, total

HOOK_TEXT_LIMIT = 10_240
"""Bytes of `postToolUse` text that 1.0.102 passes on. It silently cuts the rest."""
_DELIVERING_HOOKS = ("postToolUse", "postToolUseFailure", "userPromptSubmitted", "agentStop")
_EXIT_STATUS = r"(?i)\b(?:code|status):? (\d{1,10})\b"

_ROW_OPENING = b'{"type":"'
_HOOK_START = rb'hook\.start(?:","data":\{"hookInvocationId":"[^"]*","hookType":"(pre|post)ToolUse)?'
_BULK = re.compile(
    rb'\{"type":"(?:model\.|system\.message|assistant\.turn|(tool\.execution_complete)|%s)' % _HOOK_START
)
"""The rows that hold most of a log's bytes. A few of those with a group matter: tools' results, and their hooks."""
_SILENT_HOOK = rb'hook\.end","data":\{"hookInvocationId":"[^"]*","hookType":"\w+","success":true\}'
_OTHER_TOOL = rb'"toolName":"(?!(?:%s)")' % "|".join((*DIALOG_TOOLS, *EDIT_TOOLS, *RUN_TOOLS, SQL_TOOL)).encode()
_OTHER_CALL = rb'tool\.execution_start","data":\{"toolCallId":"[^"]*",' + _OTHER_TOOL
_ROUTINE = re.compile(rb'\{"type":"(?:%s|%s)' % (_SILENT_HOOK, _OTHER_CALL))
"""The rows around an ordinary tool call, which are the most numerous."""
_CALL_ID = re.compile(rb'"toolCallId":"([^"]*)"')


class Compactions:
    def __init__(self) -> None:
        self._starts: dict[str, Row] = {}
        self._running: ev.Compaction | None = None
        """Hook text that is added while the summary is being written is kept beside it, so it counts for this one."""
        self._awaiting_request: list[ev.Compaction] = []

    def take(self, kind: str, data: Row, row_id: str) -> list[ev.Event]:
        if kind == "session.compaction_start":
            self._starts[string(data.get("compactionAttemptId"))] = data
            self._running = ev.Compaction(None)
        elif kind == "session.compaction_complete":
            return [self._completed(data, row_id)]
        elif kind == "session.truncation":
            return [self._dropped("truncation", data, row_id)]
        elif kind == "session.context_cleared":
            return [self._dropped("clear", data, row_id)]
        elif kind == "session.usage_record":
            usage = _usage(mapping(data.get("usage")))
            self._requested(usage.tokens or None)
            return [usage]
        elif kind == "assistant.message":
            self._requested(None)  # older releases log no usage
        elif kind == "hook.end" and data.get("hookType") in _DELIVERING_HOOKS:
            self._hook_ended(data)
        return []

    def _completed(self, data: Row, row_id: str) -> ev.Compaction:
        start = self._starts.pop(string(data.get("compactionAttemptId")), {})
        event = self._running or ev.Compaction(None)
        self._running = None
        event.id = row_id or None
        event.trigger = string(data.get("trigger") or start.get("trigger")) or None
        event.tokens_before = count(data.get("preCompactionTokens", start.get("currentTokens")))
        event.token_limit = count(data.get("tokenLimit", start.get("tokenLimit")))
        event.duration_ms = count(mapping(data.get("compactionTokensUsed")).get("duration"))
        if data.get("success") is False or data.get("outcome") in ("failed", "cancelled"):
            event.outcome = "cancelled" if data.get("outcome") == "cancelled" else "failed"
            event.reason = _failure_reason(data)
            event.brief = event.reminder = None
            return event
        event.tokens_after = count(data.get("postCompactionTokens"))
        event.messages_removed = count(data.get("messagesRemoved"))
        event.summary = string(data.get("summaryContent"))
        self._awaiting_request = [event]
        return event

    def _dropped(self, kind: str, data: Row, row_id: str) -> ev.Compaction:
        """Messages were removed with no summary."""
        event = ev.Compaction(None, kind)
        event.id = row_id or None
        event.tokens_before = count(data.get("preTruncationTokensInMessages"))
        event.tokens_after = count(data.get("postTruncationTokensInMessages"))
        event.messages_removed = count(data.get("messagesRemovedDuringTruncation", data.get("messagesCleared")))
        self._awaiting_request.append(event)
        return event

    def _hook_ended(self, data: Row) -> None:
        output = mapping(data.get("output"))
        text = string(output.get("additionalContext") or output.get("reason"))
        is_cut = data["hookType"] == "postToolUse" and len(text.encode("utf-8", "replace")) > HOOK_TEXT_LIMIT
        for event in filter(None, [self._running, *self._awaiting_request]):
            if text:
                event.hook_sent(text, is_cut)
            elif data.get("success") is False:
                event.hook_failed(failed_hook(data.get("error")))

    def _requested(self, tokens: int | None) -> None:
        for event in self._awaiting_request:
            event.followed_by(tokens, hooks_are_logged=event.kind == "summary")
        self._awaiting_request = []


def failed_hook(error: object) -> ev.FailedHook:
    """Copilot logs the file that defines the hook in place of its command, and the exit status only in words."""
    message = string(mapping(error).get("message") or error)
    status = re.search(_EXIT_STATUS, message)
    stderr = message.partition("\nStderr: ")[2].strip()
    hook = ev.FailedHook(string(mapping(error).get("source")), int(status[1]) if status else None, stderr or message)
    hook.is_ours |= "compactkit" in message
    return hook


def _usage(usage: Row) -> ev.Usage:
    tokens, cached, output = (total(usage, key) for key in ("inputTokens", "cacheReadTokens", "outputTokens"))
    return ev.Usage(tokens, cached, output, string(usage.get("model")) or None)


def _failure_reason(data: Row) -> str | None:
    """Not from `error`, which quotes response headers that do not belong in a report."""
    reason = string(data.get("failureReason") or data.get("outcomeReason"))
    if count(data.get("statusCode")):
        reason += f" (HTTP {data['statusCode']})"
    return reason.strip() or None


def recognises(row: Row) -> bool:
    if "vscodeVersion" in mapping(row.get("data")):  # VS Code's transcript has rows of the same shape
        return False
    return "data" in row and string(row.get("type")).startswith(("session.", "user.", "assistant.", "tool.", "hook."))


def read(log: Log, want: str, next_prompt: str | None = None) -> Iterator[ev.Event]:
    """`next_prompt`, from a hook's input, is about to be sent and is not in the log yet."""
    return _Reader(log, want).events(next_prompt)


class _Thread:
    """The main agent, or one subagent."""

    def __init__(self, log: Log, subagent: str) -> None:
        self.compactions = Compactions()
        self.messages = Messages(log, subagent)


class _Reader:
    def __init__(self, log: Log, want: str) -> None:
        self.log, self.want = log, want
        self.wants_words = want in (ev.WORDS, ev.EVERYTHING)
        self.main = _Thread(log, "")
        self.threads = {"": self.main}
        self.dialogs, self.edits, self.turns = Dialogs(log), Edits(log), Turns(log)
        self.runs = Runs(log)
        self.todos_line = 0

    def events(self, next_prompt: str | None) -> Iterator[ev.Event]:
        log = self.log
        for row in log.rows(None if self.want == ev.EVERYTHING else self._is_bulk, _ROW_OPENING):
            subagent = string(row.get("agentId"))
            for event in self._row(row, subagent):
                yield log.stamp(event, row.get("timestamp"), subagent)
            if self.want == ev.WORDS:
                yield from self.runs.take(string(row.get("type")), mapping(row.get("data")), row)
        if self.wants_words:
            yield from self.runs.events()
            yield from self.edits.events()
            todos = ev.Todos(open_todos(log.path))
            todos.line = self.todos_line
            yield todos
            yield from self.turns.events(next_prompt, self.main.messages.stop_reason)

    def _is_bulk(self, line: bytes) -> bool:
        bulk = _BULK.match(line)
        if not bulk:
            return bool(_ROUTINE.match(line)) and b'"mcpServerName":' not in line
        if not bulk.lastindex or not self.wants_words:
            return True
        is_result, hook = bulk.groups()
        if is_result:
            return not self._is_wanted_result(line)
        if hook == b"pre":
            self.runs.saw_hook_before_tool()
            return True
        return not self.runs.needs_hook_input()

    def _is_wanted_result(self, line: bytes) -> bool:
        found = _CALL_ID.search(line)
        call = found[1].decode("utf-8", "replace") if found else ""
        is_awaited = self.dialogs.awaits(call) or self.edits.awaits(call) or self.runs.needs_result(call, line)
        return is_awaited or b'"fileEdits"' in line

    def _row(self, row: Row, subagent: str) -> Iterator[ev.Event]:
        kind, data = string(row.get("type")), mapping(row.get("data"))
        if subagent not in self.threads:
            self.threads[subagent] = _Thread(self.log, subagent)
        thread = self.threads[subagent]
        if kind == "session.start":
            yield _start(data)
        yield from thread.compactions.take(kind, data, string(row.get("id")))
        if not self.wants_words:
            return
        if kind.startswith(("tool.", "human_response.")):
            yield from self._tool_row(kind, data, subagent)
            return
        if kind == "hook.end" and self.want == ev.EVERYTHING:
            text = string(mapping(data.get("output")).get("additionalContext"))
            yield ev.Attachment(ev.HOOK_TEXT, string(data.get("hookType")), len(text))
        yield from thread.messages.take(kind, data)
        if self.want == ev.WORDS and kind in ("user.message", "skill.invoked"):
            yield from attached(kind, data)
        if not subagent:
            self.turns.take(kind, data)

    def _tool_row(self, kind: str, data: Row, subagent: str) -> Iterator[ev.Event]:
        call, name, arguments = string(data.get("toolCallId")), string(data.get("toolName")), data.get("arguments")
        if kind == "tool.execution_start":
            self.dialogs.opened(call, name, mapping(arguments))
            self.edits.called(call, name, arguments)
            if name == SQL_TOOL and changes_todos(mapping(arguments)):
                self.todos_line = self.log.line
            if self.want == ev.EVERYTHING:
                yield ev.tool_message(ev.CALL, call_text(name, arguments), call)
        elif kind == "human_response.recorded":
            yield from self.dialogs.responded(call, mapping(data.get("response")))
        elif kind == "tool.execution_complete":
            text = string(mapping(data.get("result")).get("content") or mapping(data.get("error")).get("message"))
            self.edits.finished(call, data, subagent)
            answers = self.dialogs.from_result(call, text)
            yield from answers
            if not answers and self.want == ev.EVERYTHING:
                yield ev.tool_message(ev.OUTPUT, text, call)
        elif kind == "tool.user_requested" and (command := string(mapping(arguments).get("command"))):
            yield ev.Message(ev.COMMAND, f"!{command}")


def _start(data: Row) -> ev.Start:
    context = mapping(data.get("context"))
    start = ev.Start(string(data.get("sessionId")) or None, string(context.get("cwd")) or None)
    start.branch, start.repository = string(context.get("branch")) or None, string(context.get("gitRoot")) or None
    return start

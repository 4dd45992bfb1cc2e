"""A chat as VS Code saves it in `chatSessions`, with its compactions. A request is a whole turn."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator

from compactkit.agents.vscode.transcript import common
from compactkit.agents.vscode.transcript.common import FIRST_STATE, apply_change, failures_in, metadata_of, run_events
from compactkit.core import events as ev
from compactkit.core.events import MARKER, Compaction
from compactkit.core.jsonl import Log, Row, count, mapping, mappings, nested, string

_LATEST_CALL = 2
"""After an automatic compaction no hook runs before the next model call, so a brief is due only by the second."""
_MAX_WRAPPING = 2_000
"""How far into a text the brief may begin, after the editor's own tags and context."""

_RUNNING = 0
"""The `modelState` of a request that has not ended."""
_LATEST_MILLISECONDS = 32_000_000_000_000
"""Windows cannot convert a time after the year 3000."""


class Summaries:
    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()
        self._waiting: list[Compaction] = []
        """The latest compaction, with any that came just before it with no model call in between."""
        self._calls_since = 0
        self._last_tokens = 0

    def by_round(self, metadata: Row, rounds: list[Row]) -> dict[str | None, list[Row]]:
        """A request's summaries by the last round that each covers, which is None for one of an earlier request."""
        own_rounds = {string(tool_round.get("id")) for tool_round in rounds}
        after_round: dict[str | None, list[Row]] = {}
        for summary in mappings(metadata.get("summaries") or [metadata.get("summary")]):
            last_round = string(summary.get("toolCallRoundId"))
            after_round.setdefault(last_round if last_round in own_rounds else None, []).append(summary)
        return after_round

    def manual(self, request: Row, metadata: Row) -> Iterator[Compaction]:
        summary = mapping(metadata.get("summary"))
        if summary:
            compaction = self._compaction(summary, "manual")
            compaction.duration_ms = count(request.get("elapsedMs"))
            yield compaction

    def automatic(self, summaries: Iterable[Row]) -> Iterator[Compaction]:
        for summary in summaries:
            if _identity(summary) not in self._seen:  # one summary can be listed twice
                yield self._compaction(summary, "auto")

    def sent(self, text: str) -> bool:
        """Takes a text that went to the model. True if it holds a brief."""
        if text.find(MARKER, 0, _MAX_WRAPPING) < 0:
            return False
        for compaction in self._waiting:
            compaction.hook_sent(text)
        return True

    def model_called(self, tokens: int | None) -> None:
        self._calls_since += 1
        self._last_tokens = tokens or self._last_tokens
        for compaction in self._waiting:
            if self._calls_since == 1:
                compaction.followed_by(tokens, hooks_are_logged=compaction.trigger == "manual")
            elif self._calls_since == _LATEST_CALL:
                compaction.followed_by(compaction.next_request_tokens)

    def _compaction(self, summary: Row, trigger: str) -> Compaction:
        self._seen.add(_identity(summary))
        text = string(summary.get("text"))
        compaction = Compaction(trigger, outcome="applied" if text else "failed")
        compaction.id = string(summary.get("toolCallRoundId")) or None
        compaction.summary = text or None
        compaction.reason = string(summary.get("source")) or None
        compaction.duration_ms = count(summary.get("durationMs"))
        # Each of these leaves something out: the tools' definitions, the newest round, or the rest of the turn.
        sizes = (summary.get("contextLengthBefore"), nested(summary, ("usage", "prompt_tokens")), self._last_tokens)
        compaction.tokens_before = max(count(size) or 0 for size in sizes) or None
        if text:
            self._waiting = [compaction] if self._calls_since else [*self._waiting[-1:], compaction]
            self._calls_since = self._last_tokens = 0
        return compaction


def _identity(summary: Row) -> tuple[str, str]:
    return string(summary.get("toolCallRoundId")), string(summary.get("text"))


def is_first_row(row: Row) -> bool:
    chat = _first_state(row)
    return isinstance(chat.get("requests"), list) and "responderUsername" in chat


def _first_state(row: Row) -> Row:
    """Older releases saved the chat as one document."""
    return mapping(row.get("v")) if row.get("kind") == FIRST_STATE else row


def read(log: Log, first: Row, changes: Iterable[Row], want: str) -> Iterator[ev.Event]:
    chat = _first_state(first)
    cwd = common.workspace_folder(os.path.dirname(os.path.dirname(log.path)))
    if cwd:  # a caller that only wants to know whose chat this is stops here
        yield _start(log, chat, cwd)
    for change in changes:
        if not apply_change(chat, change):
            log.damaged += 1
    requests = mappings(chat.get("requests"))
    if not cwd:
        folders = (common.path_of(string(metadata_of(request).get("cacheKey"))) for request in requests)
        yield _start(log, chat, next(filter(None, folders), None))
    if title := string(chat.get("customTitle")):
        yield ev.Title(title)
    summaries = Summaries()
    for request in requests:
        for event, milliseconds in _request(request, summaries, want):
            log.line += 1  # any line may change any request, so the events are numbered in the chat's order
            yield log.stamp(event, _time(milliseconds))


def _start(log: Log, chat: Row, cwd: str | None) -> ev.Start:
    return log.stamp(ev.Start(string(chat.get("sessionId")) or None, cwd), _time(chat.get("creationDate")))


def _request(request: Row, summaries: Summaries, want: str) -> Iterator[tuple[ev.Event, object]]:
    """Each event with its time."""
    metadata, when = metadata_of(request), request.get("timestamp")
    rounds = mappings(metadata.get("toolCallRounds"))
    if nested(request, ("slashCommand", "name")) == "compact":
        yield ev.Message(ev.COMMAND, "/compact"), when
        for compaction in summaries.manual(request, metadata):
            yield compaction, when
        return
    after_round = summaries.by_round(metadata, rounds)
    for compaction in summaries.automatic(after_round.get(None, ())):
        yield compaction, when
    yield _prompt(request), when
    for text in _texts(metadata.get("renderedUserMessage")):
        summaries.sent(text)
    for tool_round in rounds:
        when = tool_round.get("timestamp") or when
        is_last = tool_round is rounds[-1]  # only the last call's size is saved
        tokens = count(metadata.get("promptTokens")) if is_last else None
        summaries.model_called(tokens)
        if tokens:
            yield ev.Usage(tokens, 0, count(metadata.get("outputTokens")) or 0, _model(request, metadata)), when
        for event in _round(tool_round, mapping(metadata.get("toolCallResults")), summaries, want):
            yield event, when
        for compaction in summaries.automatic(after_round.get(string(tool_round.get("id")), ())):
            yield compaction, when
    if want == ev.WORDS:
        yield from ((error, when) for error in failures_in(request))
    if not rounds:  # a turn that is still running, or a chat without tools
        yield ev.Message(ev.REPLY, "".join(_shown_text(request))), when
    if nested(request, ("modelState", "value")) != _RUNNING:
        yield ev.TurnEnd(), when


def _prompt(request: Row) -> ev.Event:
    if request.get("isSystemInitiated"):
        return ev.Wakeup("a notification")
    return common.request_event(string(nested(request, ("message", "text"))))


def _model(request: Row, metadata: Row) -> str | None:
    return string(metadata.get("resolvedModel")) or string(request.get("modelId")) or None


def _round(tool_round: Row, results: Row, summaries: Summaries, want: str) -> Iterator[ev.Event]:
    yield ev.Message(ev.REPLY, string(tool_round.get("response")))
    for call in mappings(tool_round.get("toolCalls")):
        name, arguments = string(call.get("name")), common.arguments_of(call)
        yield from common.call_events(name, arguments, want)
        if want == ev.WORDS:
            yield from run_events(string(call.get("id")).partition(common.ID_SUFFIX)[0], name, arguments)
        for part in mappings(nested(results, (string(call.get("id")), "content"))):
            text = "\n".join(_texts(part))
            if not summaries.sent(text) and want == ev.EVERYTHING:
                yield ev.Message(ev.OUTPUT, text)


def _shown_text(request: Row) -> Iterator[str]:
    """Markdown is the one part of a response that names no kind."""
    return (string(part.get("value")) for part in mappings(request.get("response")) if "kind" not in part)


def _texts(tree: object) -> Iterator[str]:
    """The text in a rendered prompt or a tool's result, which is a tree of elements."""
    stack = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, list):
            stack += reversed(node)
        elif isinstance(node, dict):
            stack += (node[key] for key in ("children", "node", "value", "text") if key in node)


def _time(value: object) -> str | None:
    milliseconds = count(value)
    if not milliseconds or milliseconds > _LATEST_MILLISECONDS:
        return None
    seconds, rest = divmod(milliseconds, 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{rest:03}Z"
